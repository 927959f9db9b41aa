"""Streams of skeletons with labelled spans, on the recogniser's clock.

A sample has ``skeletons`` (T, 10, 4), ``hands`` (T, 2, columns) or None, ``labels`` (N), ``arms``
(N, 2) and ``spans`` (N, 4) in ticks. The columns of a span are its start, its end, and the part
between them in which it can be named. ``unsure`` lists classes whose scores are not judged.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mmhri.datasets.base import SplitDataset
from mmhri.runtime.errors import InputError
from mmhri.runtime.gestures.clock import RATE, resample
from mmhri.runtime.gestures.hand_features import mirrored_hands
from mmhri.runtime.gestures.skeletons import cleaned, has_torso, mirrored_skeletons
from mmhri.runtime.people.joints import NECK, WRISTS

UNKNOWN = -1.0  # a target that is not scored


class Span(NamedTuple):
    """A gesture in seconds. It can be named from ``evident`` until ``released``.

    Attributes:
        arms: Whether the left and the right arm take part, if that is known.
    """

    label: str
    start: float
    end: float
    evident: float
    released: float
    arms: tuple[bool, bool] | None = None


@dataclass
class Recording:
    """``skeletons`` (T, 10, 4) at ``times`` (T), in seconds as the spans are."""

    name: str
    subject: str
    times: np.ndarray
    skeletons: np.ndarray
    spans: list[Span] = field(default_factory=list)
    hands: np.ndarray | None = None
    unsure: Sequence[str] = ()


def mirrored_label(label: str) -> str:
    stem, joint, side = label.rpartition("_")
    return stem + joint + dict(left="right", right="left").get(side, side)


def mirrored_sample(sample: dict, twins: Mapping[str, str] | None = None) -> dict:
    """Swap left and right, in the labels too where the other side's label exists.

    Args:
        twins: Each label's mirror image, where the names do not say.
    """
    classes = list(sample["classes"])
    others = [(twins or {}).get(name) or mirrored_label(name) for name in classes]
    order = np.array([classes.index(o) if o in classes else i for i, o in enumerate(others)], int)
    return dict(
        sample,
        skeletons=mirrored_skeletons(sample["skeletons"]),
        hands=None if sample["hands"] is None else mirrored_hands(sample["hands"]),
        labels=order[sample["labels"]],
        unsure=order[sample["unsure"]],
        arms=sample["arms"][:, ::-1],
    )


def span_with_core(label: str, start: float, end: float, core: Sequence[float]) -> Span:
    """Make a span whose telling part lies between two shares of its length."""
    evident, released = (start + share * (end - start) for share in core)
    return Span(label, start, end, evident, released)


def active_part(times: np.ndarray, skeletons: np.ndarray) -> tuple[float, float]:
    """Give the seconds between which a clip's wrists are well away from where they began."""
    wrists = skeletons[:, WRISTS, :3] - skeletons[:, [NECK], :3]
    away = np.linalg.norm(wrists - np.median(wrists[:3], axis=0), axis=-1).max(1)
    first, last = np.flatnonzero(away >= 0.45 * away.max())[[0, -1]]
    return float(times[first]), float(times[last])


class StreamDataset(SplitDataset):
    """Whole streams for testing, and places within them for training.

    Args:
        stride: Ticks between the places that training visits in an epoch.
        classes: The model's class names, where they are not the data set's own.
        mirrored: Add a mirrored copy of every stream.
    """

    def __init__(
        self,
        stride: int = 5,
        classes: Sequence[str] | None = None,
        mirrored: bool = False,
        hold_out_every: int = 5,
        **kwargs: Any,
    ) -> None:
        self.stride, self.mirrored = stride, mirrored
        self.classes = list(classes or self.METAINFO.get("classes", []))
        super().__init__(hold_out_every=hold_out_every, serialize_data=False, **kwargs)

    def recordings(self) -> Iterable[Recording]:
        raise NotImplementedError

    def load_data_list(self) -> list[dict]:
        recordings = list(self.recordings())
        named = sorted({span.label for recording in recordings for span in recording.spans})
        self.classes = self._metainfo["classes"] = self.classes or named
        unknown = sorted(set(named) - set(self.classes))
        if unknown:
            raise InputError(f"{self.data_root}: the labels {unknown} are not among {self.classes}")
        self.streams = []
        for stream in map(self._stream, recordings):
            self.streams.append(stream)
            if self.mirrored:
                self.streams.append(
                    dict(mirrored_sample(stream), name=f"{stream['name']} mirrored")
                )
        return self.streams

    def _stream(self, recording: Recording) -> dict:
        skeletons, spans = cleaned(recording.skeletons), recording.spans
        present = has_torso(skeletons)
        if not present.any():
            present[[0, -1]] = True
        times = recording.times[present]
        seconds = [(span.start, span.end, span.evident, span.released) for span in spans]
        arms = [span.arms or (UNKNOWN, UNKNOWN) for span in spans]
        return dict(
            name=recording.name,
            group=recording.subject,
            classes=self.classes,
            skeletons=resample(times, skeletons[present]),
            hands=None if recording.hands is None else resample(times, recording.hands[present]),
            spans=(np.reshape(seconds, (-1, 4)) - times[0]) * RATE,
            labels=np.array([self.classes.index(span.label) for span in spans], int),
            arms=np.reshape(arms, (-1, 2)).astype(np.float32),
            unsure=np.flatnonzero([name in recording.unsure for name in self.classes]),
        )

    def filter_data(self) -> list[dict]:
        self.streams = super().filter_data()
        if self.test_mode:
            return self.streams
        return [
            dict(stream, centre=centre)
            for stream in self.streams
            for centre in range(0, len(stream["skeletons"]), self.stride)
        ]

    def get_data_info(self, idx: int) -> dict:
        """Share the stream's arrays, which transforms never write to; a copy would be slow."""
        return dict(self.data_list[idx])
