"""Pipeline steps."""

from mmhri.datasets.transforms import photometric, pose_crops, skeletons, windows

__all__ = ["photometric", "pose_crops", "skeletons", "windows"]
