"""Folders of patches around hands, on which the hand stage is trained.

``hands.json`` lists a record for each picture in the folder. Lengths in a record are shares of the
longer side of the hand's box, and the box is in the middle of the picture.

- ``file``, and ``group``: the photograph or clip that it was cut from.
- ``kind``: ``crop`` is the box alone; ``hand`` has its surroundings; ``wrist`` is where an arm
  leads, though no hand was found there; ``background`` has no hand.
- ``label``: the source's class, if it has one. ``frame``: its number, if the source is a clip.
- ``pixels``: the box's longer side in the source. ``extent``: its width and height.
- ``landmarks``: MediaPipe's 21 points, as x, y and z from the box's centre, if it found them.
- ``right``: MediaPipe's probability of a right hand. ``side``: the arm's, if there is one.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import atomic
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands import HAND_LENGTH, SIDES, Arm, cut_crop

LABELS_FILE = "hands.json"
PATCH_WIDENING = 3.2  # a patch's side, in boxes
PATCH_SIZE = 160  # pixels; a patch that was smaller in its source is stored as it was
FLESH = 0.07  # margin around the landmarks, as a share of their span, that gives HaGRID's boxes
CROP_QUALITY, PATCH_QUALITY = 92, 78  # WebP's; in a crop every pixel counts


class Landmarks(NamedTuple):
    """(21, 3) points in the picture's pixels, and the probabilities of a hand and a right one."""

    points: np.ndarray
    presence: float
    right: float

    def box(self) -> np.ndarray:
        low, high = self.points[:, :2].min(0), self.points[:, :2].max(0)
        margin = FLESH * (high - low).max()
        return np.concatenate([low - margin, high + margin])


def box_at(centre: tuple | np.ndarray, length: float) -> np.ndarray:
    return np.concatenate([np.subtract(centre, length / 2), np.add(centre, length / 2)])


def is_in_view(point: tuple | np.ndarray, color: np.ndarray) -> bool:
    return 0 < point[0] < color.shape[1] and 0 < point[1] < color.shape[0]


def hand_centres(keypoints: np.ndarray) -> list[tuple]:
    return [Arm.of(keypoints, side).search_square()[:2] for side in SIDES]


class PatchWriter:
    """Fills a new folder. The pictures are written at once, and their records by ``save``."""

    def __init__(self, out: Path) -> None:
        if (out / LABELS_FILE).exists():
            raise InputError(f"{out}: already holds labels; name another folder")
        out.mkdir(parents=True, exist_ok=True)
        self.out = out
        self.records: list[dict] = []
        self.rng = np.random.default_rng(0)

    def add(
        self, color: np.ndarray, box: np.ndarray, found: Landmarks | None, **record: object
    ) -> None:
        """Keep the patch around a box."""
        x, y, length = Square.around_box(box, 1.0)
        side = PATCH_WIDENING * length
        if record["kind"] == "crop":
            scale = min(PATCH_SIZE / side, 1.0)
            patch = cv2.resize(color, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        else:
            patch = cut_crop(color, Square(x, y, side), min(round(side), PATCH_SIZE))
        name = f"{len(self.records):06d}.webp"
        quality = CROP_QUALITY if record["kind"] == "crop" else PATCH_QUALITY
        encoded = cv2.imencode(".webp", patch, [cv2.IMWRITE_WEBP_QUALITY, quality])[1]
        (self.out / name).write_bytes(encoded.tobytes())
        extent = (box[2:] - box[:2]) / length
        record.update(file=name, pixels=round(length), extent=extent.round(3).tolist())
        if found is not None:
            points = (found.points - (x, y, 0)) / length
            record.update(landmarks=points.round(3).tolist(), right=round(found.right, 2))
        self.records.append(record)

    def add_background(
        self, color: np.ndarray, keypoints: np.ndarray, hands: list, group: str
    ) -> None:
        """Keep a patch of the face, the body or the room that holds none of some hand centres."""
        body = joints.body_size(keypoints[:, :2])
        length = HAND_LENGTH * body * self.rng.uniform(0.6, 1.1)
        for joint in self.rng.permutation([joints.HEAD, *joints.TORSO, *joints.ELBOWS]):
            centre = keypoints[joint, :2] + self.rng.normal(0, 0.2 * body, 2)
            clear = all(np.abs(centre - h).max() > PATCH_WIDENING / 2 * length for h in hands)
            if clear and is_in_view(centre, color) and keypoints[joint, 2] > 0:
                self.add(color, box_at(centre, length), None, kind="background", group=group)
                return

    def save(self) -> None:
        with atomic(self.out / LABELS_FILE) as scratch:
            scratch.write_text(json.dumps(self.records, separators=(",", ":")))
