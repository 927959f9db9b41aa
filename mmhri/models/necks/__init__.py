"""Necks."""

from mmhri.models.necks import (
    candidates,
    light_decoder,
    query_refiner,
    spatial_features,
    support_features,
)

__all__ = ["candidates", "light_decoder", "query_refiner", "spatial_features", "support_features"]
