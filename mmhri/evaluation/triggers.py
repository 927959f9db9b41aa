"""Scores for gesture events and for the frame-wise scores behind them. Times are in seconds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Hashable, Mapping, Sequence

import numpy as np

from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.gestures.triggers import TriggerSettings, firings

THRESHOLDS = np.arange(9, 0, -1) / 10  # the ones that the authors' release uses for AP
THRESHOLDS_TRIED = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
CAPS_TRIED = (6, 8, 10, 12, 16)  # in ticks
F1_PER_SECOND = 0.05  # our choice: an event that comes 0.1 s sooner is worth half a point of F1


@dataclass
class Tally:
    """Counts of matched events, summed over recordings."""

    grace: float = 0.2  # an event may come this share of its span's length after the span's end
    events: int = 0
    spans: int = 0
    seconds: float = 0.0
    delays: list[float] = field(default_factory=list)  # from start to event, for each hit
    confusion: Counter = field(default_factory=Counter)  # (true, reported); None is "undefined"

    def _covers(self, span: tuple[float, float, Hashable], time: float) -> bool:
        return time <= span[1] + self.grace * (span[1] - span[0])

    def add(
        self,
        events: Sequence[tuple[float, Hashable]],
        spans: Sequence[tuple[float, float, Hashable]],
        seconds: float,
    ) -> None:
        """Match each (time, label) to the first free (start, end, label) that it falls in."""
        hits: set[int] = set()
        coming, free, strays = sorted(spans, key=lambda span: -span[0]), [], []
        for time, label in sorted(events, key=lambda event: event[0]):
            while coming and coming[-1][0] <= time:
                free.append(coming.pop())
            self.confusion.update((span[2], None) for span in free if not self._covers(span, time))
            free = [span for span in free if self._covers(span, time)]
            hit = next((span for span in free if span[2] == label), None)
            if hit is None:
                strays.append((label, list(free)))
            else:
                free.remove(hit)
                hits.add(id(hit))
                self.delays.append(time - hit[0])
                self.confusion[label, label] += 1
        self.confusion.update((span[2], None) for span in free + coming)
        for label, around in strays:  # a false event within a missed span is a mix-up of the two
            missed = next((span for span in around if id(span) not in hits), None)
            if missed is not None:
                hits.add(id(missed))
                self.confusion[missed[2], None] -= 1
            self.confusion[missed and missed[2], label] += 1
        self.events, self.spans = self.events + len(events), self.spans + len(spans)
        self.seconds += seconds

    @property
    def precision(self) -> float:
        return len(self.delays) / max(self.events, 1)

    @property
    def recall(self) -> float:
        return len(self.delays) / max(self.spans, 1)

    @property
    def f1(self) -> float:
        return 2 * len(self.delays) / max(self.events + self.spans, 1)

    @property
    def delay(self) -> float:
        return float(np.median(self.delays)) if self.delays else float("nan")

    @property
    def false_per_hour(self) -> float:
        return 3600 * (self.events - len(self.delays)) / max(self.seconds, 1e-9)


@dataclass(frozen=True)
class ScoredStream:
    """(T, classes) scores, the (T) ticks when they were known, and (N, 2) spans in ticks."""

    scores: np.ndarray
    scored_at: np.ndarray
    spans: np.ndarray
    labels: np.ndarray

    def frame_labels(self) -> np.ndarray:
        truth, ticks = np.zeros(self.scores.shape, bool), np.arange(len(self.scores))
        for (start, end), label in zip(self.spans.round(), self.labels):
            truth[(ticks >= start) & (ticks <= end), label] = True
        return truth


def tally_streams(streams: Sequence[ScoredStream], settings: TriggerSettings) -> Tally:
    tally = Tally()
    for stream in streams:
        fired = firings(stream.scores, settings)
        tally.add(
            [(stream.scored_at[tick] / RATE, label) for tick, label in fired],
            [(*span / RATE, label) for span, label in zip(stream.spans, stream.labels)],
            len(stream.scores) / RATE,
        )
    return tally


def clip_accuracy(streams: Sequence[ScoredStream], settings: TriggerSettings) -> float:
    """A clip is right when its first event has its label, or when it has neither."""
    firsts = ([label for _, label in firings(stream.scores, settings)[:1]] for stream in streams)
    return float(np.mean([first == s.labels[:1].tolist() for first, s in zip(firsts, streams)]))


def trigger_ap(tally_at: Callable[[float], Tally]) -> float:
    """Sum precision times each gain in recall as the threshold falls, with the classes pooled."""
    tallies = [tally_at(threshold) for threshold in THRESHOLDS.tolist()]
    recalls = np.maximum.accumulate([0.0] + [tally.recall for tally in tallies])
    return float(np.diff(recalls) @ [tally.precision for tally in tallies])


def confusion_table(tally: Tally, names: Mapping[Any, str]) -> str:
    """Lay out the confusion matrix: a row for each true gesture, a column for each reported one."""
    names = {**names, None: "undefined"}
    width = max(map(len, names.values())) + 4
    lines = ["true \\ reported".ljust(width) + "".join(f"{i:>6}" for i in range(1, len(names) + 1))]
    for number, (true, name) in enumerate(names.items(), 1):
        counts = "".join(f"{tally.confusion[true, reported]:>6}" for reported in names)
        lines.append(f"{number:>2} {name}".ljust(max(width, 15)) + counts)
    return "\n".join(lines)


def calibrated_ap(scores: np.ndarray, truth: np.ndarray) -> float:
    """Give the mean cAP (De Geest et al., 2016) of (frames, classes) scores and flags."""
    per_class = []
    for column, flags in zip(scores.T, truth.T):
        if flags.any() and not flags.all():
            ranked = flags[np.argsort(-column, kind="stable")]
            hits, misses = ranked.cumsum()[ranked], (~ranked).cumsum()[ranked]
            per_class.append(np.mean(hits / (hits + misses * flags.sum() / (~flags).sum())))
    return float(np.mean(per_class)) if per_class else float("nan")


def fit_trigger_to_peaks(
    streams: Sequence[ScoredStream], settings: TriggerSettings, cap: int = 6
) -> TriggerSettings:
    """Put the threshold well below the highest score that most gestures reach.

    This is for a few dozen examples, among which the best F1 is mostly luck. Gestures that look
    alike share their score and need a low threshold; distinct ones can have a safer one.
    """
    peaks = [
        stream.scores[int(start) : int(end) + 1].max(initial=0)
        for stream in streams
        for start, end in stream.spans.clip(0)
    ]
    threshold = float(np.interp(np.percentile(peaks or [1], 25), (0.85, 1), (0.45, 0.6)))
    return replace(settings, threshold=round(threshold, 2), caps=[cap] * len(settings.caps))


def fit_trigger(
    streams: Sequence[ScoredStream], settings: TriggerSettings, keep_caps: bool = False
) -> TriggerSettings:
    """Choose the threshold, and one cap for all classes, with the best F1 less the delay's cost."""

    def merit(candidate: TriggerSettings) -> float:
        tally = tally_streams(streams, candidate)
        return tally.f1 - F1_PER_SECOND * tally.delay if tally.delays else -np.inf

    classes = len(settings.caps)
    all_caps = [settings.caps] if keep_caps else [[cap] * classes for cap in CAPS_TRIED]
    candidates = [
        replace(settings, threshold=threshold, caps=caps)
        for threshold in THRESHOLDS_TRIED
        for caps in all_caps
    ]
    return max(candidates, key=merit)
