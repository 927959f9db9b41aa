"""Whole performances: a body that rests, gestures and fidgets, as joints and hands over time.

The frame is a camera's that the person faces: x right, y down, z away, in metres.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import cv2
import numpy as np

from mmhri.runtime.people.joints import ELBOWS, HIPS, NECK, SHOULDERS, WRISTS
from mmhri.synthetic import arm_poses, everyday
from mmhri.synthetic.arm_paths import GESTURES
from mmhri.synthetic.arm_poses import FOREARM, RATE, UPPER_ARM, WRIST, Act, Rng, frames, glide, unit

HIP_HEIGHT = 0.93
SHOULDER_ROOM = 0.25  # metres: a wrist that passes nearer than this to the shoulder is bent away
SWEPT = 0.35  # the share of motions that begin with a swing of the whole arm


class Cue(NamedTuple):
    """A performed gesture, in seconds. It can be named from ``evident`` until ``released``.

    Attributes:
        arms: Whether the left and the right arm take part.
    """

    label: str
    start: float
    end: float
    evident: float
    released: float
    arms: tuple[bool, bool]


class Performance(NamedTuple):
    """(T, 10, 3) joints, (T, 2, 11) hand poses as in ``synthetic.hand``, and what they show."""

    joints: np.ndarray
    hands: np.ndarray
    cues: list[Cue]


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> np.ndarray:
    """Give the matrix that turns about y, x and z, by radians."""
    return cv2.Rodrigues(np.array([pitch, yaw, roll], np.float64))[0]


def wander(rng: Rng, length: int, channels: int, seconds: float = 1.0) -> np.ndarray:
    """Give (length, channels) smooth noise of about unit size that changes over ``seconds``."""
    t = np.arange(length)[:, None, None] / RATE
    pace = rng.uniform(0.3, 1.5, (channels, 3)) * np.pi / seconds
    return 0.8 * np.sin(t * pace + rng.uniform(0, 2 * np.pi, (channels, 3))).sum(-1)


def standing_body(rng: Rng, length: int) -> np.ndarray:
    """Give a swaying (length, 10, 3) torso, its hips around the origin. The arms are unset."""
    spine, shoulder, hip = rng.uniform((0.46, 0.155, 0.085), (0.56, 0.2, 0.12))
    body = np.zeros((length, 10, 3))
    body[:, 0] = (0, -spine - rng.uniform(0.16, 0.22), -0.1) + 0.012 * wander(rng, length, 3, 2)
    body[:, NECK] = (0, -spine, 0)
    body[:, SHOULDERS] = [(shoulder, -spine, 0), (-shoulder, -spine, 0)]
    body[:, HIPS] = [(hip, 0, 0), (-hip, 0, 0)]
    lean = 0.018 * wander(rng, length, 3, 2.5) * (1, 0, 1)
    return body - body[..., 1:2] * lean[:, None]


def _square_to(vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Give the unit vectors nearest to these that are at right angles to a unit direction."""
    return unit(vectors - direction * (vectors * direction).sum(-1, keepdims=True))


def attach_arms(
    body: np.ndarray, arms: np.ndarray, size: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Put (T, 2, 18) left and right arm poses on a (T, 10, 3) torso; give joints and hand poses."""
    left = unit(body[:, SHOULDERS[0]] - body[:, SHOULDERS[1]])
    forward = unit(np.cross(body[:, HIPS].mean(1) - body[:, NECK], left))
    down = np.cross(left, forward)
    axes = np.stack([np.stack([outward, down, forward], 1) for outward in (left, -left)], 1)

    def to_camera(vectors: np.ndarray) -> np.ndarray:
        return np.einsum("tai,taij->taj", vectors, axes)  # time, arm, arm's axis, camera's axis

    # The elbow lies on the circle at which both bones have their length.
    line = unit(arms[..., WRIST])
    reach = np.linalg.norm(arms[..., WRIST], axis=-1, keepdims=True)
    reach = reach.clip(0.1, 0.995 * (UPPER_ARM + FOREARM))
    along = (UPPER_ARM**2 - FOREARM**2 + reach**2) / (2 * reach)
    aside = np.sqrt(UPPER_ARM**2 - along**2) * _square_to(arms[..., arm_poses.ELBOW], line)
    elbow, wrist = along * line + aside, reach * line
    joints = body.copy()
    joints[:, ELBOWS] = body[:, SHOULDERS] + size * to_camera(elbow)
    joints[:, WRISTS] = body[:, SHOULDERS] + size * to_camera(wrist)

    axis = unit(arms[..., arm_poses.FOLLOW] * unit(wrist - elbow) + arms[..., arm_poses.AXIS])
    palm = _square_to(arms[..., arm_poses.PALM], axis)
    hands = np.concatenate([to_camera(axis), to_camera(palm), arms[..., arm_poses.FINGERS]], -1)
    return joints, hands


def _travel(rng: Rng, start: np.ndarray, end: np.ndarray, length: int) -> np.ndarray:
    """Move both arms. A hand goes round the shoulder, in front or beside it, never through it."""
    path = glide(start, end, length)  # (time, arm, pose)
    crowding = np.exp(-((path[..., WRIST] / SHOULDER_ROOM) ** 2).sum(-1, keepdims=True))
    midway = np.sin(np.linspace(0, np.pi, length))[:, None, None]
    moves = np.linalg.norm((end - start)[:, WRIST], axis=-1, keepdims=True).clip(max=0.4) / 0.4
    path[..., WRIST] += crowding * midway * moves * rng.uniform((0, 0, 0.15), (0.25, 0, 0.5))
    return path


def _swept(rng: Rng, path: np.ndarray) -> np.ndarray:
    """Keep the arms of a (T, 2, 18) path extended, so that they swing about the shoulder.

    The swing is anywhere from sideways to forward, and may go a little too far before it settles.
    """
    t = np.linspace(0, 1, len(path))[:, None, None]
    start, end = path[0, :, WRIST], path[-1, :, WRIST]
    progress = glide(np.zeros((1, 1)), np.ones((1, 1)), len(path))
    progress += rng.uniform(0, 0.25) * np.sin(np.pi * t**3)
    first, last, apart = (
        np.linalg.norm(each, axis=-1, keepdims=True) for each in (start, end, end - start)
    )
    bulge = 2 * progress * (1 - progress) * apart**2 * arm_poses.toward(0, rng.uniform(0, 90))
    direction = unit(start + progress * (end - start) + bulge)
    path[..., WRIST] = (first + progress * (last - first)) * direction
    return path


def _chosen_act(rng: Rng, label: str | None) -> tuple[Act, int]:
    """Give what the arms do, and which of them leads."""
    other = everyday.OTHER_MOTIONS[rng.integers(len(everyday.OTHER_MOTIONS))]
    maker, side = (other, None) if label is None else GESTURES[label]
    return maker(rng), int(rng.integers(2)) if side is None else side


def _resting_arms(rng: Rng, busy: float) -> np.ndarray:
    resting = np.stack([everyday.rest(rng)] * 2)
    if rng.random() < 0.25:
        resting[1] = everyday.rest(rng)
    if rng.random() < busy:
        resting[rng.integers(2)] = everyday.hold_something(rng).arms[0][0]
    return resting


def arm_script(
    rng: Rng,
    labels: Sequence[str | None],
    gap: tuple[float, float] = (0.1, 1.5),
    hurried: float = 0.0,
    busy: float = 0.0,
) -> tuple[np.ndarray, list[Cue]]:
    """Give (T, 2, 18) arm poses that perform ``labels`` in turn; None is some other motion.

    Args:
        gap: The least and the most seconds of rest between them.
        hurried: The chance that the arms go from one to a different one without resting.
        busy: The chance that one hand holds something whenever it is not needed.
    """
    resting = _resting_arms(rng, busy)
    pieces, cues = [np.tile(resting, (frames(rng, *gap), 1, 1))], []
    for label, following in zip(labels, [*labels[1:], *labels[-1:]]):
        act, side = _chosen_act(rng, label)
        acting = np.tile(resting, (len(act.arms[0]), 1, 1))
        for arm, path in zip((side, 1 - side), act.arms):
            acting[:, arm] = path
        start = sum(map(len, pieces))
        reaching = _travel(rng, pieces[-1][-1], acting[0], frames(rng, 0.35, 1.1))
        pieces += [_swept(rng, reaching) if rng.random() < SWEPT else reaching, acting]
        arrival = start + len(pieces[-2])
        done = end = arrival + len(acting)
        if label == following or rng.random() >= hurried:
            pieces.append(_travel(rng, acting[-1], resting, frames(rng, 0.4, 1.0)))
            end += len(pieces[-1])
            pieces.append(np.tile(resting, (frames(rng, *gap), 1, 1)))
        if label is not None:
            ticks = (start, end, arrival + act.evident * RATE, done + 0.2 * (end - done))
            both = len(act.arms) == 2
            used = (both or side == 0, both or side == 1)
            cues.append(Cue(label, *(tick / RATE for tick in ticks), used))  # type: ignore
    arms = np.concatenate(pieces)
    arms[..., WRIST] += 0.008 * wander(rng, len(arms), 6, 0.7).reshape(-1, 2, 3)
    return arms, cues


def perform_with_hands(
    rng: Rng, labels: Sequence[str | None], gap: tuple[float, float] = (0.1, 1.5)
) -> Performance:
    """Give a standing person who performs ``labels``."""
    arms, cues = arm_script(rng, labels, gap)
    joints, hands = attach_arms(standing_body(rng, len(arms)), arms, rng.uniform(0.92, 1.08))
    return Performance(joints, hands, cues)


def perform(
    rng: Rng, labels: Sequence[str | None], gap: tuple[float, float] = (0.1, 1.5)
) -> tuple[np.ndarray, list[Cue]]:
    """Give only the joints and the cues of such a performance."""
    joints, _, cues = perform_with_hands(rng, labels, gap)
    return joints, cues


def turned_hands(hands: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Multiply the two vectors of (..., 11) hand poses by a matrix, as ``joints @ turn`` does."""
    return np.concatenate([hands[..., :3] @ turn, hands[..., 3:6] @ turn, hands[..., 6:]], -1)
