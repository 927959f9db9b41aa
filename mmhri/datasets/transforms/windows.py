"""Cutting training windows from streams, and labelling their ticks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from mmaction.structures import ActionDataSample
from mmcv.transforms import BaseTransform
from mmengine.registry import FUNCTIONS
from torch.utils.data import default_collate

from mmhri.datasets.base import fresh_rng
from mmhri.datasets.streams import UNKNOWN
from mmhri.registry import TRANSFORMS
from mmhri.runtime.gestures.hand_features import NO_HANDS
from mmhri.synthetic.motion import wander

ARM_LEAD = 10  # ticks before a gesture can be named, from which its arm counts as acting
ARM_MARGIN = 10
STROKE = 18  # ticks in which a hand that waves or beckons goes there and back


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
        hands = results["hands"]
        if hands is not None:
            hands = hands[positions.round().astype(int)]
        return dict(
            results,
            skeletons=window,
            hands=hands,
            positions=positions[self.context :],
            past_positions=positions[: self.context],
        )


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
    ``arm_targets`` say which arm is at work on a gesture.

    Args:
        repeated: Gestures that go to and fro. In a stream that begins in the middle of one, it is
            not scored until a stroke could be seen, so that the model does not learn to guess.
    """

    def __init__(self, margin: int = 3, repeated: Sequence[str] = ()) -> None:
        self.margin, self.repeated = margin, repeated

    def transform(self, results: dict) -> dict:
        positions = results["positions"]
        targets = np.zeros((len(positions), len(results["classes"])), np.float32)
        arm_targets = np.zeros((len(positions), 2), np.float32)
        gestures = zip(results["labels"], results["spans"], results["arms"], strict=True)
        for label, (_, _, first, last), arms in gestures:
            if last < positions[0] - ARM_MARGIN or first > positions[-1] + ARM_LEAD + ARM_MARGIN:
                continue
            outside = np.maximum(first - positions, positions - last)
            targets[outside <= self.margin, label] = UNKNOWN
            targets[outside <= 0, label] = 1
            if results["classes"][label] in self.repeated:
                too_soon = positions < results["past_positions"][0] + STROKE
                targets[too_soon & (outside <= 0), label] = UNKNOWN
            outside = np.maximum(first - ARM_LEAD - positions, positions - last)
            arm_targets[outside <= ARM_MARGIN] = UNKNOWN
            arm_targets[outside <= 0] = arms
        targets[:, results["unsure"]] = UNKNOWN
        if len(results["unsure"]):
            arm_targets[arm_targets == 0] = UNKNOWN
        # A still first frame shows no motion; only a pose that is held can be named from it.
        before_the_stream = (positions == positions[0]) & (positions[1] == positions[0])
        targets[before_the_stream] = arm_targets[before_the_stream] = UNKNOWN
        # Nor does the still last frame of a stream that ends in the middle of a gesture.
        after_the_stream = (positions == positions[-1]) & (positions[-2] == positions[-1])
        targets[after_the_stream[:, None] & (targets == 1)] = UNKNOWN
        return dict(results, targets=targets, arm_targets=arm_targets)


@TRANSFORMS.register_module()
class PackStream(BaseTransform):
    """Pack a labelled window for training, or a whole stream with its spans for testing."""

    def transform(self, results: dict) -> dict:
        sample = ActionDataSample()
        if "targets" in results:
            sample.gt_label = torch.from_numpy(results["targets"])
        else:
            sample.set_metainfo({key: results[key] for key in ("name", "spans", "labels", "hands")})
            sample.set_metainfo(dict(length=len(results["skeletons"])))
        skeletons = np.ascontiguousarray(results["skeletons"], np.float32)
        return dict(inputs=torch.from_numpy(skeletons), data_samples=sample)


@TRANSFORMS.register_module()
class PackWindow(BaseTransform):
    """Pack a labelled window with its hands, as plain tensors that ``stack_windows`` stacks.

    A data sample for each window would take longer to move than this small model takes to run.
    """

    def transform(self, results: dict) -> dict:
        hands = results["hands"]
        if hands is None:
            hands = np.zeros((len(results["skeletons"]), *NO_HANDS.shape))
        arrays = dict(
            inputs=results["skeletons"],
            hands=hands,
            targets=results["targets"],
            arm_targets=results["arm_targets"],
        )
        return {
            name: torch.from_numpy(np.ascontiguousarray(array, np.float32))
            for name, array in arrays.items()
        }


@FUNCTIONS.register_module()
def stack_windows(windows: list[dict], _scope_: str | None = None) -> dict:
    """mmengine passes ``_scope_`` if a config inherits ours, which its own collate would refuse."""
    return default_collate(windows)
