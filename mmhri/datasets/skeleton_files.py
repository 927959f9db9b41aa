"""Skeleton streams in files: our own format, and AID's."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

import numpy as np

from mmhri.datasets.streams import Recording, StreamDataset, active_part, span_with_core
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, existing
from mmhri.runtime.gestures import cleaned, has_torso
from mmhri.runtime.joints import HEAD, SHOULDERS, WRISTS
from mmhri.runtime.resampling import RATE
from mmhri.runtime.sources.skeleton_file import read_skeletons
from mmhri.synthetic.arm_paths import GESTURES
from mmhri.synthetic.motion import Span

HOLD = 0.5  # seconds for which a clip's last pose is kept, so that a late event still counts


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
            times, skeletons = read_skeletons(path)
            times, skeletons = (
                np.append(times, times[-1] + HOLD),
                cleaned(skeletons[[*range(len(times)), -1]]),
            )
            present = has_torso(skeletons)
            # A clip with nobody in it stays, as a gesture that cannot be found.
            seen = (times[present], skeletons[present]) if present.any() else (times, skeletons)
            spans: list[Span | None] = []
            if folder in self.raised_hands:
                spans = [raised_hand(*seen)]
            elif folder not in self.negatives:
                core = span_with_core(folder, *active_part(*seen), (0.4, 1.0))[3:]
                spans = [Span(folder, times[0], times[-1], *core)]
            if None not in spans:
                person = path.stem.partition("_")[0]
                yield Recording(path.stem, person, times, skeletons, [s for s in spans if s])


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
