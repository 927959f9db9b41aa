"""Backbones."""

from mmhri.models.backbones import aganet, causal_aganet, hourglass, mobile

__all__ = ["aganet", "causal_aganet", "hourglass", "mobile"]
