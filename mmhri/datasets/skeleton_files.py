"""Skeleton streams in files: our own format, and AID's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from mmhri.datasets.streams import Recording, StreamDataset, span_with_core
from mmhri.datasets.tracks import example_span, with_last_pose_held
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, existing, read_json
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.sources.skeleton_file import Track, read_track

AID_CLASSES = [
    "raise_left", "raise_right", "pause", "swing_left", "swing_right",
    "push_left", "push_right", "circle_left", "circle_right", "cross_hands",
]  # fmt: skip


@DATASETS.register_module()
class SkeletonClipDataset(StreamDataset):
    """Untimed clips as skeleton files, in a folder for each label.

    A file's name up to its first underscore names the person, who is held out as a whole.

    Args:
        negatives: Folders that hold no gesture.
    """

    def __init__(self, negatives: Sequence[str] = (), **kwargs: Any) -> None:
        self.negatives = negatives
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        for path in sorted(existing(self.data_root).glob("*/*.npz")):
            folder, person = path.parent.name, path.stem.partition("_")[0]
            track = with_last_pose_held(read_track(path))
            spans = [] if folder in self.negatives else [example_span(folder, track)]
            yield Recording(path.stem, person, track.times, track.skeletons, spans, track.hands)


@DATASETS.register_module()
class ClipListDataset(StreamDataset):
    """A JSON list of a skeleton ``file``, the ``part`` of it to use, and ``spans``.

    A span is a label with a start and an end, or with null for the whole part.
    """

    def recordings(self) -> Iterator[Recording]:
        read = lru_cache(maxsize=1)(read_track)
        for clip in read_json(self.ann_file):
            name = clip["file"]
            track = with_last_pose_held(_between(read(name), *clip["part"]))
            spans = [
                example_span(label, track if span is None else _between(track, *span))
                for label, span in clip["spans"]
            ]
            yield Recording(name, name, track.times, track.skeletons, spans, track.hands)


def _between(track: Track, start: float, end: float) -> Track:
    """Keep the frames between two times, or else the nearest frame."""
    outside = np.maximum(start - track.times, track.times - end)
    return track.at(outside <= max(outside.min(), 0))


@DATASETS.register_module()
class AIDDataset(StreamDataset):
    """One of AID's ``train/`` and ``val/`` folders: an .npy and a .txt for each video.

    The classes are numbered from 1 in the order in which the paper lists them.
    """

    METAINFO = dict(classes=AID_CLASSES)

    def recordings(self) -> Iterator[Recording]:
        for path in sorted(existing(self.data_root).rglob("*.npy")):
            with blamed_on(path, "an array of skeletons"):
                skeletons = np.load(path, allow_pickle=False)
                if skeletons.shape[1:] != (10, 4):
                    raise InputError(f"expected the shape (T, 10, 4), got {skeletons.shape}")
            listing, spans = existing(path.with_suffix(".txt")), []
            with blamed_on(listing, "lines of start, end and class"):
                for start, end, label in np.array(listing.read_text().split(), int).reshape(-1, 3):
                    if not (0 <= start <= end and 1 <= label <= len(self.classes)):
                        raise InputError(f"{start} {end} {label} is not a span and a class")
                    name = self.classes[label - 1]
                    spans.append(span_with_core(name, start / RATE, end / RATE, (0.3, 0.75)))
            yield Recording(
                path.stem, path.stem, np.arange(len(skeletons)) / RATE, skeletons, spans
            )
