"""Data sets and their transforms. Importing this registers them."""

from mmhri.datasets import (
    base,
    commands,
    detr_views,
    generated_gestures,
    hands,
    hoi,
    kinect,
    people,
    people_batches,
    poses,
    scenes,
    skeleton_files,
    transforms,
)

__all__ = [
    "base",
    "commands",
    "detr_views",
    "generated_gestures",
    "hands",
    "hoi",
    "kinect",
    "people",
    "people_batches",
    "poses",
    "scenes",
    "skeleton_files",
    "transforms",
]
