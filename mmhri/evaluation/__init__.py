"""Metrics."""
from mmhri.evaluation import pose_metric
from mmhri.evaluation import trigger_metric
