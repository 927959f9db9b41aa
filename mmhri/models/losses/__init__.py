"""Losses."""

from mmhri.models.losses import hoi_loss

__all__ = ["hoi_loss"]
