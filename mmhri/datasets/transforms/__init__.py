"""Pipeline steps."""

from mmhri.datasets.transforms import pairs, photometric, pose_crops, skeletons, windows

__all__ = ["pairs", "photometric", "pose_crops", "skeletons", "windows"]
