"""Interaction detectors."""

from mmhri.models.detectors import cached_trunk, frozen_detr, ssrt

__all__ = ["cached_trunk", "frozen_detr", "ssrt"]
