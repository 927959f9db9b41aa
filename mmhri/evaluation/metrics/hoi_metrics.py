"""The interaction scores as registered metrics, in percent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from mmhri.annotations import TripletTable, read_hico, read_vcoco
from mmhri.datasets.hoi import predicted_triplets, true_triplets
from mmhri.evaluation.protocols import Scores, score_hico, score_pairs, score_vcoco
from mmhri.registry import METRICS
from mmhri.runtime.interactions.detector import NOTHING


class TripletMetric(BaseMetric):
    """Gathers every picture's triplets, and logs the table of classes."""

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            found, truth = (
                predicted_triplets(sample["pred_instances"]),
                true_triplets(sample["gt_instances"]),
            )
            self.results.append((sample["img_path"], found, truth))

    def _table(self, files: Sequence[str], triplets: Sequence[tuple]) -> TripletTable:
        """Each picture has the fields of ``Triplets``, which mmengine gathers as a plain tuple."""
        objects, verbs = (list(self.dataset_meta[kind]) for kind in ("objects", "verbs"))
        humans, things, labels, actions, scores, _ = map(
            np.concatenate, zip(*triplets, strict=True)
        )
        things = np.where((np.array(objects) == NOTHING)[labels, None], np.nan, things)
        pictures = np.repeat(np.arange(len(files)), [len(each[0]) for each in triplets])
        columns = pictures, humans.astype(float), things.astype(float), labels, actions, scores
        return TripletTable(list(files), objects, verbs, *columns)

    def score(self, found: TripletTable, truth: TripletTable) -> Scores:
        raise NotImplementedError

    def compute_metrics(self, results: list) -> dict[str, float]:
        files, found, truth = zip(*results, strict=True)
        scores = self.score(self._table(files, found), self._table(files, truth))
        print_log("\n" + scores.table(), "current")
        return {name: 100 * value for name, value in scores.means.items()}


@METRICS.register_module()
class PairMAP(TripletMetric):
    """Mean AP over the verbs that occur. It is not the official V-COCO or HICO-DET score."""

    default_prefix = "hoi"

    def score(self, found: TripletTable, truth: TripletTable) -> Scores:
        return score_pairs(found, truth)


@METRICS.register_module()
class VCOCOMetric(TripletMetric):
    """The official role AP, on the pictures that the data loader gave."""

    default_prefix = "vcoco"

    def __init__(self, ann_file: str, instances: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.truth = read_vcoco(ann_file, instances)

    def score(self, found: TripletTable, truth: TripletTable) -> Scores:
        return score_vcoco(found, self.truth, only_listed=True)


@METRICS.register_module()
class HICODetMetric(TripletMetric):
    """The official mAP, on the pictures that the data loader gave."""

    default_prefix = "hico"

    def __init__(self, ann_file: str, split: str = "test", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.truth = read_hico(ann_file, split)

    def score(self, found: TripletTable, truth: TripletTable) -> Scores:
        return score_hico(found, self.truth, only_listed=True)


@METRICS.register_module()
class OASamplerMetric(BaseMetric):
    """The precision and recall of the object-action candidates that SSRT's sampler picks."""

    default_prefix = "sampler"

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            truth = true_triplets(sample["gt_instances"])
            shown = set(zip(truth.labels.tolist(), truth.verbs.tolist(), strict=True))
            picked = set(map(tuple, sample.get("candidates", torch.zeros(0, 2)).tolist()))
            self.results.append((len(shown & picked), len(picked), len(shown)))

    def compute_metrics(self, results: list) -> dict[str, float]:
        right, picked, shown = np.sum(results, 0).tolist()
        if not picked:  # a model with no sampler
            return {}
        return dict(precision=100 * right / picked, recall=100 * right / max(shown, 1))
