"""Paths of one arm for each gesture, and for motions that are none of them.

An arm pose is six numbers: the wrist's offset from the shoulder, then the direction in which the
elbow sticks out. Both are (outward, down, forward) in metres, so one path serves either arm.
"""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np

RATE = 30  # frames a second
UPPER_ARM, FOREARM = 0.29, 0.26
ELBOW_DOWN = (0.35, 1.0, -0.3)
Rng = np.random.Generator


class Act(NamedTuple):
    """What the arms do between leaving rest and returning to it.

    Attributes:
        arms: One (T, 6) path for the leading arm, and a second if the other arm takes part.
        evident: The share of the path after which an onlooker could name it; 0 for a held pose.
    """

    arms: list[np.ndarray]
    evident: float = 0.0


def frames(rng: Rng, shortest: float, longest: float) -> int:
    return max(2, round(rng.uniform(shortest, longest) * RATE))


def glide(start: np.ndarray, end: np.ndarray, length: int) -> np.ndarray:
    """Move between two poses with a reaching hand's minimum-jerk profile."""
    t = np.linspace(0, 1, length)[:, None]
    return start + (end - start) * t**3 * (10 - 15 * t + 6 * t**2)


def _pose(rng: Rng, wrist: tuple, spread: float, elbow: tuple = ELBOW_DOWN) -> np.ndarray:
    return np.concatenate([rng.normal(wrist, spread), rng.normal(elbow, 0.2)])


def _held(rng: Rng, *poses: np.ndarray) -> Act:
    length = frames(rng, 0.4, 1.5) if rng.random() < 0.8 else frames(rng, 1.5, 4)
    return Act([np.tile(pose, (length, 1)) for pose in poses])


def rest(rng: Rng) -> np.ndarray:
    """Hanging (most often), clasped, on the hip, on a desk, or in a pocket."""
    wrists = [
        (0.05, 0.54, 0.04),
        (-0.12, 0.4, 0.2),
        (0.03, 0.4, 0),
        (0, 0.3, 0.33),
        (0, 0.47, 0.08),
    ]
    choice = rng.choice(len(wrists), p=[0.6, 0.12, 0.08, 0.1, 0.1])
    return _pose(rng, wrists[choice], 0.02, (1, 0.2, -0.3) if choice == 2 else (0.5, 0.4, -1))


def raise_hand(rng: Rng) -> Act:
    lift, turn = np.radians([rng.uniform(-25, 85), rng.uniform(0, 70)])
    elbow = np.array([np.cos(lift) * np.cos(turn), -np.sin(lift), np.cos(lift) * np.sin(turn)])
    forearm = rng.normal((0.03, -1, 0.15), 0.16)
    wrist = UPPER_ARM * elbow + FOREARM * forearm / np.linalg.norm(forearm)
    return _held(rng, np.concatenate([wrist, elbow + (0.1, 0.3, 0)]))


def pause(rng: Rng) -> Act:
    height = rng.uniform(-0.06, 0.08)
    stem = _pose(rng, (-0.15, height + 0.09, 0.26), 0.02, (0, 1, 0.1))
    bar = _pose(rng, (-0.06, height - 0.07, 0.27), 0.02, (1, 0.2, 0))
    return _held(rng, stem, bar)


def cross_hands(rng: Rng) -> Act:
    across, height = rng.uniform(-0.33, -0.23), rng.uniform(-0.1, 0.09)
    near, far = (_pose(rng, (across, height, ahead), 0.015, (0.3, 1, 0.3)) for ahead in (0.2, 0.26))
    return _held(rng, near, far)


def swing(rng: Rng) -> Act:
    height, ahead = rng.uniform(-0.08, 0.22), rng.uniform(0.22, 0.38)
    outer = _pose(rng, (rng.uniform(0.2, 0.45), height, ahead - 0.05), 0.03)
    inner = _pose(rng, (rng.uniform(-0.4, -0.22), height, ahead), 0.03, (0.5, 1, 0.3))
    path = glide(outer, inner, frames(rng, 0.4, 1.0))
    bow = np.sin(np.linspace(0, np.pi, len(path)))
    path[:, 1:3] += bow[:, None] * (rng.uniform(-0.06, 0.02), rng.uniform(0.03, 0.14))
    return Act([path[:: rng.choice([-1, 1])]], 0.65)


def push(rng: Rng) -> Act:
    outward, height = rng.uniform(-0.1, 0.08), rng.uniform(-0.04, 0.14)
    drawn = _pose(rng, (outward, height + 0.05, 0.19), 0.02, (0.4, 1, -0.3))
    thrust = _pose(rng, (outward, height, 0.53), 0.015)
    out = glide(drawn, thrust, frames(rng, 0.25, 0.7))
    path = np.concatenate([out, np.tile(thrust, (frames(rng, 0.15, 0.9), 1))])
    return Act([path], 0.75 * len(out) / len(path))


def circle(rng: Rng) -> Act:
    turns = rng.uniform(1, 1.3) if rng.random() < 0.75 else rng.uniform(1.3, 2.5)
    t = np.linspace(0, 1, round(turns * frames(rng, 0.8, 1.9)))
    angle = rng.uniform(0, 2 * np.pi) + rng.choice([-2, 2]) * np.pi * turns * t
    radius = rng.uniform(0.11, 0.26) * rng.uniform(0.85, 1.15, 2)
    path = np.tile(_pose(rng, (0.02, 0.02, 0.37), 0.055), (len(t), 1))
    path[:, :2] += radius * np.column_stack([np.cos(angle), np.sin(angle)])
    return Act([path], 0.7 / turns)


def touch_head(rng: Rng) -> Act:
    """A hand to the mouth, the glasses, the ear or the hair."""
    spots = [(-0.12, -0.02, 0.17), (-0.11, -0.09, 0.16), (-0.05, -0.06, 0.08), (-0.09, -0.27, 0.04)]
    choice = rng.integers(len(spots))
    elbow = (1, 0, 0.4) if choice == 3 else (0.3, 1, 0.6)
    return _held(rng, _pose(rng, spots[choice], 0.015, elbow))


def fold_arms(rng: Rng) -> Act:
    return _held(rng, *(_pose(rng, (-0.24, 0.24, 0.17), 0.02, (0.4, 1, 0)) for _ in range(2)))


def hold_something(rng: Rng) -> Act:
    """A phone, a cup or a box, in one hand or both."""
    pose = _pose(rng, (-0.08, 0.22, 0.27), 0.04)
    return _held(rng, *[pose] * int(rng.integers(1, 3)))


def reach(rng: Rng) -> Act:
    """Pointing or reaching aside or low."""
    down, turn = np.radians([rng.uniform(-8, 55), rng.uniform(-10, 40)])
    turn += rng.uniform(0, 1.2) * (down > 0.65)
    wrist = 0.53 * np.array(
        [np.cos(down) * np.cos(turn), np.sin(down), np.cos(down) * np.sin(turn)]
    )
    return _held(rng, _pose(rng, tuple(wrist), 0.01))


def talk(rng: Rng) -> Act:
    """The small beats that go with speech."""
    lengths = [frames(rng, 0.25, 0.7) for _ in range(rng.integers(2, 7))]
    arms = []
    for _ in range(rng.integers(1, 3)):
        stops = [_pose(rng, (0.03, 0.27, 0.28), 0.06) for _ in range(len(lengths) + 1)]
        arms.append(np.concatenate([*map(glide, stops, stops[1:], lengths)]))
    return Act(arms)


Maker = Callable[[Rng], Act]
# Label to (maker, leading arm): 0 is left, 1 is right, None is either.
GESTURES: dict[str, tuple[Maker, int | None]] = {
    "raise_left": (raise_hand, 0),
    "raise_right": (raise_hand, 1),
    "pause": (pause, None),
    "swing_left": (swing, 0),
    "swing_right": (swing, 1),
    "push_left": (push, 0),
    "push_right": (push, 1),
    "circle_left": (circle, 0),
    "circle_right": (circle, 1),
    "cross_hands": (cross_hands, None),
}
OTHER_MOTIONS: list[Maker] = [touch_head, touch_head, fold_arms, hold_something, reach, talk]
