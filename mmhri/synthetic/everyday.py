"""What arms do when they give no command."""

from __future__ import annotations

from typing import Callable

import numpy as np

from mmhri.synthetic.arm_poses import (
    AXIS,
    BACK,
    DOWN,
    FORWARD,
    INWARD,
    OUTWARD,
    UP,
    WRIST,
    Act,
    Rng,
    frames,
    from_bones,
    glide,
    hand,
    held,
    one_or_both,
    pose,
    to_and_fro,
    toward,
)
from mmhri.synthetic.hand import FINGERS_OF, FIST, FOREFINGER, GRIP, OPEN, RELAXED

# Each place of rest: its chance, the wrist, and the elbow's direction.
RESTS = (
    (0.50, (0.05, 0.54, 0.04), (0.5, 0.4, -1)),  # hanging
    (0.10, (-0.12, 0.4, 0.2), (0.5, 0.4, -1)),  # clasped
    (0.06, (0.03, 0.4, 0), (1, 0.2, -0.3)),  # on the hip
    (0.16, (-0.02, 0.29, 0.33), (0.5, 0.8, -0.6)),  # on a desk
    (0.10, (-0.03, 0.45, 0.25), (0.5, 0.4, -1)),  # in the lap
    (0.08, (0, 0.47, 0.08), (0.5, 0.4, -1)),  # in a pocket
)


def rest(rng: Rng) -> np.ndarray:
    _, wrist, elbow = RESTS[rng.choice(len(RESTS), p=[chance for chance, _, _ in RESTS])]
    return pose(rng, wrist, 0.02, elbow)


def _any_hand(rng: Rng) -> np.ndarray:
    return hand(rng, (RELAXED, GRIP, GRIP, FIST, OPEN)[rng.integers(5)])


def touch_head(rng: Rng) -> Act:
    """A hand to the mouth, the glasses, the ear or the hair, perhaps to rub or scratch there."""
    spots = [(-0.12, -0.02, 0.17), (-0.11, -0.09, 0.16), (-0.05, -0.06, 0.08), (-0.09, -0.27, 0.04)]
    choice = rng.integers(len(spots))
    elbow = (1, 0, 0.4) if choice == 3 else (0.3, 1, 0.6)
    fingers = (RELAXED, GRIP, FIST, OPEN, FOREFINGER)[rng.integers(5)]
    grasp = hand(rng, fingers, palm=(-0.7, 0.5 * (choice == 3), -0.7))
    [path] = held(rng, pose(rng, spots[choice], 0.015, elbow, grasp), shortest=0.1).arms
    if rng.random() < 0.3:
        rubbing = np.sin(np.arange(len(path)) * rng.uniform(0.4, 0.9))
        path[:, WRIST] += rubbing[:, None] * rng.normal(0, 0.012, 3)
    return Act(one_or_both(rng, path, 0.15))


def eat(rng: Rng) -> Act:
    """A cup or a fork goes to the mouth and back, more slowly than a hand beckons."""
    grasp = hand(rng, GRIP, palm=INWARD)
    low = pose(rng, (-0.05, 0.27, 0.3), 0.03, grasp=grasp)
    high = pose(rng, (-0.11, 0.0, 0.19), 0.02, (0.6, 1, 0.4), grasp)
    lifted = to_and_fro(rng, rng.uniform(0.25, 0.55), int(rng.integers(1, 3)))
    return Act([low + np.minimum(1.2 * lifted, 1)[:, None] * (high - low)])


def fold_arms(rng: Rng) -> Act:
    return held(rng, *(pose(rng, (-0.24, 0.24, 0.17), 0.02, (0.4, 1, 0)) for _ in range(2)))


def hold_something(rng: Rng) -> Act:
    """A phone, a cup or a box, in one hand or both."""
    wrist = (-0.06, rng.uniform(0.04, 0.28), rng.uniform(0.2, 0.38))
    grasp = hand(rng, (GRIP, RELAXED, FIST)[rng.integers(3)], palm=(-0.7, -0.3, -0.5))
    return held(rng, *[pose(rng, wrist, 0.04, grasp=grasp)] * int(rng.integers(1, 3)))


def reach(rng: Rng) -> Act:
    """To something low, to something ahead, or to the side and straight back."""
    kind = rng.integers(3)
    lifts, turns = [((-70, -42), (-10, 110)), ((-40, 15), (50, 110)), ((-40, 25), (-10, 50))][kind]
    wrist = rng.uniform(0.44, 0.54) * toward(rng.uniform(*lifts), rng.uniform(*turns))
    grasp = hand(rng, (GRIP, RELAXED)[rng.integers(2)], palm=(-0.5, 0.7, 0))
    act = held(rng, pose(rng, wrist, 0.01, grasp=grasp), shortest=0.1)
    return Act([act.arms[0][:2]]) if kind == 2 else act


def talk(rng: Rng) -> Act:
    """The beats that go with speech."""
    lengths = [frames(rng, 0.25, 0.7) for _ in range(rng.integers(2, 7))]
    middle, spread = (0.03, rng.uniform(0.14, 0.3), 0.28), rng.uniform(0.03, 0.08)
    arms = []
    for _ in range(rng.integers(1, 3)):
        stops = [pose(rng, middle, spread, grasp=_any_hand(rng)) for _ in range(len(lengths) + 1)]
        arms.append(np.concatenate([*map(glide, stops, stops[1:], lengths)]))
    return Act(arms)


def work(rng: Rng) -> Act:
    """Typing, stirring, wiping or chopping, at the height of a table."""
    middle = pose(rng, (-0.04, 0.31, 0.32), 0.035, grasp=_any_hand(rng))
    strokes = to_and_fro(rng, rng.uniform(0.8, 3), rng.uniform(2, 5))
    path = np.tile(middle, (len(strokes), 1))
    path[:, WRIST] += (strokes[:, None] - 0.5) * rng.normal(0, (0.12, 0.05, 0.08))
    return Act(one_or_both(rng, path, 0.3))


def clap(rng: Rng) -> Act:
    together = pose(rng, (-0.14, 0.16, 0.28), 0.03, grasp=hand(rng, OPEN, palm=INWARD))
    apart = to_and_fro(rng, rng.uniform(1.5, 3.5), int(rng.integers(2, 7)))
    path = np.tile(together, (len(apart), 1))
    path[:, WRIST] += apart[:, None] * rng.uniform(0.04, 0.18) * OUTWARD
    return Act([path, path])


def shrug(rng: Rng) -> Act:
    upper = toward(rng.uniform(-80, -45), rng.uniform(0, 40))
    fore = toward(rng.uniform(-30, 50), rng.uniform(0, 55))
    arm = from_bones(upper, fore, hand(rng, OPEN, palm=(0, -1, 0.2)))
    return held(rng, arm, arm + rng.normal(0, 0.02, arm.shape), shortest=0.2)


def stretch(rng: Rng) -> Act:
    """Both arms out or up."""
    lift, turn = rng.uniform(-25, 85), rng.uniform(-10, 30)
    bent = rng.uniform(0, 25) if rng.random() < 0.6 else rng.uniform(25, 120)
    arm = from_bones(toward(lift, turn), toward(lift + bent, turn), _any_hand(rng))
    return held(rng, arm, arm + rng.normal(0, 0.015, arm.shape), shortest=0.2)


def exercise(rng: Rng) -> Act:
    """Lifting weights or flapping the arms, again and again, from the thighs."""
    effort = to_and_fro(rng, rng.uniform(0.35, 1.1), int(rng.integers(2, 4)))
    grasp = hand(rng, (FIST, RELAXED)[rng.integers(2)])
    if rng.random() < 0.4:
        curl = toward(-80 + 140 * effort, rng.uniform(70, 100))
        return Act(one_or_both(rng, from_bones(DOWN + 0.1 * OUTWARD, curl, hand(rng, FIST)), 0.7))
    arm = toward(-80 + rng.uniform(75, 160) * effort, float(rng.choice([0, 10, 80])))
    return Act([from_bones(arm, arm + 0.15 * UP, grasp)] * 2)


def show_other_shape(rng: Rng) -> Act:
    """A fist, a V, an OK and the like, shown where a stop or a thumb would be."""
    shape = ("fist", "one", "victory", "ok", "rock", "call")[rng.integers(6)]
    grasp = hand(rng, FINGERS_OF[shape], palm=FORWARD, axis=UP)
    wrist = rng.uniform((-0.12, -0.08, 0.2), (0.15, 0.2, 0.42))
    return held(rng, pose(rng, wrist, 0.01, grasp=grasp))


def wag_finger(rng: Rng) -> Act:
    """A forefinger that says no, which is neither a wave nor a beckon."""
    grasp = hand(rng, FOREFINGER, palm=(rng.uniform(-1, 0), 0, 1), axis=UP)
    sway = 2 * to_and_fro(rng, rng.uniform(1.2, 3), rng.uniform(2, 5))[:, None] - 1
    wrist = rng.uniform((-0.12, -0.02, 0.22), (0.1, 0.2, 0.42))
    path = np.tile(pose(rng, wrist, 0.01, grasp=grasp), (len(sway), 1))
    path[:, WRIST] += sway * rng.uniform(0, 0.05) * OUTWARD
    path[:, AXIS] += sway * rng.uniform(0.15, 0.5) * OUTWARD
    return Act([path])


def look_at_hand(rng: Rng) -> Act:
    """A hand that is where a beckoning one would be, but keeps still."""
    grasp = hand(rng, (OPEN, RELAXED, GRIP)[rng.integers(3)], BACK, UP + rng.random() * INWARD)
    wrist = rng.uniform((-0.12, 0.0, 0.22), (0.08, 0.2, 0.42))
    return held(rng, pose(rng, wrist, 0.01, grasp=grasp))


def shoo(rng: Rng) -> Act:
    """A hand that pats the air or flicks something away, with its palm down: not a beckon."""
    grasp = hand(rng, OPEN, palm=(0, 1, -0.2), axis=FORWARD + 0.3 * INWARD)
    flicks = to_and_fro(rng, rng.uniform(1, 2.5), rng.uniform(2, 4))[:, None]
    path = np.tile(pose(rng, (-0.04, 0.2, 0.33), 0.04, grasp=grasp), (len(flicks), 1))
    path[:, WRIST] += flicks * rng.uniform(0.03, 0.14) * UP
    path[:, AXIS] += (1 - flicks) * rng.uniform(0, 1.5) * DOWN
    return Act(one_or_both(rng, path, 0.25))


OTHER_MOTIONS: list[Callable[[Rng], Act]] = [
    *[touch_head] * 3,
    *[hold_something, reach, talk, show_other_shape, stretch] * 2,
    eat, fold_arms, work, clap, shrug, exercise, shoo, wag_finger, look_at_hand,
]  # fmt: skip
