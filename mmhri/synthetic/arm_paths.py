"""Paths of the arms and hands for each default gesture."""

from __future__ import annotations

from typing import Callable

import numpy as np

from mmhri.synthetic.arm_poses import (
    AXIS,
    BACK,
    DOWN,
    FINGERS,
    FORWARD,
    INWARD,
    OUTWARD,
    PALM,
    RATE,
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
    unit,
)
from mmhri.synthetic.hand import FIST, FOREFINGER, OPEN, RELAXED, THUMB

__all__ = ["GESTURES", "RATE", "Rng"]


def _drawing_hand(rng: Rng) -> np.ndarray:
    """The hand has no part in a swing or a circle, so it may be anything."""
    return hand(rng, (OPEN, RELAXED, FOREFINGER, FIST)[rng.integers(4)], rng.normal(0, 1, 3))


def raise_hand(rng: Rng) -> Act:
    lift = rng.uniform(-10, 85)
    # Low and in front of the body, it would be a stop.
    upper = toward(lift, rng.uniform(0, 40 if lift < 20 else 70))
    fingers = (OPEN, OPEN, OPEN, RELAXED, FOREFINGER, FIST)[rng.integers(6)]
    grasp = hand(rng, fingers, palm=(rng.uniform(-1, 0), 0, 1))
    arm = from_bones(upper, rng.normal((0.03, -1, 0.15), 0.16), grasp)
    return held(rng, arm, evident=0.1, shortest=0.6)


def pause(rng: Rng) -> Act:
    height = rng.uniform(-0.06, 0.08)
    upright, flat = hand(rng, OPEN, (-1, 0, 0), UP), hand(rng, OPEN, DOWN, (-1, 0, 0))
    stem = pose(rng, (-0.15, height + 0.09, 0.26), 0.02, (0, 1, 0.1), upright)
    bar = pose(rng, (-0.06, height - 0.07, 0.27), 0.02, (1, 0.2, 0), flat)
    return held(rng, stem, bar)


def cross_hands(rng: Rng) -> Act:
    across, height = rng.uniform(-0.33, -0.23), rng.uniform(-0.1, 0.09)
    grasp = hand(rng, (OPEN, FIST)[rng.integers(2)])
    arms = (pose(rng, (across, height, z), 0.015, (0.3, 1, 0.3), grasp) for z in (0.2, 0.26))
    return held(rng, *arms)


def swing(rng: Rng) -> Act:
    height, ahead, grasp = rng.uniform(-0.08, 0.22), rng.uniform(0.22, 0.38), _drawing_hand(rng)
    outer = pose(rng, (rng.uniform(0.2, 0.45), height, ahead - 0.05), 0.03, grasp=grasp)
    inner = pose(rng, (rng.uniform(-0.4, -0.22), height, ahead), 0.03, (0.5, 1, 0.3), grasp)
    path = glide(outer, inner, frames(rng, 0.4, 1.0))
    bow = np.sin(np.linspace(0, np.pi, len(path)))[:, None]
    path[:, WRIST] += bow * (0, rng.uniform(-0.06, 0.02), rng.uniform(0.03, 0.14))
    return Act([path[:: rng.choice([-1, 1])]], 0.65 * len(path) / RATE)


def _thrust(rng: Rng, grasp: np.ndarray) -> np.ndarray:
    """From the chest to arm's length."""
    outward, height = rng.uniform(-0.1, 0.08), rng.uniform(-0.04, 0.14)
    drawn = pose(rng, (outward, height + 0.05, 0.19), 0.02, (0.4, 1, -0.3), grasp)
    stretched = pose(rng, (outward, height, 0.53), 0.015, grasp=grasp)
    return glide(drawn, stretched, frames(rng, 0.25, 0.6))


def push(rng: Rng) -> Act:
    """It comes back, which a stop does not."""
    out = _thrust(rng, hand(rng, (OPEN, OPEN, FIST)[rng.integers(3)], FORWARD, (0, -1, 0.3)))
    dwell = np.tile(out[-1], (frames(rng, 0, 0.2), 1))
    back = glide(out[-1], out[0], frames(rng, 0.3, 0.6))
    return Act([np.concatenate([out, dwell, back])], (len(out) + len(dwell) + len(back) / 3) / RATE)


def circle(rng: Rng) -> Act:
    turns = rng.uniform(1, 1.3) if rng.random() < 0.75 else rng.uniform(1.3, 2.5)
    frames_a_turn = frames(rng, 0.8, 1.9)
    t = np.linspace(0, 1, round(turns * frames_a_turn))
    angle = rng.uniform(0, 2 * np.pi) + rng.choice([-2, 2]) * np.pi * turns * t
    radius = rng.uniform(0.11, 0.26) * rng.uniform(0.85, 1.15, 2)
    path = np.tile(pose(rng, (0.02, 0.02, 0.37), 0.055, grasp=_drawing_hand(rng)), (len(t), 1))
    path[:, :2] += radius * np.column_stack([np.cos(angle), np.sin(angle)])
    return Act([path], 0.7 * frames_a_turn / RATE)


def wave(rng: Rng) -> Act:
    """From the elbow, from the wrist alone, or with the whole arm as from far away."""
    grasp = hand(rng, (0.9,) * 5, FORWARD)
    style = rng.choice(["elbow", "wrist", "shoulder"], p=[0.5, 0.3, 0.2])
    hertz = rng.uniform(0.6, 1.4) if style == "shoulder" else rng.uniform(0.9, 3.0)
    sway = rng.choice([-1, 1]) * (2 * to_and_fro(rng, hertz, rng.uniform(2, 2 + 1.5 * hertz)) - 1)
    if style == "shoulder":
        lift = rng.uniform(20, 55) + rng.uniform(20, 48) * sway
        upper = toward(lift, 10)
        fore = toward(lift + rng.uniform(5, 30) + rng.uniform(0, 20) * sway, 10)
        return Act(one_or_both(rng, from_bones(upper, fore, grasp), 0.4), 0.6 / hertz)
    degrees = rng.uniform(8, 35) if style == "elbow" else rng.uniform(1, 8)
    upper = toward(rng.uniform(-65, 50) + rng.uniform(0, 0.25) * degrees * sway, rng.uniform(5, 65))
    fore = toward(rng.uniform(70, 100) + degrees * sway, 0) + rng.uniform(0, 0.5) * FORWARD
    path = from_bones(upper, fore, grasp)
    flick = rng.uniform(0, 0.4) if style == "elbow" else rng.uniform(0.25, 0.7)
    path[:, AXIS] -= flick * sway[:, None] * OUTWARD
    return Act(one_or_both(rng, path, 0.1), 0.6 / hertz)


def stop(rng: Rng) -> Act:
    """With a straight arm or a bent one, mostly in one movement from rest."""
    grasp = hand(rng, OPEN, FORWARD, (-0.05, -1, 0.2))
    if rng.random() < 0.12:
        out = _thrust(rng, grasp)
        [stay] = held(rng, out[-1], shortest=0.8).arms
        return Act([np.concatenate([out, stay])], len(out) / RATE + 0.3)
    ahead = rng.uniform(0.42, 0.54) if rng.random() < 0.6 else rng.uniform(0.22, 0.42)
    wrist = (rng.uniform(-0.16, 0.14), rng.uniform(-0.11, 0.2), ahead)
    [path] = held(rng, pose(rng, wrist, 0.01, (0.4, 1, 0), grasp), shortest=0.6).arms
    return Act(one_or_both(rng, path, 0.15), -0.08)


def _upright_beckon(rng: Rng, fold: np.ndarray) -> np.ndarray:
    """A hand before the chest shows its back and curls, on a wrist that may hardly move."""
    grasp = hand(rng, OPEN, BACK, UP + rng.uniform(0.1, 0.9) * INWARD)
    wrist = rng.uniform((-0.12, 0.0, 0.22), (0.08, 0.2, 0.42))
    path = np.tile(pose(rng, wrist, 0.01, grasp=grasp), (len(fold), 1))
    path[:, WRIST] += fold[:, None] * rng.uniform(0, 0.09) * (UP + BACK)
    path[:, AXIS] += fold[:, None] * rng.uniform(0.1, 0.8) * (BACK + 0.6 * DOWN)
    path[:, FINGERS][:, 1:] *= 1 - rng.uniform(0.3, 0.8) * fold[:, None]
    return path


def come(rng: Rng) -> Act:
    """The forearm, the hand or the fingers fold toward the body, with the palm up."""
    hertz = rng.uniform(0.8, 2.6)
    fold = to_and_fro(rng, hertz, rng.uniform(1.5, 2 + hertz))
    if rng.random() < 0.4:
        return Act(one_or_both(rng, _upright_beckon(rng, fold), 0.25), 0.7 / hertz)
    degrees = rng.uniform(25, 75) if rng.random() < 0.7 else rng.uniform(4, 20)
    lift = rng.uniform(-10, 75 - degrees) + degrees * fold
    turn = rng.uniform(55, 125) + rng.uniform(0, 0.6) * degrees * fold
    upper = toward(rng.uniform(-75, -15), rng.uniform(40, 90))
    fingers = FOREFINGER if rng.random() < 0.12 else OPEN
    path = from_bones(upper, toward(lift, turn), hand(rng, fingers, UP + 0.7 * BACK))
    by_hand = rng.uniform(0.2, 1) if degrees > 20 else rng.uniform(0.7, 1)
    path[:, AXIS] += by_hand * fold[:, None] * (0.7 * UP + 0.8 * BACK)
    path[:, PALM] += fold[:, None] * (0.7 * DOWN + BACK)
    path[:, FINGERS][:, 1:] *= 1 - by_hand * rng.uniform(0.2, 0.9) * fold[:, None]
    return Act(one_or_both(rng, path, 0.15), 0.7 / hertz)


def point(rng: Rng) -> Act:
    """To the side with the whole arm or the forearm, across the chest, or ahead."""
    style = rng.choice(["arm", "forearm", "across", "ahead"], p=[0.5, 0.15, 0.23, 0.12])
    fingers = OPEN if style == "arm" and rng.random() < 0.3 else FOREFINGER
    grasp = hand(rng, fingers, (0, 0.7, -0.6 if style == "across" else 0.5))
    if style == "arm":
        fore = toward(rng.uniform(-32, 36), rng.uniform(-10, 50))
        upper = fore + rng.uniform(0, 0.45) * DOWN
    elif style == "forearm":
        fore = toward(rng.uniform(-10, 30), rng.uniform(0, 40))
        upper = toward(rng.uniform(-70, -35), rng.uniform(0, 50))
    elif style == "across":
        fore = toward(rng.uniform(-5, 30), rng.uniform(135, 178))
        upper = toward(rng.uniform(-60, -5), rng.uniform(65, 125))
    else:
        fore = toward(rng.uniform(-45, 20), rng.uniform(50, 130))
        upper = fore + rng.uniform(0, 0.5) * DOWN
    return held(rng, from_bones(unit(upper), fore, grasp), evident=0.05, shortest=0.6)


def thumbs_up(rng: Rng) -> Act:
    turn = rng.uniform(20, 165)
    grasp = hand(rng, THUMB, toward(0, turn + 90), toward(rng.uniform(0, 30), turn))
    outward = np.interp(turn, (20, 165), (0.3, -0.08)) + rng.uniform(-0.1, 0.1)
    wrist = (outward, rng.uniform(-0.08, 0.24), rng.uniform(0.2, 0.5))
    [path] = held(rng, pose(rng, wrist, 0.01, grasp=grasp), shortest=0.6).arms
    return Act(one_or_both(rng, path, 0.12))


def thumbs_down(rng: Rng) -> Act:
    turn = rng.uniform(90, 170)
    grasp = hand(rng, THUMB, toward(0, turn - 90), toward(rng.uniform(-20, 10), turn))
    wrist = rng.uniform((-0.12, -0.1, 0.24), (0.2, 0.2, 0.5))
    [path] = held(rng, pose(rng, wrist, 0.01, (1, 0.3, 0), grasp), shortest=0.6).arms
    return Act(one_or_both(rng, path, 0.08))


# Label to (maker, leading arm): 0 is left, 1 is right, None is either.
GESTURES: dict[str, tuple[Callable[[Rng], Act], int | None]] = {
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
    "wave": (wave, None),
    "stop": (stop, None),
    "come": (come, None),
    "point": (point, None),
    "thumbs_up": (thumbs_up, None),
    "thumbs_down": (thumbs_down, None),
}
