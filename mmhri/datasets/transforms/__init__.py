"""Pipeline steps."""

from mmhri.datasets.transforms import (
    hand_faults,
    hand_views,
    pairs,
    photometric,
    pose_crops,
    skeletons,
    windows,
)

__all__ = [
    "hand_faults",
    "hand_views",
    "pairs",
    "photometric",
    "pose_crops",
    "skeletons",
    "windows",
]
