"""Metrics: thin registered classes over plain NumPy scorers. Importing this registers them."""

from mmhri.evaluation import hoi_metric, pose_metric, trigger_metric

__all__ = ["hoi_metric", "pose_metric", "trigger_metric"]
