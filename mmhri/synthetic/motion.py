"""Whole performances: a body that rests, gestures and fidgets, as ten joints over time.

The frame is a camera's that the person faces: x right, y down, z away, in metres.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import cv2
import numpy as np

from mmhri.runtime.people.joints import ELBOWS, HIPS, NECK, SHOULDERS, WRISTS
from mmhri.synthetic import arm_paths
from mmhri.synthetic.arm_paths import FOREARM, RATE, UPPER_ARM, Rng, frames, glide

HIP_HEIGHT = 0.93
OVERHEAD = -0.36  # a wrist's height about the shoulder


class Span(NamedTuple):
    """A gesture in seconds. It can be named from ``evident`` until ``released``."""

    label: str
    start: float
    end: float
    evident: float
    released: float


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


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


def attach_arms(body: np.ndarray, arms: np.ndarray, size: float = 1.0) -> np.ndarray:
    """Place elbows and wrists on a (T, 10, 3) torso, from (T, 2, 6) left and right arm poses."""
    left = unit(body[:, SHOULDERS[0]] - body[:, SHOULDERS[1]])
    forward = unit(np.cross(body[:, HIPS].mean(1) - body[:, NECK], left))
    down = np.cross(left, forward)
    axes = np.stack([np.stack([sign * left, down, forward], 1) for sign in (1, -1)], 1)
    line = unit(arms[..., :3])
    span = np.linalg.norm(arms[..., :3], axis=-1, keepdims=True)
    span = span.clip(0.1, 0.995 * (UPPER_ARM + FOREARM))
    along = (UPPER_ARM**2 - FOREARM**2 + span**2) / (2 * span)
    aside = unit(arms[..., 3:] - line * (arms[..., 3:] * line).sum(-1, keepdims=True))
    elbow = along * line + np.sqrt(UPPER_ARM**2 - along**2) * aside
    joints = body.copy()
    for slots, offset in ((ELBOWS, elbow), (WRISTS, span * line)):
        joints[:, slots] = body[:, SHOULDERS] + size * np.einsum("tai,taij->taj", offset, axes)
    return joints


def arm_script(
    rng: Rng, labels: Sequence[str | None], gap: tuple[float, float] = (0.1, 1.5)
) -> tuple[np.ndarray, list[Span]]:
    """Give (T, 2, 6) arm poses that perform ``labels`` in turn; None is some other motion."""
    resting = np.stack([arm_paths.rest(rng)] * 2)
    if rng.random() < 0.25:
        resting[1] = arm_paths.rest(rng)
    pieces, spans = [np.tile(resting, (frames(rng, *gap), 1, 1))], []
    for label in labels:
        other = arm_paths.OTHER_MOTIONS[rng.integers(len(arm_paths.OTHER_MOTIONS))]
        maker, side = (other, None) if label is None else arm_paths.GESTURES[label]
        side = int(rng.integers(2)) if side is None else side
        act = maker(rng)
        rise, length, fall = frames(rng, 0.35, 0.95), len(act.arms[0]), frames(rng, 0.4, 1.0)
        piece = np.tile(resting, (rise + length + fall + frames(rng, *gap), 1, 1))
        for arm, path in zip((side, 1 - side), act.arms):
            lead_in, lead_out = (
                glide(resting[arm], path[0], rise),
                glide(path[-1], resting[arm], fall),
            )
            whole = np.concatenate([lead_in, path, lead_out])
            # A hand goes round the shoulder, in front of it or beside it, never through it.
            crowding = np.exp(-((whole[:, :3] / 0.25) ** 2).sum(1))
            crowding[:rise] *= np.sin(np.linspace(0, np.pi, rise))
            crowding[rise : rise + length] = 0
            crowding[-fall:] *= np.sin(np.linspace(0, np.pi, fall))
            whole[:, :3] += crowding[:, None] * rng.uniform((0, 0, 0.15), (0.25, 0, 0.5))
            piece[: len(whole), arm] = whole
        if label is not None:
            evident = rise + 1 + act.evident * length
            if not act.evident:  # a hand that goes over the head is raised before it comes to rest
                evident = min([evident, *np.flatnonzero(piece[:, side, 1] < OVERHEAD)[:1]])
            marks = np.array([0, rise + length + fall, evident, rise + length + 0.2 * fall])
            spans.append(Span(label, *((marks + sum(map(len, pieces))) / RATE).tolist()))
        pieces.append(piece)
    arms = np.concatenate(pieces)
    arms[..., :3] += 0.008 * wander(rng, len(arms), 6, 0.7).reshape(-1, 2, 3)
    return arms, spans


def perform(
    rng: Rng, labels: Sequence[str | None], gap: tuple[float, float] = (0.1, 1.5)
) -> tuple[np.ndarray, list[Span]]:
    """Give (T, 10, 3) joints of a standing person who performs ``labels``, and their spans."""
    arms, spans = arm_script(rng, labels, gap)
    return attach_arms(standing_body(rng, len(arms)), arms, rng.uniform(0.92, 1.08)), spans
