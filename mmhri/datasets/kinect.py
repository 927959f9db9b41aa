"""Public Kinect data sets, in the layouts in which they are downloaded."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from mmhri.datasets.streams import Recording, StreamDataset, active_part, span_with_core
from mmhri.registry import DATASETS
from mmhri.runtime.files import blamed_on, existing
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.people.joints import NECK, SHOULDERS

OUR_JOINTS = [3, 2, 4, 8, 5, 9, 6, 10, 12, 16]
UTD_TWO_HANDED = ("cross_hands",)  # its other gestures are made with the right hand


def from_kinect(xyz: np.ndarray, joints: list[int] = OUR_JOINTS) -> np.ndarray:
    """Turn (T, 20, 3) Kinect joints into (T, joints, 4) in our frame. Untracked rows stay zero."""
    ours = xyz[:, joints] * (-1, -1, 1)
    if joints[:4] == OUR_JOINTS[:4]:
        ours[:, NECK] = ours[:, SHOULDERS].mean(1)
    return np.concatenate([ours, ours[..., 2:] > 0], -1).astype(np.float32)


def from_utd(path: Path, joints: list[int] = OUR_JOINTS) -> np.ndarray:
    """Read a UTD-MHAD clip, whose first four joints run the other way."""
    with blamed_on(path, "a UTD-MHAD skeleton"):
        xyz = loadmat(path)["d_skel"].transpose(2, 0, 1)
        return from_kinect(xyz[:, [3, 2, 1, 0, *range(4, 20)]], joints)


@lru_cache(maxsize=1024)
def _msrc12_rows(path: Path, modified: float) -> np.ndarray:
    """Parsing is most of a short run, and its splits read the same files."""
    with blamed_on(path, "an MSRC-12 stream"):
        return np.loadtxt(path, np.float32, ndmin=2).reshape(-1, 81)


class KinectDataset(StreamDataset):
    """A folder of files whose names give the subject.

    Args:
        subjects: The people to take; all by default.
        except_subjects: The people to leave out.
        joints: Which of the Kinect's 20 joints to take, in place of our ten.
    """

    def __init__(
        self,
        subjects: Sequence[int] = (),
        except_subjects: Sequence[int] = (),
        joints: Sequence[int] = OUR_JOINTS,
        **kwargs: Any,
    ) -> None:
        self.subjects, self.except_subjects, self.joints = subjects, except_subjects, list(joints)
        super().__init__(**kwargs)

    def files(self, pattern: str) -> Iterator[tuple[Path, re.Match]]:
        """Give the wanted files, found by a pattern that has a group named ``subject``."""
        for path in sorted(existing(self.data_root).rglob("*")):
            match = re.fullmatch(pattern, path.name, re.IGNORECASE)
            if match is None:
                continue
            subject = int(match["subject"])
            if subject in (self.subjects or [subject]) and subject not in self.except_subjects:
                yield path, match


@DATASETS.register_module()
class MSRC12Dataset(KinectDataset):
    """MSRC-12, with the spans of Hussein et al. in ``sepinst/`` beside the streams.

    Args:
        negatives: Take only the streams of these gestures, as motion that is no gesture.
        core: The shares of a span between which its gesture can be named.
    """

    METAINFO = dict(
        classes=[
            "lift_outstretched_arms", "duck", "push_right", "goggles", "wind_it_up", "shoot",
            "bow", "throw", "had_enough", "change_weapon", "beat_both", "kick",
        ]
    )  # fmt: skip

    def __init__(
        self, negatives: Sequence[str] = (), core: Sequence[float] = (0.25, 0.7), **kwargs: Any
    ) -> None:
        self.negatives, self.core = negatives, core
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        found = existing(self.data_root).rglob("*.sep")
        span_files = {path.stem.lower(): path for path in found}
        for path, match in self.files(r"p\d+_\d+_(?P<label>\d+)a?_p(?P<subject>\d+)\.csv"):
            label = self.METAINFO["classes"][int(match["label"]) - 1]
            span_file = span_files.get(path.stem.lower())
            if span_file is None or (self.negatives and label not in self.negatives):
                continue
            rows = _msrc12_rows(path, path.stat().st_mtime)
            tracked = rows[:, 1:].any(1)
            if not tracked.any():
                continue
            rows = rows[tracked.argmax() :]  # spans count from the first tracked row
            times = np.arange(len(rows)) / RATE
            with blamed_on(span_file, "a list of spans"):
                ends = np.array(span_file.read_text().split(), int).reshape(-1, 2)
            spans = [span_with_core(label, a, b, self.core) for a, b in (ends - 1) / RATE]
            skeletons = from_kinect(rows[:, 1:].reshape(-1, 20, 4)[..., :3], self.joints)
            if spans:
                kept = [] if self.negatives else spans
                yield Recording(path.stem, str(int(match["subject"])), times, skeletons, kept)


@DATASETS.register_module()
class UTDMHADDataset(KinectDataset):
    """UTD-MHAD's skeleton clips, each with its first and last pose held for a second.

    Args:
        actions: Action numbers, and for each its label and the share of its motion after which
            it can be named. A gesture's span is its whole clip.
        negatives: Action numbers that are no gesture.
    """

    def __init__(
        self, actions: Mapping[str, tuple[str, float]], negatives: Sequence[int] = (), **kwargs: Any
    ) -> None:
        self.actions = {int(number): action for number, action in actions.items()}
        self.negatives = negatives
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        for path, match in self.files(r"a(?P<action>\d+)_s(?P<subject>\d+)_t\d+_skeleton\.mat"):
            action, hold = int(match["action"]), int(RATE)
            if action not in self.actions and action not in self.negatives:
                continue
            skeletons = np.pad(from_utd(path, self.joints), ((hold, hold), (0, 0), (0, 0)), "edge")
            times, spans = np.arange(len(skeletons)) / RATE, []
            if action in self.actions:
                label, evident = self.actions[action]
                motion = span_with_core(label, *active_part(times, skeletons), (evident, 1.0))
                arms = (label in UTD_TWO_HANDED, True)
                spans = [motion._replace(start=times[hold], end=times[-hold - 1], arms=arms)]
            yield Recording(path.stem, match["subject"], times, skeletons, spans)


@DATASETS.register_module()
class UTKinectDataset(KinectDataset):
    """UTKinect's everyday actions.

    Args:
        negatives: Take only these actions, each as a clip of motion that is no gesture.
    """

    def __init__(self, negatives: Sequence[str] = (), **kwargs: Any) -> None:
        self.negatives = negatives
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        for path, match in self.files(r"joints_(?P<take>s(?P<subject>\d+)_e\d+)\.txt"):
            with blamed_on(path, "a UTKinect stream"):
                rows = np.loadtxt(path, ndmin=2)
                skeletons = from_kinect(rows[:, 1:].reshape(-1, 20, 3), self.joints)
            times = rows[:, 0] / RATE
            listing = existing(path.with_name("actionLabel.txt")).read_text()
            block = re.split(r"s\d+_e\d+", listing.partition(match["take"])[2])[0]
            spans = [
                span_with_core(label, int(start) / RATE, int(end) / RATE, (0.3, 0.75))
                for label, start, end in re.findall(r"(\w+):\s*(\d+)\s+(\d+)", block)
            ]
            if not self.negatives:
                yield Recording(path.stem, match["subject"], times, skeletons, spans)
            for span in spans:
                part = (times >= span.start) & (times <= span.end)
                if span.label in self.negatives and part.any():
                    name = f"{path.stem} {span.label}"
                    yield Recording(name, match["subject"], times[part], skeletons[part])
