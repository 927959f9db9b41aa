"""Thin registered metrics over the scorers. Importing this registers them."""

from mmhri.evaluation.metrics import hand_accuracy, hoi_metrics, interactor_pck, trigger_metric

__all__ = ["hand_accuracy", "hoi_metrics", "interactor_pck", "trigger_metric"]
