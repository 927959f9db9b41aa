"""The hand features that follow from MediaPipe's 21 landmarks."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

# The wrist, then four points on each finger from its base to its tip, starting with the thumb.
LANDMARKS = 21
WRIST, THUMB_KNUCKLE, THUMB_TIP = 0, 2, 4
FOREFINGER_KNUCKLE, FOREFINGER_TIP = 5, 8
MIDDLE_KNUCKLE, MIDDLE_TIP, LITTLE_KNUCKLE = 9, 12, 17
# The measures below in a fist and in an open hand, about their medians on HaGRID.
FINGER_REACH = (0.5, 0.95)
THUMB_SPREAD = (0.4, 0.8)


def _ramp(values: Tensor, ends: tuple[float, float]) -> Tensor:
    return ((values - ends[0]) / (ends[1] - ends[0])).clamp(0, 1)


def _between(landmarks: Tensor, start: int, end: int) -> Tensor:
    return landmarks[:, end] - landmarks[:, start]


def direction(landmarks: Tensor, start: int, end: int) -> Tensor:
    """Give the (hands, 3) unit vectors from one landmark to another."""
    return F.normalize(_between(landmarks, start, end), dim=-1)


def distance(landmarks: Tensor, start: int, end: int) -> Tensor:
    """Give the (hands) distances between two landmarks, in lengths of the palm."""
    palm_length = _between(landmarks, WRIST, MIDDLE_KNUCKLE).norm(dim=-1).clamp(min=1e-6)
    return _between(landmarks, start, end).norm(dim=-1) / palm_length


def extensions(landmarks: Tensor) -> Tensor:
    """Take (hands, 21, 3); give (hands, 5) from 0, curled, to 1, straight.

    A finger is measured by its tip's distance from the wrist over the length of the bones between
    them, and the thumb by its tip's distance from the middle knuckle.
    """
    from_wrist = landmarks - landmarks[:, WRIST, None]
    fingers = from_wrist[:, FOREFINGER_KNUCKLE:].unflatten(1, (4, 4))  # (hand, finger, point, xyz)
    bones = torch.diff(fingers, dim=2, prepend=torch.zeros_like(fingers[:, :, :1]))
    reach = fingers[:, :, -1].norm(dim=-1) / bones.norm(dim=-1).sum(-1).clamp(min=1e-6)
    spread = distance(landmarks, MIDDLE_KNUCKLE, THUMB_TIP)
    return torch.cat([_ramp(spread, THUMB_SPREAD)[:, None], _ramp(reach, FINGER_REACH)], 1)


def palm_normals(landmarks: Tensor, chirality: Tensor) -> Tensor:
    """Give (hands, 3) unit vectors out of the palm. Chirality is 1 for right and -1 for left."""
    to_forefinger = _between(landmarks, WRIST, FOREFINGER_KNUCKLE)
    to_little = _between(landmarks, WRIST, LITTLE_KNUCKLE)
    return F.normalize(torch.linalg.cross(to_forefinger, to_little), dim=-1) * chirality[:, None]


def geometry(landmarks: Tensor, chirality: Tensor) -> Tensor:
    """Give the features that follow the shapes in the runtime's ``FEATURES``, in that order."""
    hand = direction(landmarks, WRIST, MIDDLE_KNUCKLE)
    forefinger = direction(landmarks, FOREFINGER_KNUCKLE, FOREFINGER_TIP)
    palm = palm_normals(landmarks, chirality)
    return torch.cat([extensions(landmarks), hand[:, :2], forefinger[:, :2], palm], 1)
