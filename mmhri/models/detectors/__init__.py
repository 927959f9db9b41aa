"""Interaction detectors."""

from mmhri.models.detectors import frozen_detr, ssrt

__all__ = ["frozen_detr", "ssrt"]
