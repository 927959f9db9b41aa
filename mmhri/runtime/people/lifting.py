"""From pixels to metres, by the depth image and the intrinsics."""

from __future__ import annotations

import cv2
import numpy as np

from mmhri.runtime.frames import Intrinsics
from mmhri.runtime.people import joints

FLESH = 0.03  # metres from the visible surface to the joint
TORSO_THICKNESS = 0.3  # how far head, shoulders and hips can lie from the torso's middle
BONE_REACH = 0.4  # how much nearer or farther a joint can be than the one it hangs from
FARTHEST = 30.0  # metres; a reading beyond this is a saturated sensor
PATCH = 0.07  # the radius of a joint's patch, in body sizes


def _torso_weights() -> np.ndarray:
    """Give (25, 10) weights of joints that spread points over the chest and belly."""
    steps = np.linspace(0.15, 0.85, 5)
    across, down = (axis.reshape(25, 1) for axis in np.meshgrid(steps, steps))
    sides = np.hstack([across, 1 - across])  # (points, left and right)
    toward_hips = 0.8 * down  # the hips are often out of view, or behind a table
    weights = np.zeros((25, 10))
    weights[:, joints.SHOULDERS] = sides * (1 - toward_hips)
    weights[:, joints.HIPS] = sides * toward_hips
    return weights


TORSO_WEIGHTS = _torso_weights()
PATCH_OFFSETS = np.stack(np.meshgrid(*[np.linspace(-1, 1, 5)] * 2), -1).reshape(25, 2)


def _sampled(depth: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Give the depths at (rows, N, 2) pixels, and 0 outside the picture."""
    return cv2.remap(depth, points.astype(np.float32), None, cv2.INTER_NEAREST)  # type: ignore


def _valid(samples: np.ndarray) -> list[list[float]]:
    """Give the measurements in each row, from near to far."""
    return [[z for z in row if 0 < z < FARTHEST] for row in np.sort(samples).tolist()]


def torso_samples(xy: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Give what the depth image holds at 25 points on a (10, 2) pose's torso."""
    return _sampled(depth, (TORSO_WEIGHTS @ xy)[None])[0]


def torso_depth(xy: np.ndarray, depth: np.ndarray) -> float | None:
    """Give the distance of a (10, 2) pose's torso, or None if the camera measured too little."""
    [measured] = _valid(torso_samples(xy, depth)[None])
    # Arms can hide much of the chest, so lean toward the far side of the median.
    return measured[len(measured) * 3 // 5] if len(measured) >= 3 else None


def lift(xy: np.ndarray, depth: np.ndarray, intrinsics: Intrinsics, torso: float) -> np.ndarray:
    """Give (10, 3) metres for (10, 2) pixels, given the torso's distance.

    Each joint takes its depth from the measurements near it that a body allows, which leaves out
    holes and the wall behind. With none left, it takes the depth of the joint that it hangs from.
    """
    offsets = PATCH * joints.body_size(xy) * PATCH_OFFSETS
    patches = _valid(_sampled(depth, xy[:, None] + offsets))  # xy is (joints, 1, 2)
    z = [torso] * len(xy)

    def estimate(joint: int, anchor: float, nearer: float, farther: float, quantile: float) -> None:
        """Take a quantile of the depths from ``anchor - nearer`` to ``anchor + farther``."""
        allowed = [value for value in patches[joint] if -nearer < value - anchor < farther]
        z[joint] = allowed[int(len(allowed) * quantile)] if len(allowed) >= 2 else anchor

    estimate(joints.HEAD, torso, nearer=BONE_REACH, farther=TORSO_THICKNESS, quantile=0.4)
    for joint in joints.SHOULDERS + joints.HIPS:  # anything much nearer is a hand in front
        estimate(joint, torso, nearer=TORSO_THICKNESS / 2, farther=TORSO_THICKNESS, quantile=0.5)
    # Arms reach farther toward the camera than away from it, where the wall is.
    for shoulder, elbow, wrist in zip(joints.SHOULDERS, joints.ELBOWS, joints.WRISTS):
        estimate(elbow, z[shoulder], nearer=BONE_REACH, farther=0.7 * BONE_REACH, quantile=0.5)
        # An elbow's depth may be a guess, so the shoulder bounds how near the wrist comes. A
        # wrist is thin, so most of its patch is what lies behind it.
        nearer = z[elbow] - z[shoulder] + 2 * BONE_REACH
        estimate(wrist, z[elbow], nearer=nearer, farther=0.5 * BONE_REACH, quantile=0.2)
    xyz = intrinsics.back_project(xy, np.array(z) + FLESH)
    xyz[joints.NECK] = (xyz[joints.LEFT_SHOULDER] + xyz[joints.RIGHT_SHOULDER]) / 2
    return xyz
