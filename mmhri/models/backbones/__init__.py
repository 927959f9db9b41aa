"""Backbones."""

from mmhri.models.backbones import (
    aganet,
    baselines,
    causal_aganet,
    hourglass,
    mobile,
    people_trunks,
)

__all__ = ["aganet", "baselines", "causal_aganet", "hourglass", "mobile", "people_trunks"]
