"""Scoring who is found in a photograph, and whether they face the camera."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence

import numpy as np

from mmhri.runtime.people.joints import LEFT_SHOULDER, NECK, RIGHT_SHOULDER, SHOULDERS
from mmhri.runtime.poses import FACING, Person

MOST_PEOPLE = 6
VISIBLE = 2  # COCO's flag


def true_facing(xy: np.ndarray, face: np.ndarray) -> bool | None:
    """Read facing from COCO's flags for the nose and eyes. Give None where they leave a doubt."""
    frontal = xy[LEFT_SHOULDER, 0] > xy[RIGHT_SHOULDER, 0]
    if frontal and (face == VISIBLE).all():
        return True
    return False if not frontal and not face.any() else None


@dataclass
class PeopleScore:
    """Pools photographs.

    Of the six largest people, those count who are a quarter of the picture high and have both
    shoulders labelled. Largest first, each takes a reported box that holds their neck.
    """

    found: list[bool] = field(default_factory=list)
    facing_right: dict[bool, list[bool]] = field(default_factory=lambda: {True: [], False: []})

    def add(self, sample: dict, height: int, reported: Sequence[Person]) -> None:
        """Take a sample of ``CocoFacingDataset``, whose people come largest first."""
        free = list(reported)
        columns = (sample[name] for name in ("keypoints", "keypoints_visible", "bbox", "face"))
        for xy, flags, box, face in list(zip(*columns))[:MOST_PEOPLE]:
            if box[3] - box[1] < height / 4 or not flags[SHOULDERS].all():
                continue
            neck = xy[NECK]
            holding = [p for p in free if (p.box[:2] <= neck).all() and (neck <= p.box[2:]).all()]
            self.found.append(bool(holding))
            if not holding:
                continue
            taken = min(holding, key=lambda p: np.hypot(*((p.box[:2] + p.box[2:]) / 2 - neck)))
            free = [person for person in free if person is not taken]
            truth = true_facing(xy, face)
            if truth is not None:
                self.facing_right[truth].append((taken.facing >= FACING) == truth)

    def table(self) -> dict[str, float]:
        """Give percentages. ``facing`` is the mean of the accuracies on fronts and on backs."""
        fronts, backs = (100 * float(np.mean(self.facing_right[side])) for side in (True, False))
        found = 100 * float(np.mean(self.found))
        return dict(found=found, facing=(fronts + backs) / 2, fronts=fronts, backs=backs)
