"""Interactor PCK as a registered metric."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric

from mmhri.evaluation.pck import joint_hits, pck_table
from mmhri.registry import METRICS


@METRICS.register_module()
class InteractorPCK(BaseMetric):
    """Percentages: PCK of shoulders, elbows, wrists and hips, and pictures with somebody found.

    ``found`` counts the pictures that have a person, and ``falsely_found`` those that have none.
    """

    default_prefix = "pose"

    def __init__(self, tolerance: float = 0.15, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tolerance = tolerance

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            truth, found = sample["gt_instances"], sample["pred_instances"]["keypoints"]
            hits = labelled = np.zeros(10, bool)
            if len(truth["keypoints"]):
                labelled = truth["keypoints_visible"][0] > 0
                first = found[0] if len(found) else None
                hits = joint_hits(truth["keypoints"][0], labelled, first, self.tolerance)
            self.results.append((hits, labelled, len(found) > 0))

    def compute_metrics(self, results: list) -> dict[str, float]:
        hits, labelled, found = map(np.array, zip(*results, strict=True))
        scores, has_person = pck_table(hits, labelled), labelled.any(1)
        for name, pictures in dict(found=has_person, falsely_found=~has_person).items():
            if pictures.any():
                scores[name] = float(100 * found[pictures].mean())
        return scores
