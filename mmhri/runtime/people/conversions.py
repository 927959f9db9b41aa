"""A pose in its other forms: rounded for the log, mirrored, and as the recogniser's skeleton."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from mmhri.runtime.gestures.skeletons import has_torso
from mmhri.runtime.people.joints import MIRROR
from mmhri.runtime.poses import Hand, Person, Pose

# Decimals in JSON lines.
SECONDS, METRES, SCORE, JOINT_PIXELS, BOX_PIXELS = 4, 3, 3, 2, 1


def rounded(values: Any, decimals: int) -> Any:
    """Round an array or a number. None stays None."""
    if isinstance(values, np.ndarray):
        return values.astype(np.float64).round(decimals)
    return None if values is None else round(float(values), decimals)


def rounded_pose(pose: Pose) -> Pose:
    """Give exactly what a pose line will hold, so that a replay sees the very same numbers."""
    return replace(
        pose,
        keypoints=rounded(pose.keypoints, JOINT_PIXELS),
        keypoints_3d=rounded(pose.keypoints_3d, METRES),
        box=rounded(pose.box, BOX_PIXELS),
        facing=rounded(pose.facing, SCORE),
        people=[rounded_person(person) for person in pose.people],
        hands={side: hand and _rounded_hand(hand) for side, hand in pose.hands.items()},
        challenger=pose.challenger and rounded_pose(pose.challenger),
    )


def rounded_person(person: Person) -> Person:
    return replace(
        person,
        box=rounded(person.box, BOX_PIXELS),
        facing=rounded(person.facing, SCORE),
        distance=rounded(person.distance, METRES),
    )


def _rounded_hand(hand: Hand) -> Hand:
    return replace(
        hand,
        score=rounded(hand.score, SCORE),
        box=rounded(hand.box, BOX_PIXELS),
        features=rounded(hand.features, SCORE),
    )


def mirrored_pose(pose: Pose) -> Pose:
    """Swap left and right, and turn x about in metres. Pixels stay where they are in the picture.

    This takes the pose in a mirror image to the real person's, and back again.
    """
    return replace(
        pose,
        keypoints=None if pose.keypoints is None else pose.keypoints[MIRROR],
        keypoints_3d=None if pose.keypoints_3d is None else pose.keypoints_3d[MIRROR] * (-1, 1, 1),
        hands=dict(left=pose.hands["right"], right=pose.hands["left"]),
        challenger=pose.challenger and mirrored_pose(pose.challenger),
    )


def skeleton_of(pose: Pose | None) -> np.ndarray:
    """Give a pose as a ``SkeletonFrame``'s (10, 4) keypoints."""
    skeleton = np.zeros((10, 4), np.float32)
    if pose is None:
        return skeleton
    skeleton[:, 3] = 1
    if pose.keypoints is not None:
        skeleton[:, :2] = pose.keypoints[:, :2]
        skeleton[:, 3] = pose.keypoints[:, 2] + 1e-6  # a guess, since exactly 0 means missing
    if pose.keypoints_3d is not None:
        skeleton[:, :3] = pose.keypoints_3d
    return skeleton


def pose_of(skeleton: np.ndarray) -> Pose | None:
    """Give a cleaned (10, 4) skeleton as person 1. A missing joint is put amid the others."""
    if not has_torso(skeleton):
        return None
    positions, confidences = skeleton[:, :3], skeleton[:, 3]
    known = confidences > 0
    xyz = np.where(known[:, None], positions, positions[known].mean(axis=0))
    if xyz[:, 2].any():
        return Pose(1, keypoints=None, keypoints_3d=xyz, box=None)
    keypoints = np.column_stack([xyz[:, :2], confidences])
    return Pose(1, keypoints, keypoints_3d=None, box=None)
