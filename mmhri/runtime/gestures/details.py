"""What an event says beside its label: which hand, since when, and toward where."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from mmhri.runtime.gestures import hand_features
from mmhri.runtime.people.joints import ELBOWS, HIPS, NECK, SHOULDERS, WRISTS

SIDES = ("left", "right")
BOTH = 0.6  # an arm takes part if it is at least this share as active as the other
STILL_FOR = 0.25  # seconds
STILL_WITHIN = 0.06  # body sizes, about 3 cm
ELSEWHERE = 0.3  # body sizes from where the wrist is when the gesture fires
STRAIGHT = 0.9  # shoulder to wrist, as a share of the two bones' length: an elbow of 130 degrees
FINGER_IN_PLANE = 0.6  # a shorter axis is foreshortened, and its direction says little
FINGER_DISAGREES = 0.7  # the cosine of 45 degrees


class Sighting(NamedTuple):
    """One frame of a person's recent past."""

    time: float
    skeleton: np.ndarray


def _wrist_paths(past: Sequence[Sighting]) -> np.ndarray:
    """Give (frame, arm, xyz) wrists about their shoulders in body sizes, NaN where missing."""
    skeletons = np.array([sighting.skeleton for sighting in past])
    xyz = np.where(skeletons[..., 3:] > 0, skeletons[..., :3], np.nan)
    across = np.linalg.norm(xyz[:, SHOULDERS[0]] - xyz[:, SHOULDERS[1]], axis=-1)
    spine = np.linalg.norm(xyz[:, HIPS].mean(1) - xyz[:, NECK], axis=-1)
    size = max(float(np.median(np.fmax(spine, 1.3 * across))), 1e-6)
    return (xyz[:, WRISTS] - xyz[:, SHOULDERS]) / size


def arm_activity(past: Sequence[Sighting]) -> list[float]:
    """Say how far each wrist is above a hanging one, for a network that does not name the arm."""
    heights = 1 - _wrist_paths(past)[-1, :, 1]
    return np.nan_to_num(heights).clip(0).tolist()


def hand_of(label: str, activity: Sequence[float]) -> str:
    """Give ``left``, ``right`` or ``both``, from the label or else from each arm's activity."""
    if label in ("pause", "cross_hands"):
        return "both"
    kind, _, side = label.rpartition("_")
    if kind in ("raise", "swing", "push", "circle") and side in SIDES:
        return side
    if min(activity) >= BOTH * max(activity) and label != "point":
        return "both"
    return SIDES[int(np.argmax(activity))]


def motion_start(past: Sequence[Sighting], hand: str) -> float:
    """Give the last time at which the wrist rested somewhere else, or else the earliest time."""
    times = np.array([sighting.time for sighting in past])
    paths = _wrist_paths(past)[..., :2]  # depth is too noisy to tell rest by
    # A hand that goes to and fro comes back to where it was, so look halfway too.
    earlier = np.searchsorted(times, [times - STILL_FOR, times - STILL_FOR / 2])
    still = np.linalg.norm(paths - paths[earlier], axis=-1).max(0) < STILL_WITHIN  # (frame, arm)
    elsewhere = np.linalg.norm(paths - paths[-1], axis=-1) > ELSEWHERE
    arms = [0, 1] if hand == "both" else [SIDES.index(hand)]
    rested = np.flatnonzero((still & elsewhere)[:, arms].all(1))
    return float(times[rested[-1] if len(rested) else 0])


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


def pointing_ray(
    past: Sequence[Sighting], hands: np.ndarray, hand: str
) -> tuple[list[float] | None, list[float] | None]:
    """Give a unit direction, and its origin at the wrist, which is None without depth.

    A straight arm points from the shoulder, whose distance from the wrist makes errors matter
    least. A bent one points along the forearm, unless the forefinger plainly points elsewhere.
    """
    arm = SIDES.index(hand)
    joints = [SHOULDERS[arm], ELBOWS[arm], WRISTS[arm]]
    arms = (sighting.skeleton[joints] for sighting in reversed(past))
    newest = next((each for each in arms if each[-1, 3] > 0), None)
    if newest is None:
        return None, None
    shoulder, elbow, wrist = newest[:, :3].astype(float)
    bones = np.linalg.norm(elbow - shoulder) + np.linalg.norm(wrist - elbow)
    has_elbow = newest[1, 3] > 0
    if not has_elbow or np.linalg.norm(wrist - shoulder) > STRAIGHT * bones:
        direction = _unit(wrist - shoulder)
    else:
        direction = _unit(wrist - elbow)
        finger = hands[arm, hand_features.FOREFINGER].astype(float)
        agreement = _unit(finger) @ _unit(direction[:2])
        if np.linalg.norm(finger) > FINGER_IN_PLANE and agreement < FINGER_DISAGREES:
            direction = np.append(_unit(finger), 0)
    return direction.tolist(), wrist.tolist() if wrist[2] else None
