"""Taking a result from the upright picture back to the image of a camera that is not upright."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from mmhri.runtime.results import Result

# What each field holds, in any of the dataclasses that make up a result.
BOXES, PIXELS = ("box", "object"), ("keypoints",)
VECTORS = ("keypoints_3d", "direction", "origin", "object_3d")


def turned_back(result: Result, degrees: int) -> Result:
    """Undo ``sources.rotation.rotated``, so that outputs are in the frame that the image names."""
    for _ in range(degrees // 90):
        result = _quarter_turn_back(result)
    return result


def _quarter_turn_back(result: Result) -> Result:
    if result.size is None:
        return result
    width, height = result.size
    # Metres are the real camera's, and a turn in its mirror image is a turn the other way.
    sign = -1 if result.mirrored else 1

    def turned(item: Any) -> Any:
        changes = {}
        for name, value in vars(item).items():
            if value is None or name not in (*BOXES, *PIXELS, *VECTORS):
                continue
            values = np.array(value, np.float64)
            if name in BOXES:
                left, top, right, bottom = values
                values = np.array([top, width - 1 - right, bottom, width - 1 - left])
            elif name in PIXELS:
                x, y, score = values.T
                values = np.column_stack([y, width - 1 - x, score])
            else:
                x, y, z = values.T
                values = np.stack([sign * y, -sign * x, z], axis=-1)
            changes[name] = values.tolist() if isinstance(value, list) else values
        return replace(item, **changes)

    pose = result.pose
    if pose is not None:
        hands = {side: hand and turned(hand) for side, hand in pose.hands.items()}
        pose = replace(turned(pose), hands=hands)
    people, events = list(map(turned, result.people)), list(map(turned, result.events))
    return replace(result, pose=pose, people=people, events=events, size=(height, width))
