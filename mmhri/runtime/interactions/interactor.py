"""Tying what the detector finds to the interactor's pose: where to look, whose, and which hand."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from mmhri.runtime.frames import Frame
from mmhri.runtime.interactions.boxes import paired_iou
from mmhri.runtime.interactions.detector import Interaction
from mmhri.runtime.interactions.views import View
from mmhri.runtime.people.crops import upper_body_box
from mmhri.runtime.people.joints import ELBOWS, HEAD, HIPS, NECK, SEEN, TORSO, WRISTS, body_size

# Lengths in units of the torso, from neck to hips. They are an adult's usual proportions.
LEGS, ABOVE_NOSE = 1.7, 0.3
GRASP = 0.25  # the farthest that a hand's centre is from the box of what it holds
PAST_WRIST = 0.3  # a hand's centre, in forearms

# As views.REACH. It is a stream's only view, so it must hold a thrown ball, skis or a screen too.
SURROUNDINGS = (1.0, 0.7)

BOX_SLACK = 0.05  # of its sides: how far a joint may lie outside its person's box
TORSO_INSIDE = 0.8  # the share of the torso's joints that must lie in the box: all but one
LEAST_FIT = 0.25  # IoU between the upper part of a human's box and the pose's box
SAME_HUMAN = 0.7  # IoU

# What is done with the eyes, the feet or the whole body, however near a hand happens to be.
WITHOUT_HANDS = frozenset(
    {"jump", "kick", "lay", "look", "ride", "sit", "skateboard", "ski", "snowboard", "surf"}
)


def body_box(keypoints: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Estimate the box of a whole person from the (10, 3) upper body, within the picture."""
    xy = keypoints[:, :2]
    torso, hips = body_size(xy), xy[HIPS].mean(0)
    crown = xy[HEAD] - (0, ABOVE_NOSE * torso)
    feet_below = hips + np.array([0, LEGS * torso])
    feet_in_line = hips + LEGS * (hips - xy[NECK])  # for somebody who lies or leans
    points = np.vstack([xy, crown, feet_below, feet_in_line]).clip(0, (shape[1], shape[0]))
    return np.concatenate([points.min(0), points.max(0)])


def interactors_view(keypoints: np.ndarray, shape: Sequence[int], mirrored: bool = False) -> View:
    return View.around(body_box(keypoints, shape), shape, mirrored, SURROUNDINGS)


def interactors_own(
    interactions: Sequence[Interaction], keypoints: np.ndarray, box: np.ndarray
) -> list[Interaction]:
    """Keep the interactions of the human whose box holds a pose's torso and fits its box best."""
    if not interactions:
        return []
    humans = np.array([each.human for each in interactions])
    torso = keypoints[TORSO, :2].clip(box[:2], box[2:])  # the part in the frame
    low, high = humans[:, None, :2], humans[:, None, 2:]  # (humans, 1, xy)
    slack = BOX_SLACK * (high - low)
    inside = ((torso >= low - slack) & (torso <= high + slack)).all(2)  # (humans, joints)
    without_legs = humans.copy()
    without_legs[:, 3] = np.minimum(humans[:, 3], upper_body_box(torso)[3])
    fit = np.where(inside.mean(1) > TORSO_INSIDE, paired_iou(without_legs, box), 0)
    if fit.max() <= LEAST_FIT:
        return []
    same = paired_iou(humans, humans[fit.argmax()]) > SAME_HUMAN
    return [each for each, kept in zip(interactions, same) if kept]


def hand_on(interaction: Interaction, keypoints: np.ndarray) -> str | None:
    """Give ``left``, ``right`` or ``both`` for the hands that are seen at the object, or None."""
    if interaction.object is None or interaction.verb in WITHOUT_HANDS:
        return None
    xy = keypoints[:, :2]
    hands = xy[WRISTS] + PAST_WRIST * (xy[WRISTS] - xy[ELBOWS])  # (left and right, xy)
    nearest_in_box = hands.clip(interaction.object[:2], interaction.object[2:])
    gaps = np.linalg.norm(hands - nearest_in_box, axis=1) / body_size(xy)
    left, right = (gaps <= GRASP) & (keypoints[WRISTS, 2] >= SEEN)
    if left and right:
        return "both"
    return "left" if left else "right" if right else None


def object_position(box: np.ndarray, frame: Frame) -> np.ndarray | None:
    """Give the 3D point at a box's centre, at the depth of the nearer part of its middle."""
    if frame.depth is None or frame.intrinsics is None:
        return None
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 4
    (left, top), (right, bottom) = (centre - half).astype(int), (centre + half).astype(int) + 1
    patch = frame.depth[top:bottom, left:right]
    measured = patch[(patch > 0) & np.isfinite(patch)]
    if not len(measured):
        return None
    nearer_part = np.percentile(measured, 30)  # a box also holds what is behind the object
    return frame.intrinsics.back_project(centre, np.array(nearer_part))
