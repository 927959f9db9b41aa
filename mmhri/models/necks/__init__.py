"""Necks."""

from mmhri.models.necks import light_decoder, query_refiner, support_features

__all__ = ["light_decoder", "query_refiner", "support_features"]
