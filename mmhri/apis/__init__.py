"""Training, testing, exporting and inference from Python."""

from mmhri.apis.export import export_bundle
from mmhri.apis.hoi_inferencer import InteractionInferencer
from mmhri.apis.pose_inferencer import InteractorPoseInferencer
from mmhri.apis.runs import load_config, test, train

__all__ = [
    "InteractionInferencer",
    "InteractorPoseInferencer",
    "export_bundle",
    "load_config",
    "test",
    "train",
]
