"""Skeleton streams in files: our own format, and AID's."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Iterator, Sequence

import numpy as np

from mmhri.datasets.streams import (
    Recording,
    StreamDataset,
    active_part,
    mirrored_skeletons,
    span_with_core,
)
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, existing, read_json
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.people.joints import HEAD, SHOULDERS, WRISTS
from mmhri.runtime.sources.skeleton_file import read_skeletons
from mmhri.synthetic.arm_paths import GESTURES
from mmhri.synthetic.motion import Span

HOLD = 0.5  # seconds for which a clip's last pose is kept, so that a late event still counts


def _with_last_pose_held(times: np.ndarray, skeletons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.append(times, times[-1] + HOLD), cleaned(skeletons[[*range(len(times)), -1]])


def _seen(times: np.ndarray, skeletons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A clip with nobody in it stays whole, as a gesture that cannot be found."""
    present = has_torso(skeletons)
    return (times[present], skeletons[present]) if present.any() else (times, skeletons)


def _span_by_motion(label: str, times: np.ndarray, skeletons: np.ndarray) -> Span:
    """Take a whole clip for the span, and the later part of its motion for the core."""
    core = span_with_core(label, *active_part(*_seen(times, skeletons)), (0.4, 1.0))[3:]
    return Span(label, times[0], times[-1], *core)


def raised_hand(times: np.ndarray, skeletons: np.ndarray) -> Span | None:
    """Give the span of the wrist that spends longer above its shoulder, if either goes there."""
    above = skeletons[:, WRISTS, 1] < skeletons[:, SHOULDERS, 1]
    side = int(above.sum(0).argmax())
    if not above.any():
        return None
    first, last = times[above[:, side]][[0, -1]].tolist()
    # Lower than the head, a hand that has only just come up might be starting a circle.
    overhead = times[skeletons[:, WRISTS[side], 1] < skeletons[:, HEAD, 1]]
    evident = min([first + 0.3, *(overhead[:1] + 0.05)])
    return Span(f"raise_{('left', 'right')[side]}", times[0], times[-1], evident, last)


@DATASETS.register_module()
class SkeletonClipDataset(StreamDataset):
    """Untimed clips as skeleton files, in a folder for each label.

    A file's name up to its first underscore names the person, who is held out as a whole.

    Args:
        negatives: Folders that hold no gesture.
        raised_hands: Folders of raised hands, which are labelled by the hand that goes up.
        only_these: Leave out the other folders.
    """

    def __init__(
        self,
        negatives: Sequence[str] = (),
        raised_hands: Sequence[str] = (),
        only_these: bool = False,
        **kwargs: Any,
    ) -> None:
        self.negatives, self.raised_hands, self.only_these = negatives, raised_hands, only_these
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        for path in sorted(existing(self.data_root).glob("*/*.npz")):
            folder = path.parent.name
            if self.only_these and folder not in (*self.negatives, *self.raised_hands):
                continue
            times, skeletons = _with_last_pose_held(*read_skeletons(path))
            spans: list[Span | None] = []
            if folder in self.raised_hands:
                spans = [raised_hand(*_seen(times, skeletons))]
            elif folder not in self.negatives:
                spans = [_span_by_motion(folder, times, skeletons)]
            if None not in spans:
                person = path.stem.partition("_")[0]
                yield Recording(path.stem, person, times, skeletons, [s for s in spans if s])


@DATASETS.register_module()
class ClipListDataset(StreamDataset):
    """A JSON list of a skeleton ``file``, the ``part`` of it to use, and ``spans``.

    A span is a label with a start and an end, or with null for the whole part.

    Args:
        unmirror: The files show a mirror image.
    """

    def __init__(self, unmirror: bool = False, **kwargs: Any) -> None:
        self.unmirror = unmirror
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        read = lru_cache(maxsize=1)(read_skeletons)
        for clip in read_json(self.ann_file):
            times, skeletons = _with_last_pose_held(*_between(*read(clip["file"]), clip["part"]))
            skeletons = mirrored_skeletons(skeletons) if self.unmirror else skeletons
            spans = [
                _span_by_motion(label, *_between(times, skeletons, span or (0, np.inf)))
                for label, span in clip["spans"]
            ]
            yield Recording(clip["file"], clip["file"], times, skeletons, spans)


def _between(times: np.ndarray, skeletons: np.ndarray, ends: Sequence[float]) -> tuple:
    """Keep the frames between two times, or else the nearest frame."""
    outside = np.maximum(ends[0] - times, times - ends[1])
    kept = outside <= max(outside.min(), 0)
    return times[kept], skeletons[kept]


@DATASETS.register_module()
class AIDDataset(StreamDataset):
    """One of AID's ``train/`` and ``val/`` folders: an .npy and a .txt for each video.

    The classes are numbered from 1 in the order in which the paper lists them.
    """

    METAINFO = dict(classes=list(GESTURES))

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
