"""Necks."""

from mmhri.models.necks import light_decoder

__all__ = ["light_decoder"]
