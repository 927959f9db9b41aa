"""What the hand network gives, and what the gesture recogniser is told about a hand.

Every feature has a fixed meaning, so a gesture model works with any hand network.
"""

from __future__ import annotations

import numpy as np

SHAPES = ("palm", "fist", "thumbs_up", "thumbs_down", "one", "victory", "ok", "rock", "call")
FINGERS = ("thumb", "forefinger", "middle", "ring", "little")
# Vectors no longer than 1, in the camera frame: x right, y down, z away. A doubtful one is short.
DIRECTIONS = (
    "hand_x", "hand_y",  # from the wrist to the knuckles
    "forefinger_x", "forefinger_y",  # from its knuckle to its tip
    "palm_x", "palm_y", "palm_z",  # out of the palm: z is -1 when the camera sees the palm
)  # fmt: skip
# Each shape's probability, each finger's extension from 0 (curled) to 1, and the directions.
FEATURES = (*SHAPES, *(f"{finger}_extension" for finger in FINGERS), *DIRECTIONS)

_MIRROR_SIGNS = np.array([-1 if name.endswith("_x") else 1 for name in FEATURES], np.float32)


def mirror_features(features: np.ndarray) -> np.ndarray:
    """Give the (..., len(FEATURES)) features of the same hands seen in a mirror."""
    return features * _MIRROR_SIGNS
