"""A hand: its bones for drawing, and the features that a perfect hand stage would give for it.

A hand pose is 11 numbers in the camera frame: the axis from the wrist to the knuckles, the normal
out of the palm, and how extended each finger is, from the thumb to the little finger.
"""

from __future__ import annotations

from typing import Iterator

import numpy as np

from mmhri.runtime.gestures import hand_features
from mmhri.runtime.people.hands_features import SHAPES

AXIS, PALM, FINGERS = slice(0, 3), slice(3, 6), slice(6, 11)
# The thumb lies along cross(axis, palm) on a right hand, and the other way on a left one.
HANDEDNESS = np.array([-1.0, 1.0])

OPEN = (1.0, 1.0, 1.0, 1.0, 1.0)
RELAXED = (0.7, 0.7, 0.65, 0.6, 0.6)
GRIP = (0.5, 0.4, 0.35, 0.3, 0.3)
FIST = (0.1, 0.0, 0.0, 0.0, 0.0)
THUMB = (1.0, 0.0, 0.0, 0.0, 0.0)
FOREFINGER = (0.15, 1.0, 0.0, 0.0, 0.0)
FINGERS_OF = dict(
    palm=OPEN,
    fist=FIST,
    thumbs_up=THUMB,
    thumbs_down=THUMB,
    one=FOREFINGER,
    victory=(0.15, 1.0, 1.0, 0.0, 0.0),
    ok=(0.45, 0.35, 1.0, 1.0, 1.0),
    rock=(0.15, 1.0, 0.0, 0.0, 1.0),
    call=(1.0, 0.0, 0.0, 0.0, 1.0),
)

# An adult's hand, in metres. For each finger: its knuckle along and across the palm, its length,
# and how far it fans toward the thumb.
KNUCKLES = (
    (0.088, 0.030, 0.080, 0.17),
    (0.092, 0.009, 0.088, 0.03),
    (0.087, -0.011, 0.082, -0.11),
    (0.078, -0.030, 0.066, -0.28),
)
PHALANGES = ((0.46, 85), (0.30, 185), (0.24, 235))  # share of the finger, and degrees in a fist
# The thumb's three joints, as (along, across, out of the palm), stuck out and tucked in.
THUMB_OUT = np.array([(0.042, 0.046, 0.008), (0.056, 0.073, 0.010), (0.063, 0.097, 0.008)])
THUMB_IN = np.array([(0.045, 0.038, 0.020), (0.072, 0.024, 0.042), (0.084, 0.000, 0.050)])
BODY = 0.5  # metres from the neck to the hips


def bones(wrist: np.ndarray, pose: np.ndarray, side: int) -> Iterator[tuple]:
    """Give each bone's two ends and their radii. ``side`` is 0 for the left hand."""
    axis, palm = pose[AXIS], pose[PALM]
    frame = np.stack([axis, HANDEDNESS[side] * np.cross(axis, palm), palm])
    thumb, *fingers = pose[FINGERS]
    joints = [(0.012, 0.014, 0.004), *(THUMB_IN + thumb * (THUMB_OUT - THUMB_IN))]
    radii = (0.019, 0.014, 0.0115, 0.01)
    for index in range(3):
        start, end = wrist + np.array(joints[index : index + 2]) @ frame
        yield start, end, radii[index : index + 2]
    for extension, (along, across, length, fan) in zip(fingers, KNUCKLES):
        start = wrist + (along, 0.92 * across, 0) @ frame
        yield wrist + (0.008, 0.4 * across, 0) @ frame, start, (0.018, 0.0135)
        for share, degrees in PHALANGES:
            bend = np.radians(degrees) * (1 - extension)
            heading = (np.cos(bend), fan * extension, np.sin(bend)) @ frame
            end = start + share * length * heading
            yield start, end, (0.0098, 0.009)
            start = end


def _above(values: np.ndarray, limit: float) -> np.ndarray:
    """A soft step from 0 to 1."""
    return 1 / (1 + np.exp(-10 * (values - limit)))


def _shape_scores(poses: np.ndarray, thumbs: np.ndarray) -> np.ndarray:
    templates = np.array([FINGERS_OF[shape] for shape in SHAPES])
    distances = np.linalg.norm(poses[..., None, FINGERS] - templates, axis=-1)  # (T, hand, shape)
    upright = _above(-poses[..., AXIS][..., 1], 0.45)
    turned_right = dict(
        palm=upright * _above(-poses[..., PALM][..., 2], 0.4),
        thumbs_up=_above(-thumbs[..., 1], 0.5),
        thumbs_down=_above(thumbs[..., 1], 0.5),
        call=np.ones_like(upright),
    )
    orientations = np.stack([turned_right.get(shape, upright) for shape in SHAPES], -1)
    return _above(-distances, -0.55) * orientations


def features(poses: np.ndarray) -> np.ndarray:
    """Turn (T, 2, 11) hand poses into the recogniser's (T, 2, columns) hands."""
    axis, palm, extensions = poses[..., AXIS], poses[..., PALM], poses[..., FINGERS]
    thumbs = HANDEDNESS[:, None] * np.cross(axis, palm)
    thumb_out, reach = extensions[..., :1], extensions[..., 1:].max(-1, keepdims=True)
    bend = np.pi * (1 - extensions[..., 1:2]) * 0.85
    length = (0.11 + 0.07 * reach) / BODY
    width = (0.09 + 0.05 * thumb_out) / BODY
    extent = np.abs(axis) * length + np.abs(thumbs) * width + np.abs(palm) * 0.05 / BODY
    hands = np.ones((*poses.shape[:2], hand_features.COLUMNS), np.float32)
    hands[..., hand_features.SHAPE] = _shape_scores(poses, thumbs)
    hands[..., hand_features.EXTENSIONS] = extensions
    hands[..., hand_features.AXIS] = axis[..., :2]
    hands[..., hand_features.FOREFINGER] = (np.cos(bend) * axis + np.sin(bend) * palm)[..., :2]
    hands[..., hand_features.PALM] = palm
    hands[..., hand_features.OFFSET] = (axis * length / 2 + 0.05 * thumbs * thumb_out)[..., :2]
    hands[..., hand_features.SIZE] = extent[..., :2].max(-1)
    return hands
