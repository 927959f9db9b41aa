"""Thin registered metrics over the scorers. Importing this registers them."""

from mmhri.evaluation.metrics import interactor_pck, pair_map, trigger_metric

__all__ = ["interactor_pck", "pair_map", "trigger_metric"]
