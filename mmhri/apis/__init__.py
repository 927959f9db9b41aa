"""Training, testing, exporting and inference from Python."""

from mmhri.apis.hoi_inferencer import InteractionInferencer
from mmhri.apis.pose_inferencer import InteractorPoseInferencer
from mmhri.apis.runs import test, train
from mmhri.deploy.export import export_bundle
from mmhri.engine.configs import load_config

__all__ = [
    "InteractionInferencer",
    "InteractorPoseInferencer",
    "export_bundle",
    "load_config",
    "test",
    "train",
]
