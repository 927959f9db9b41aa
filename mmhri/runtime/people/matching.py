"""Telling which track a sighting belongs to."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Sequence

import cv2
import numpy as np

from mmhri.runtime.frames import Frame
from mmhri.runtime.people import joints
from mmhri.runtime.people.lifting import torso_depth
from mmhri.runtime.people.stages import Sighting

if TYPE_CHECKING:
    from mmhri.runtime.people.tracks import Track

# A match is ruled out when any one of these is passed. Lengths are in body sizes.
JITTER = 0.7  # how far a neck may seem to jump at once
SPEED = 2.5  # and how much farther for each second: a walk
GROWTH = math.log(1.9)  # of the body's size, or of its distance
OTHER_CLOTHES = 0.55  # the change in colour, as a share of the brightness


def _patch_weights() -> np.ndarray:
    """Give (3, 9, 10) weights of joints that place nine points on each of head, chest and belly."""
    weights = np.zeros((3, 9, 10))
    across, along = (axis.ravel() for axis in np.meshgrid([0.3, 0.5, 0.7], [-0.1, 0.0, 0.1]))
    sides = np.column_stack([across, 1 - across])
    for patch, down in ((1, 0.2), (2, 0.6)):
        weights[patch][:, joints.SHOULDERS] = sides * (1 - down - along[:, None])
        weights[patch][:, joints.HIPS] = sides * (down + along[:, None])
    weights[0][:, joints.HEAD] = 1.2 + along
    weights[0][:, joints.NECK] = -0.2 - along
    weights[0][:, joints.SHOULDERS] = (sides - 0.5) / 2
    return weights


PATCH_WEIGHTS = _patch_weights()
PATCH_SHARES = np.array([0.2, 0.45, 0.35])  # a head looks different as it turns


class Candidate:
    """A sighting in its frame, with what can be measured about it."""

    def __init__(self, sighting: Sighting, frame: Frame) -> None:
        self.sighting, self.frame = sighting, frame
        self.xy = sighting.keypoints[:, :2]
        self.neck = complex(*self.xy[joints.NECK])
        self.size = joints.body_size(self.xy)

    @cached_property
    def distance(self) -> float | None:
        return None if self.frame.depth is None else torso_depth(self.xy, self.frame.depth)

    @cached_property
    def colors(self) -> np.ndarray:
        """(3, 3): the median B, G and R of the head, the chest and the belly."""
        points = (PATCH_WEIGHTS @ self.xy).astype(np.float32)
        samples = cv2.remap(self.frame.color, points, None, cv2.INTER_NEAREST)  # type: ignore
        return np.sort(samples, axis=1)[:, 4].astype(np.float32)


def _color_change(first: np.ndarray, second: np.ndarray) -> float:
    brightness = (first + second).mean(1) / 2 + 25  # dark clothes are mostly noise
    return float(PATCH_SHARES @ (np.abs(first - second).mean(1) / brightness))


def mismatch(track: Track, candidate: Candidate, by_color: bool = True) -> float:
    """Give 0 for a candidate who is just as a track expects, and infinity for somebody else."""
    time = candidate.frame.time
    walked_on, stopped = track.neck_at(time), track.neck
    moved = min(abs(candidate.neck - walked_on), abs(candidate.neck - stopped) + 0.2 * track.size)
    shift = moved / track.size / (JITTER + SPEED * abs(time - track.seen_at))
    growth = abs(math.log(candidate.size / track.size)) / GROWTH
    if not max(shift, growth) < 1:
        return math.inf
    cost = shift + 0.5 * growth
    if by_color:
        cost += 1.5 * _color_change(track.colors, candidate.colors) / OTHER_CLOTHES
        if track.distance and candidate.distance:
            cost += min(2 * abs(math.log(candidate.distance / track.distance)) / GROWTH, 1)
    return cost


def looks_alike(track: Track, candidate: Candidate) -> bool:
    return _color_change(track.colors, candidate.colors) < OTHER_CLOTHES


def matched(costs: Sequence[Sequence[float]]) -> dict[int, int]:
    """Pair rows with columns, the cheapest first; give each row's column."""
    pairs: dict[int, int] = {}
    cells = [(cost, i, j) for i, row in enumerate(costs) for j, cost in enumerate(row)]
    for cost, row, column in sorted(cells):
        if cost < math.inf and row not in pairs and column not in pairs.values():
            pairs[row] = column
    return pairs
