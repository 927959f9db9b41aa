"""Everybody in a set of pictures, as tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from mmhri.datasets.people import VISIBLE
from mmhri.datasets.picture_bank import Views
from mmhri.runtime.people import joints

MOST_PEOPLE = 16  # in one picture; the smallest are left out


def _mean_of(keypoints: np.ndarray, chosen: Sequence[int]) -> np.ndarray:
    """Give the mean of those among some joints that are labelled, or NaN."""
    labelled = [joint for joint in chosen if keypoints[joint, 2] > 0]
    return keypoints[labelled, :2].mean(0) if labelled else np.full(2, np.nan)


def labelled_size(keypoints: np.ndarray) -> float:
    """Estimate ``joints.body_size`` from the labelled ones among (10, 3) joints, or give NaN."""

    def length(first: Sequence[int], second: Sequence[int]) -> float:
        return float(np.linalg.norm(_mean_of(keypoints, first) - _mean_of(keypoints, second)))

    spine = length(joints.SHOULDERS, joints.HIPS)
    across = length([joints.LEFT_SHOULDER], [joints.RIGHT_SHOULDER])
    head = length([joints.HEAD], joints.SHOULDERS)
    estimates = [spine, 1.3 * across, 1.8 * head]
    if np.isnan(spine):  # a typical spine is 1.5 times the shoulders' width, or an upper arm
        arms = [length([s], [e]) for s, e in zip(joints.SHOULDERS, joints.ELBOWS, strict=True)]
        estimates += [1.5 * bone for bone in (across, *arms)]
    return float(np.fmax.reduce(estimates))


def facing_label(keypoints: np.ndarray, face: np.ndarray | None, size: float) -> float:
    """Give the probability that a person faces the camera, or NaN without both shoulders.

    It is 1 for a whole face on frontal shoulders and 0 for a back, and falls as the torso turns.
    Somebody who looks where they point still faces the camera.

    Args:
        face: The flags of the nose and the eyes, if the data has them.
    """
    if not keypoints[joints.SHOULDERS, 2].all():
        return np.nan
    down = _mean_of(keypoints, joints.HIPS) - keypoints[joints.NECK, :2]
    down = down / np.linalg.norm(down) if np.linalg.norm(down) > 0 else np.array([0, 1])
    across = keypoints[joints.LEFT_SHOULDER, :2] - keypoints[joints.RIGHT_SHOULDER, :2]
    width = (across[0] * down[1] - across[1] * down[0]) / size  # negative from behind
    frontal = float(np.clip(width / joints.FRONTAL_WIDTH, 0, 1))
    if face is None:
        return frontal
    if width > 0 and (face == VISIBLE).all():
        return 1.0
    return frontal * (0.9 if face.any() else 0.45)


class People(NamedTuple):
    """Each field's first axes are (pictures, people). A size of 0 marks an empty place.

    Attributes:
        xy: (..., 10, 2) joints.
        flags: (..., 10) as COCO's.
        neck: (..., 2). It is the one shoulder that is labelled, or else the nose, if need be.
        size: (...) as ``joints.body_size``.
        facing: (...) a probability, or NaN.
    """

    xy: Tensor
    flags: Tensor
    neck: Tensor
    size: Tensor
    facing: Tensor

    @classmethod
    def of(cls, samples: Sequence[dict], device: torch.device) -> Self:
        """Tabulate pose samples. Somebody with neither head nor shoulders is not a person here."""
        shapes = [(10, 2), (10,), (2,), (), ()]
        columns = [np.zeros((len(samples), MOST_PEOPLE, *shape), np.float32) for shape in shapes]
        for picture, sample in enumerate(samples):
            everybody = np.dstack([sample["keypoints"], sample["keypoints_visible"]])
            faces = sample.get("face", [None] * len(everybody))
            for place, keypoints in enumerate(everybody[:MOST_PEOPLE]):
                neck = _mean_of(keypoints, joints.SHOULDERS)
                neck = _mean_of(keypoints, [joints.HEAD]) if np.isnan(neck[0]) else neck
                size = labelled_size(keypoints)
                if np.isnan(neck[0]):
                    continue
                if not size > 1:
                    size = max(sample["prominence"][place] / 2, 1)
                facing = facing_label(keypoints, faces[place], size)
                row: tuple = keypoints[:, :2], keypoints[:, 2], neck, size, facing
                for column, value in zip(columns, row, strict=True):
                    column[picture, place] = value
        return cls(*(torch.from_numpy(column).to(device) for column in columns))

    def at(self, *index: Tensor | slice | int) -> People:
        return People(*(field[index] for field in self))

    def seen_in(self, views: Views, flip: Tensor) -> People:
        """Give the people of each view's picture, in the view's pixels."""
        people = self.at(views.picture)
        xy = torch.where(flip[:, None, None, None], people.xy[:, :, joints.MIRROR], people.xy)
        flags = torch.where(flip[:, None, None], people.flags[..., joints.MIRROR], people.flags)
        size = people.size / views.step[:, None]
        return People(views.to_view(xy), flags, views.to_view(people.neck), size, people.facing)
