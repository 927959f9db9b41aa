"""Training, testing, exporting and inference from Python."""

from mmhri.apis.export import export_bundle
from mmhri.apis.runs import load_config, test, train

__all__ = ["export_bundle", "load_config", "test", "train"]
