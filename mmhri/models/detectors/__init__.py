"""Interaction detectors."""

from mmhri.models.detectors import detr_weights, ssrt

__all__ = ["detr_weights", "ssrt"]
