"""The trigger metric as a registered metric."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from mmhri.evaluation.triggers import (
    ScoredStream,
    calibrated_ap,
    clip_accuracy,
    confusion_table,
    tally_streams,
    trigger_ap,
)
from mmhri.registry import METRICS
from mmhri.runtime.gestures.triggers import TriggerSettings


def scored_stream(sample: dict, charge_lookahead: bool = True) -> ScoredStream:
    """Read a ``DenseRecognizer``'s prediction."""
    scores = sample["pred_score"].float().cpu().numpy()
    scored_at = sample["scored_at"] if charge_lookahead else np.arange(len(scores))
    return ScoredStream(scores, scored_at, sample["spans"][:, :2], sample["labels"])


@METRICS.register_module()
class TriggerMetric(BaseMetric):
    """The paper's four percentages, trigger F1, the median delay, and false triggers an hour.

    Args:
        charge_lookahead: Date an event by the newest frame that it needed. The paper does not.
    """

    default_prefix = "trigger"

    def __init__(self, charge_lookahead: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.charge_lookahead = charge_lookahead

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            self.results.append((scored_stream(sample, self.charge_lookahead), sample["trigger"]))

    def compute_metrics(self, results: list) -> dict[str, float]:
        streams, settings = [stream for stream, _ in results], TriggerSettings(**results[0][1])
        tally = tally_streams(streams, settings)
        if self.dataset_meta:
            print_log(
                "\n" + confusion_table(tally, dict(enumerate(self.dataset_meta["classes"]))),
                "current",
            )
        scores = np.concatenate([stream.scores for stream in streams])
        truth = np.concatenate([stream.frame_labels() for stream in streams])
        return dict(
            cAP=100 * calibrated_ap(scores, truth),
            AP=100 * trigger_ap(lambda t: tally_streams(streams, replace(settings, threshold=t))),
            P=100 * tally.precision,
            R=100 * tally.recall,
            F1=100 * tally.f1,
            delay=tally.delay,
            false_per_hour=tally.false_per_hour,
        )


@METRICS.register_module()
class ClipAccuracy(TriggerMetric):
    """For clips that hold one gesture or none: how often the first event is right, in percent."""

    default_prefix = "clip"

    def compute_metrics(self, results: list) -> dict[str, float]:
        streams, settings = [stream for stream, _ in results], TriggerSettings(**results[0][1])
        return dict(accuracy=100 * clip_accuracy(streams, settings))
