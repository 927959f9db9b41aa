"""Real people through our own pose model: commands, everyday motion, and photographs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mmhri.datasets import tracks
from mmhri.datasets.streams import Recording, Span, StreamDataset
from mmhri.registry import DATASETS
from mmhri.runtime.files import existing
from mmhri.runtime.gestures import hand_features
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.gestures.skeletons import has_torso
from mmhri.runtime.people.hands import SHAPES, SIDES
from mmhri.runtime.people.joints import ELBOWS, HEAD, SEEN, SHOULDERS, WRISTS, body_size
from mmhri.runtime.sources.skeleton_file import Track, read_track
from mmhri.synthetic.arm_poses import Rng, frames, glide

RAISES = ("raise_left", "raise_right")
SHOWN = 0.15  # the least probability of a photograph's shape, on the hand that is taken to show it
ABOVE_A_STOP = 0.3  # body sizes: a palm whose wrist is this far above the shoulder is a raise


@DATASETS.register_module()
class CommandClipDataset(StreamDataset):
    """Clips as skeleton files, each with one command or none, chosen by patterns on their paths.

    A folder such as ``take2`` is no part of a path.

    Args:
        commands: For each pattern, a label and the seconds after the arm's arrival at which it can
            be named. ``raise`` gains the side of the arm that goes up.
        negatives: A pattern for the clips with no command.
        only: A pattern that every clip must match too, such as for some people.
        without: A pattern for clips to leave out.
        needs_hands: A clip of one of these is left out if its hand was mostly not seen.
    """

    def __init__(
        self,
        commands: Mapping[str, tuple[str, float]] | None = None,
        negatives: str | None = None,
        only: str = "",
        without: str | None = None,
        needs_hands: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        self.commands, self.negatives = commands or {}, negatives
        self.only, self.without, self.needs_hands = only, without, needs_hands
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        root = existing(self.data_root)
        for path in sorted(root.rglob("*.npz")):
            name = re.sub(r"take\d+/", "", path.relative_to(root).with_suffix("").as_posix())
            if not re.search(self.only, name) or (self.without and re.search(self.without, name)):
                continue
            commands = [each for key, each in self.commands.items() if re.search(key, name)]
            if not commands and not (self.negatives and re.search(self.negatives, name)):
                continue
            track = read_track(path)
            if not self.test_mode and has_torso(track.skeletons).mean() < 0.25:
                continue
            seen = tracks.with_somebody(track)
            spans = [tracks.command_span(label, seen, delay) for label, delay in commands[:1]]
            if all(self._can_be_told(span, track) for span in spans):
                yield Recording(name, name, track.times, track.skeletons, spans, track.hands)

    def _can_be_told(self, span: Span, track: Track) -> bool:
        during = (track.times >= span.evident) & (track.times <= span.released)
        seen = track.hands[during, :, hand_features.SEEN].any(1)
        return span.label not in self.needs_hands or 2 * int(seen.sum()) > len(seen)


@DATASETS.register_module()
class StillPoseDataset(StreamDataset):
    """The poses of photographs as short streams. Each file has a row for each photograph.

    Args:
        shapes: For the files that show a command, the hand's shape. Other files show none.
        reached: The chance that the arm comes up from rest, and is not there from the start.
    """

    COMMANDS = dict(palm="stop", thumbs_up="thumbs_up", thumbs_down="thumbs_down")

    def __init__(
        self, shapes: Mapping[str, str] | None = None, reached: float = 0.0, **kwargs: Any
    ) -> None:
        self.shapes, self.reached = shapes or {}, reached
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        rng = np.random.default_rng(0)
        for path in sorted(existing(self.data_root).rglob("*.npz")):
            track, shape = read_track(path), self.shapes.get(path.stem)
            for row in np.flatnonzero(has_torso(track.skeletons)):
                skeleton, hands = track.skeletons[row], track.hands[row]
                if shape and hands[:, SHAPES.index(shape)].max() < SHOWN:
                    continue
                yield self._recording(rng, f"{path.stem} {row}", skeleton, hands, shape)

    def _recording(
        self, rng: Rng, name: str, skeleton: np.ndarray, hands: np.ndarray, shape: str | None
    ) -> Recording:
        heights = (skeleton[SHOULDERS, 1] - skeleton[WRISTS, 1]) / body_size(skeleton[:, :2])
        side = int(hands[:, SHAPES.index(shape)].argmax() if shape else heights.argmax())
        rise = frames(rng, 0.35, 0.9) if rng.random() < self.reached else 0
        skeletons, hand_rows, arrival = _held_pose(rng, skeleton, hands, side, rise)
        times, spans = np.arange(len(skeletons)) / RATE, []
        # A hand above the head may well be raised for somebody, whatever its shape.
        overhead = skeleton[WRISTS[side], 1] < skeleton[HEAD, 1] and heights[1 - side] < 0
        unsure = RAISES if overhead and skeleton[WRISTS[side], 3] > SEEN else ()
        if shape:
            label = self.COMMANDS[shape]
            if label == "stop" and heights[side] > ABOVE_A_STOP:
                label, unsure = f"raise_{SIDES[side]}", ()
            start, evident = (arrival - rise) / RATE, arrival / RATE
            spans = [Span(label, start, times[-1], evident, times[-1], (side == 0, side == 1))]
        return Recording(name, name, times, skeletons, spans, hand_rows, unsure)


def _held_pose(
    rng: Rng, skeleton: np.ndarray, hands: np.ndarray, side: int, rise: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Give skeletons and hands in which one arm takes ``rise`` ticks to come up, and when it is."""
    arrival = rise and rise + frames(rng, 0.2, 0.6)
    length = arrival + frames(rng, 1, 1.5)
    skeletons, hand_rows = np.tile(skeleton, (length, 1, 1)), np.tile(hands, (length, 1, 1))
    if rise:
        arm, outward = [ELBOWS[side], WRISTS[side]], (1, -1)[side]
        offsets = rng.normal([(0.12 * outward, 0.55), (0.1 * outward, 1.0)], 0.05)
        hanging = skeleton[SHOULDERS[side], :2] + body_size(skeleton[:, :2]) * offsets
        skeletons[:arrival, arm, :2] = hanging
        skeletons[arrival - rise : arrival, arm, :2] = glide(hanging, skeleton[arm, :2], rise)
        # On the way the hand is a blur, which takes its shape as the arm slows down.
        clarity = np.interp(np.arange(length), (arrival - rise / 2, arrival), (0, 1))
        hand_rows[:, side, : hand_features.OFFSET.start] *= clarity[:, None].astype(np.float32)
        hand_rows[clarity == 0, side] = 0
    return skeletons, hand_rows, arrival
