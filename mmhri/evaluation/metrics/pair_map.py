"""Pair mAP as a registered metric."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
from mmengine.evaluator import BaseMetric

from mmhri.evaluation.pair_ap import average_precision, match_triplets
from mmhri.registry import METRICS
from mmhri.runtime.interactions import Triplets


@METRICS.register_module()
class PairMAP(BaseMetric):
    """Mean AP over the verbs that occur, as a percentage. The object's class is ignored.

    It is not the official V-COCO or HICO-DET score.
    """

    default_prefix = "hoi"

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            found = Triplets(
                *(sample["pred_instances"][key].cpu().numpy() for key in Triplets._fields)
            )
            keys = ("human_boxes", "object_boxes", "verbs")
            humans, objects, verbs = (sample["gt_instances"][key].cpu().numpy() for key in keys)
            hits = match_triplets(found, humans, objects, verbs)
            self.results.append((found.verbs, found.scores, hits, verbs))

    def compute_metrics(self, results: list) -> dict[str, float]:
        verbs, scores, hits, truth = map(np.concatenate, zip(*results))
        per_verb = [
            average_precision(scores[verbs == verb], hits[verbs == verb], positives)
            for verb, positives in enumerate(truth.sum(0))
            if positives
        ]
        return dict(mAP=100 * float(np.mean(per_verb)))
