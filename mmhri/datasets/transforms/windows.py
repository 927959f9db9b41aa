"""Cutting training windows from streams, and labelling their ticks."""

from __future__ import annotations

import numpy as np
import torch
from mmaction.structures import ActionDataSample
from mmcv.transforms import BaseTransform

from mmhri.datasets.base import fresh_rng
from mmhri.registry import TRANSFORMS
from mmhri.synthetic.motion import wander

IGNORED = -1.0


@TRANSFORMS.register_module()
class JitterSpans(BaseTransform):
    """The paper's *gt*: move each span's start and end by up to a share of its length."""

    def __init__(self, share: float = 0.05) -> None:
        self.share = share

    def transform(self, results: dict) -> dict:
        spans = results["spans"].copy()
        lengths = spans[:, 1:2] - spans[:, :1]
        spans[:, :2] += lengths * np.random.uniform(-self.share, self.share, (len(spans), 2))
        return dict(results, spans=spans)


@TRANSFORMS.register_module()
class CutWindow(BaseTransform):
    """Cut ``length`` ticks about the sample's ``centre``. Beyond its ends, a stream holds still.

    Args:
        speed: Play up to this many times faster or slower.
        context: Add this many ticks before the window, as a past for a causal model.
        restart: The chance that the stream begins within the window, as it does for a new person.
    """

    def __init__(
        self, length: int, speed: float = 1.0, context: int = 0, restart: float = 0.0
    ) -> None:
        self.length, self.speed, self.context, self.restart = length, speed, context, restart

    def transform(self, results: dict) -> dict:
        stream, rate = results["skeletons"], self.speed ** np.random.uniform(-1, 1)
        start = results["centre"] - rate * (self.length // 2)
        ticks = np.arange(-self.context, self.length, dtype=float)
        if self.speed != 1:  # nobody keeps an even pace
            pace = np.exp(0.25 * wander(fresh_rng(), len(ticks), 1)[:, 0]).cumsum()
            ticks = pace - pace[self.context]
        positions = start + rate * ticks
        first = 0.0
        if np.random.random() < self.restart:
            first = max(start + rate * np.random.uniform(0, self.length / 2), 0)
        positions = positions.clip(min(first, len(stream) - 1), len(stream) - 1)
        window = stream[positions.astype(int)]
        if self.speed != 1:
            later = stream[np.ceil(positions).astype(int)]
            window += (positions % 1).astype(np.float32)[:, None, None] * (later - window)
        return dict(results, skeletons=window, positions=positions[self.context :])


@TRANSFORMS.register_module()
class SpanTargets(BaseTransform):
    """The paper's labels: every tick of each action that lies mostly inside the window."""

    def __init__(self, inside: float = 0.8) -> None:
        self.inside = inside

    def transform(self, results: dict) -> dict:
        positions = results["positions"]
        targets = np.zeros((len(positions), len(results["classes"])), np.float32)
        start, end = results["spans"][:, :2].T
        overlap = np.minimum(end, positions[-1]) - np.maximum(start, positions[0])
        for index in np.flatnonzero(overlap > self.inside * (end - start)):
            during = (positions >= start[index]) & (positions <= end[index])
            targets[during, results["labels"][index]] = 1
        return dict(results, targets=targets)


@TRANSFORMS.register_module()
class CoreTargets(BaseTransform):
    """Label only the part of a span in which it can be named, so that a repeat fires again.

    The ``margin`` ticks on either side are not scored, since the part's ends are a judgement.
    """

    def __init__(self, margin: int = 3) -> None:
        self.margin = margin

    def transform(self, results: dict) -> dict:
        positions = results["positions"]
        targets = np.zeros((len(positions), len(results["classes"])), np.float32)
        for label, (_, _, first, last) in zip(results["labels"], results["spans"]):
            outside = np.maximum(first - positions, positions - last)
            targets[outside <= self.margin, label] = IGNORED
            targets[outside <= 0, label] = 1
        # A still first frame shows no motion; only a pose that is held can be named from it.
        targets[(positions == positions[0]) & (positions[1] == positions[0])] = IGNORED
        return dict(results, targets=targets)


@TRANSFORMS.register_module()
class PackStream(BaseTransform):
    """Pack a labelled window for training, or a whole stream with its spans for testing."""

    def transform(self, results: dict) -> dict:
        sample = ActionDataSample()
        if "targets" in results:
            sample.gt_label = torch.from_numpy(results["targets"])
        else:
            sample.set_metainfo({key: results[key] for key in ("name", "spans", "labels")})
            sample.set_metainfo(dict(length=len(results["skeletons"])))
        skeletons = np.ascontiguousarray(results["skeletons"], np.float32)
        return dict(inputs=torch.from_numpy(skeletons), data_samples=sample)
