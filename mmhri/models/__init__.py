"""Networks and their parts. Importing this registers them."""

from mmhri.models import (
    backbones,
    detectors,
    heads,
    losses,
    necks,
    pose_estimators,
    recognizers,
    task_modules,
)

__all__ = [
    "backbones",
    "detectors",
    "heads",
    "losses",
    "necks",
    "pose_estimators",
    "recognizers",
    "task_modules",
]
