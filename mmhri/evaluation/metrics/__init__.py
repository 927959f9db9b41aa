"""Thin registered metrics over the scorers. Importing this registers them."""

from mmhri.evaluation.metrics import hoi_metrics, interactor_pck, trigger_metric

__all__ = ["hoi_metrics", "interactor_pck", "trigger_metric"]
