"""Poses of one arm and its hand, and the pieces from which their paths are made.

An arm pose is 18 numbers. Its vectors are (outward, down, forward), so one path serves either arm.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from mmhri.synthetic.hand import RELAXED

RATE = 30  # frames a second
UPPER_ARM, FOREARM = 0.29, 0.26  # metres

WRIST = slice(0, 3)  # its offset from the shoulder, in metres
ELBOW = slice(3, 6)  # the direction in which it sticks out
FOLLOW = slice(6, 7)  # how much of the forearm's direction is added to the hand's axis
AXIS = slice(7, 10)  # from the wrist to the knuckles
PALM = slice(10, 13)  # out of the palm
FINGERS = slice(13, 18)  # how extended each is, from the thumb on

OUTWARD, DOWN, FORWARD = np.eye(3)
INWARD, UP, BACK = -np.eye(3)
ELBOW_DOWN = (0.35, 1.0, -0.3)
SETTLES = 0.5  # the share of held poses
Rng = np.random.Generator
Vector = Sequence[float]


class Act(NamedTuple):
    """What the arms do between leaving rest and returning to it.

    Attributes:
        arms: One (T, 18) path for the leading arm, and a second if the other arm takes part.
        evident: Seconds into the path after which an onlooker could name it. Below 0, they could
            while the arm is still slowing down on its way there.
    """

    arms: list[np.ndarray]
    evident: float = 0.0


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def frames(rng: Rng, shortest: float, longest: float) -> int:
    return max(2, round(rng.uniform(shortest, longest) * RATE))


def glide(start: np.ndarray, end: np.ndarray, length: int) -> np.ndarray:
    """Move between two poses with a reaching hand's minimum-jerk profile."""
    t = np.linspace(0, 1, length).reshape(-1, *[1] * start.ndim)
    return start + (end - start) * t**3 * (10 - 15 * t + 6 * t**2)


def hand(
    rng: Rng,
    fingers: Vector = RELAXED,
    palm: Vector | np.ndarray | None = None,
    axis: Vector | np.ndarray | None = None,
) -> np.ndarray:
    """Give a pose's last 12 numbers. By default the hand follows the forearm, turned any way."""
    follows = axis is None
    return np.concatenate(
        [
            [follows],
            rng.normal(np.zeros(3) if axis is None else axis, 0.16),
            rng.normal((-0.5, 0.3, -0.3), 0.55) if palm is None else rng.normal(palm, 0.2),
            rng.normal(fingers, 0.06).clip(0, 1),
        ]
    )


def pose(
    rng: Rng,
    wrist: Vector | np.ndarray,
    spread: float,
    elbow: Vector = ELBOW_DOWN,
    grasp: np.ndarray | None = None,
) -> np.ndarray:
    grasp = hand(rng) if grasp is None else grasp
    return np.concatenate([rng.normal(wrist, spread), rng.normal(elbow, 0.2), grasp])


def toward(lift: float | np.ndarray, turn: float | np.ndarray) -> np.ndarray:
    """Give the direction that is some degrees above level, and from the side toward the front."""
    lift, turn = np.broadcast_arrays(np.radians(lift), np.radians(turn))
    return np.stack([np.cos(lift) * np.cos(turn), -np.sin(lift), np.cos(lift) * np.sin(turn)], -1)


def from_bones(upper: np.ndarray, fore: np.ndarray, grasp: np.ndarray) -> np.ndarray:
    """Give a pose, or a path, from the directions of the upper arm and the forearm."""
    upper, fore = np.broadcast_arrays(unit(upper), unit(fore))
    wrist = UPPER_ARM * upper + FOREARM * fore
    elbow = upper - fore + 0.05 * np.array(ELBOW_DOWN)
    return np.concatenate([wrist, elbow, np.broadcast_to(grasp, (*wrist.shape[:-1], 12))], -1)


def held(rng: Rng, *poses: np.ndarray, evident: float = 0.0, shortest: float = 0.5) -> Act:
    """Keep some arm poses. A real hand often lands beside its place, and then settles there."""
    length = frames(rng, shortest, 1.5) if rng.random() < 0.75 else frames(rng, 1.5, 4)
    paths = [np.tile(each, (length, 1)) for each in poses]
    if rng.random() < SETTLES:
        seconds = np.arange(length)[:, None] / RATE
        remaining = np.exp(-((seconds / rng.uniform(0.15, 0.5)) ** 2))
        for path in paths:
            path[:, WRIST] += remaining * rng.normal(0, (0.04, 0.02, 0.02))
    return Act(paths, evident)


def to_and_fro(rng: Rng, hertz: float, cycles: float) -> np.ndarray:
    """Give (T) values that swing between 0 and about 1, from 0, at an uneven pace."""
    t = np.arange(round(cycles / hertz * RATE)) / RATE
    phase = 2 * np.pi * hertz * t + 0.4 * np.sin(rng.uniform(-3, 3) * t)
    return (1 - np.cos(phase)) / 2 * (1 + 0.15 * np.sin(rng.uniform(-4, 4) * t))


def one_or_both(rng: Rng, path: np.ndarray, chance_of_both: float) -> list[np.ndarray]:
    return [path, path] if rng.random() < chance_of_both else [path]
