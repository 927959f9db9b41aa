"""The ten joints. Left is the person's own; head is the nose; neck is between the shoulders."""

from __future__ import annotations

from typing import Sequence

import numpy as np

NAMES = (
    "head", "neck", "left_shoulder", "right_shoulder", "left_elbow",
    "right_elbow", "left_wrist", "right_wrist", "left_hip", "right_hip",
)  # fmt: skip
HEAD, NECK, LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_ELBOW = range(5)
RIGHT_ELBOW, LEFT_WRIST, RIGHT_WRIST, LEFT_HIP, RIGHT_HIP = range(5, 10)
SHOULDERS, ELBOWS, WRISTS, HIPS = [2, 3], [4, 5], [6, 7], [8, 9]
TORSO = [HEAD, NECK, *SHOULDERS, *HIPS]
MIRROR = [0, 1, 3, 2, 5, 4, 7, 6, 9, 8]
BONES = ((0, 1), (1, 2), (1, 3), (2, 4), (3, 5), (4, 6), (5, 7), (2, 8), (3, 9), (8, 9))
SEEN = 0.3  # a joint with a lower score is a guess
FRONTAL_WIDTH = 0.3  # body sizes across the shoulders, from which a torso counts as frontal
MOST_LEAN = 0.84  # the tangent of 40 degrees


def joint_mapping(names: Sequence[str]) -> np.ndarray:
    """Give the (10, len(names)) matrix that turns another layout's joints into ours."""
    columns = {name.strip().lower().replace(" ", "_"): i for i, name in enumerate(names)}
    sources = {"head": ["nose" if "nose" in columns else "head"], "neck": list(NAMES[2:4])}
    mapping = np.zeros((len(NAMES), len(names)), np.float32)
    for row, joint in enumerate(NAMES):
        parts = sources.get(joint, [joint])
        for part in parts:
            if part not in columns:
                raise ValueError(f"no keypoint is named {part!r} among {', '.join(names)}")
            mapping[row, columns[part]] = 1 / len(parts)
    return mapping


def body_size(xy: np.ndarray) -> float:
    """Estimate the neck-to-hip length of a (10, 2) pose.

    Turning hides the shoulders' width and bowing hides the spine, so the largest estimate counts.
    """
    points = xy[:, 0] + 1j * xy[:, 1]
    spine = abs(points[NECK] - (points[LEFT_HIP] + points[RIGHT_HIP]) / 2)
    across = abs(points[LEFT_SHOULDER] - points[RIGHT_SHOULDER])
    return float(max(spine, 1.3 * across, 1.8 * abs(points[HEAD] - points[NECK]), 1.0))


def frontality(xy: np.ndarray) -> float:
    """Say how far a (10, 2) pose's torso turns to the camera: 0 from the side or behind, to 1."""
    width = (xy[LEFT_SHOULDER, 0] - xy[RIGHT_SHOULDER, 0]) / body_size(xy)
    return float(min(max(width / FRONTAL_WIDTH, 0), 1))


def is_upright(xy: np.ndarray) -> bool:
    """Say whether a (10, 2) pose stands or sits, going by its spine and its head."""
    across, down = (xy[LEFT_HIP] + xy[RIGHT_HIP]) / 2 - xy[NECK]
    # A spine that points at the camera, as in a press-up, looks short.
    is_long = down > 0.5 * body_size(xy)
    head_is_up = xy[HEAD, 1] < xy[NECK, 1]
    return bool(is_long and head_is_up and abs(across) < MOST_LEAN * down)
