"""How well the hand network reads single crops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.evaluator import BaseMetric

from mmhri.registry import METRICS
from mmhri.runtime.people.hands_features import SHAPES


@METRICS.register_module()
class HandAccuracy(BaseMetric):
    """Percentages of the patches in a ``HandPatchDataset``.

    - ``named``: of hands that surely have a shape, those that are given it.
    - ``false_names``: of patches that surely have none of the shapes, those that are given one.
    - ``seen`` and ``false_hands``: of hands and of backgrounds, those in which a hand is found.

    Args:
        threshold: The probability at which a hand is seen and a shape is named.
    """

    default_prefix = "hands"

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = threshold

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        labels = data_batch["data_samples"]["allowed"].cpu()
        for allowed, sample in zip(labels, data_samples, strict=True):
            named = sample["features"][: len(SHAPES)] >= self.threshold
            self.results.append((allowed, named, sample["presence"] >= self.threshold))

    def compute_metrics(self, results: list) -> dict[str, float]:
        allowed, named, seen = map(torch.stack, zip(*results, strict=True))
        shapes, (other, no_hand) = allowed[:, : len(SHAPES)], allowed[:, len(SHAPES) :].T
        outcomes = dict(
            named=(named & shapes).any(1)[~other & ~no_hand],
            false_names=named.any(1)[~shapes.any(1)],
            seen=seen[~no_hand],
            false_hands=seen[no_hand & ~other],
        )
        return {name: 100 * hits.float().mean().item() for name, hits in outcomes.items()}
