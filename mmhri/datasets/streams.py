"""Streams of skeletons with labelled spans, on the recogniser's clock.

A sample has ``skeletons`` (T, 10, 4), ``labels`` (N) and ``spans`` (N, 4) in ticks. The columns
of a span are its start, its end, and the part between them in which it can be named.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterable, Sequence

import numpy as np

from mmhri.datasets.base import SplitDataset
from mmhri.runtime.errors import InputError
from mmhri.runtime.gestures.clock import RATE, resample
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.people.joints import MIRROR, NECK, WRISTS
from mmhri.synthetic.motion import Span


@dataclass
class Recording:
    """``skeletons`` (T, 10, 4) at ``times`` (T), in seconds as the spans are."""

    name: str
    subject: str
    times: np.ndarray
    skeletons: np.ndarray
    spans: list[Span] = field(default_factory=list)


def mirrored_label(label: str) -> str:
    stem, joint, side = label.rpartition("_")
    return stem + joint + dict(left="right", right="left").get(side, side)


def mirrored_skeletons(skeletons: np.ndarray) -> np.ndarray:
    return skeletons[:, MIRROR] * np.array([-1, 1, 1, 1], np.float32)


def span_with_core(label: str, start: float, end: float, core: Sequence[float]) -> Span:
    """Make a span whose telling part lies between two shares of its length."""
    return Span(label, start, end, *(start + share * (end - start) for share in core))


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
        self.streams = [s for recording in recordings for s in self._streams(recording)]
        return self.streams

    def _streams(self, recording: Recording) -> list[dict]:
        skeletons = cleaned(recording.skeletons)
        present = has_torso(skeletons)
        if not present.any():
            present[[0, -1]] = True
        times = recording.times[present]
        labels = [span.label for span in recording.spans]
        views = [(recording.name, resample(times, skeletons[present]), labels)]
        if self.mirrored:
            other_hand = [mirrored_label(label) for label in labels]
            views.append(
                (f"{recording.name} mirrored", mirrored_skeletons(views[0][1]), other_hand)
            )
        spans = (np.reshape([span[1:] for span in recording.spans], (-1, 4)) - times[0]) * RATE
        return [
            dict(
                name=name,
                group=recording.subject,
                classes=self.classes,
                skeletons=ticks,
                spans=spans,
                labels=np.array([self.classes.index(label) for label in names], int),
            )
            for name, ticks, names in views
        ]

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
