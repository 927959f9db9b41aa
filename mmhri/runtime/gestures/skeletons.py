"""The recogniser's view of a body: (..., 10, 4) joints as x, y, z and a confidence.

With z all zero, x and y are pixels. A joint with no confidence is missing.
"""

from __future__ import annotations

import numpy as np

from mmhri.runtime.people.joints import LEFT_SHOULDER, MIRROR, RIGHT_SHOULDER

SKELETON_SHAPE = (10, 4)


def cleaned(skeletons: np.ndarray) -> np.ndarray:
    """Zero the joints that are not finite or have no confidence."""
    known = np.isfinite(skeletons).all(-1, keepdims=True) & (skeletons[..., 3:] > 0)
    return np.where(known, skeletons, 0).astype(np.float32, copy=False)


def has_torso(skeletons: np.ndarray) -> np.ndarray:
    """Say which cleaned skeletons have both shoulders, which the recogniser measures from."""
    return (skeletons[..., LEFT_SHOULDER, 3] > 0) & (skeletons[..., RIGHT_SHOULDER, 3] > 0)


def mirrored_skeletons(skeletons: np.ndarray) -> np.ndarray:
    return skeletons[..., MIRROR, :] * np.array([-1, 1, 1, 1], np.float32)
