"""The recogniser's view of the hands: (..., 2, COLUMNS), the left hand and then the right.

A row has the hand stage's features, then where the hand is, and last a 1. A hand that is not seen
is all zeros.
"""

from __future__ import annotations

import numpy as np

from mmhri.runtime.people.hands_features import FEATURES, SHAPES, mirror_features
from mmhri.runtime.people.joints import WRISTS, body_size
from mmhri.runtime.poses import Hand, Pose

# The offset is from the wrist to the middle of the hand's box. It and the size are in body sizes.
NAMES = (*FEATURES, "offset_x", "offset_y", "size", "seen")
COLUMNS = len(NAMES)


def _columns(first: str, count: int) -> slice:
    return slice(NAMES.index(first), NAMES.index(first) + count)


SHAPE = _columns(SHAPES[0], len(SHAPES))
EXTENSIONS = _columns("thumb_extension", 5)
AXIS = _columns("hand_x", 2)
FOREFINGER = _columns("forefinger_x", 2)
PALM = _columns("palm_x", 3)
OFFSET = _columns("offset_x", 2)
SIZE = NAMES.index("size")
SEEN = NAMES.index("seen")

NO_HANDS = np.zeros((2, COLUMNS), np.float32)
NO_HANDS.flags.writeable = False


def _features(hand: Hand) -> np.ndarray:
    """A hand from a pose log has lost its features, and has only its shape."""
    if hand.features is not None:
        return hand.features
    return hand.score * np.array([name == hand.shape for name in FEATURES])


def hands_of(pose: Pose | None) -> np.ndarray:
    """Describe a pose's hands, as they are in the picture."""
    if pose is None or pose.keypoints is None or not any(pose.hands.values()):
        return NO_HANDS
    rows = np.zeros((2, COLUMNS), np.float32)
    body = body_size(pose.keypoints[:, :2])
    for row, side, wrist in zip(rows, ("left", "right"), WRISTS):
        hand = pose.hands[side]
        if hand is None:
            continue
        left, top, right, bottom = hand.box.tolist()
        wrist_x, wrist_y = pose.keypoints[wrist, :2].tolist()
        row[: len(FEATURES)] = _features(hand)
        row[OFFSET] = ((left + right) / 2 - wrist_x) / body, ((top + bottom) / 2 - wrist_y) / body
        row[SIZE] = max(right - left, bottom - top) / body
        row[SEEN] = 1
    return rows


def mirrored_hands(hands: np.ndarray) -> np.ndarray:
    """Swap the hands, and turn what points left to the right."""
    mirrored = hands[..., ::-1, :].copy()
    mirrored[..., : len(FEATURES)] = mirror_features(mirrored[..., : len(FEATURES)])
    mirrored[..., OFFSET.start] *= -1
    return mirrored
