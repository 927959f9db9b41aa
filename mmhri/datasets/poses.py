"""Photographs of people with our ten joints.

A sample lists everybody in its picture, its subject first: ``keypoints`` (N, 10, 2) in pixels,
``keypoints_visible`` (N, 10) as COCO's flags, ``bbox`` (N, 4) and ``prominence`` (N).
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from mmhri.datasets.base import SplitDataset
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, existing, pictures_in, read_json
from mmhri.runtime.people import joints

SUBJECTS = ("people", "images", "interactors")
FEWEST_JOINTS = 4
SMALLEST_BODY = 48  # pixels across the labelled joints


def describe_people(keypoints: np.ndarray, boxes: np.ndarray) -> dict:
    """Make a sample's fields from (N, 10, 3) keypoints and (N, 4) corner boxes."""
    return dict(
        keypoints=keypoints[..., :2].astype(np.float32),
        keypoints_visible=keypoints[..., 2].astype(np.float32),
        bbox=boxes.astype(np.float32),
        prominence=np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(1).clip(1)),
    )


def convert_joints(keypoints: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    """Map (N, K, 3) keypoints to (N, 10, 3). A joint is labelled only if all of its parts are."""
    flags = np.where(mapping > 0, keypoints[:, None, :, 2], np.inf).min(-1)
    return np.concatenate([mapping @ keypoints[..., :2], flags[..., None]], -1)


def is_trainable(keypoints: np.ndarray) -> bool:
    labelled = keypoints[keypoints[:, 2] > 0, :2]
    return len(labelled) >= FEWEST_JOINTS and np.ptp(labelled, axis=0).max() >= SMALLEST_BODY


def has_clear_interactor(keypoints: np.ndarray, boxes: np.ndarray, height: int) -> bool:
    """The interactor-PCK protocol's choice of pictures. People come largest first."""
    if not len(boxes):
        return False
    sizes = boxes[:, 2:] - boxes[:, :2]
    dominant = (sizes[0].prod() >= 2 * sizes[1:].prod(1)).all() and sizes[0, 1] >= height / 3
    return bool(dominant and keypoints[0, [joints.HEAD, *joints.SHOULDERS], 2].all())


class PoseDataset(SplitDataset):
    METAINFO = dict(keypoint_names=list(joints.NAMES), flip_indices=joints.MIRROR)


@DATASETS.register_module()
class CocoInteractorDataset(PoseDataset):
    """COCO-format keypoints, in any layout whose names include ours.

    An image may name an aligned 16-bit depth picture, in millimetres, as ``depth_file_name``.

    Args:
        subjects: ``people`` gives a sample for each person, ``images`` one for each picture, and
            ``interactors`` one for each picture in which one person clearly dominates.
    """

    def __init__(self, subjects: str = "people", **kwargs: Any) -> None:
        if subjects not in SUBJECTS:
            raise InputError(f"expected subjects among {', '.join(SUBJECTS)}, got {subjects!r}")
        self.subjects = subjects
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        coco = read_json(self.ann_file)
        with blamed_on(self.ann_file, "a COCO keypoints file"):
            names = [c["keypoints"] for c in coco["categories"] if "keypoints" in c]
            if not names:
                raise InputError("no category lists keypoints")
            mapping = joints.joint_mapping(names[0])
            people = defaultdict(list)
            for person in coco["annotations"]:
                if "keypoints" in person and not person.get("iscrowd"):
                    people[person["image_id"]].append(person)
            return [s for i in coco["images"] for s in self._samples(i, people[i["id"]], mapping)]

    def _samples(self, image: dict, people: list[dict], mapping: np.ndarray) -> list[dict]:
        people = sorted(people, key=lambda person: -person["bbox"][2] * person["bbox"][3])
        raw = np.array([person["keypoints"] for person in people], np.float32)
        keypoints = convert_joints(raw.reshape(len(people), mapping.shape[1], 3), mapping)
        boxes = np.array([person["bbox"] for person in people], np.float32).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        folder = Path(self.data_prefix["img_path"])
        shared = dict(
            img_path=str(folder / image["file_name"]), group=image.get("video", image["id"])
        )
        if "depth_file_name" in image:
            shared["depth_path"] = str(folder / image["depth_file_name"])
        if self.subjects != "people":
            clear = has_clear_interactor(keypoints, boxes, image["height"])
            wanted = clear or self.subjects == "images"
            return [dict(shared, **describe_people(keypoints, boxes))] if wanted else []
        return [
            dict(
                shared,
                segmentation=person.get("segmentation"),
                **describe_people(np.roll(keypoints, -i, 0), np.roll(boxes, -i, 0)),
            )
            for i, person in enumerate(people)
            if is_trainable(keypoints[i])
        ]


@DATASETS.register_module()
class LSPDataset(PoseDataset):
    """LSP-extended: ``joints.mat``, and one picture for each person in name order."""

    LAYOUT = (
        "right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle",
        "right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow",
        "left_wrist", "throat", "head",
    )  # fmt: skip

    def load_data_list(self) -> list[dict]:
        pictures = pictures_in(self.data_prefix["img_path"])
        with blamed_on(self.ann_file, "LSP's joints.mat"):
            people = loadmat(existing(self.ann_file))["joints"].transpose(2, 0, 1)
            if len(people) != len(pictures):
                raise InputError(f"labels {len(people)} people for {len(pictures)} pictures")
        mapping = joints.joint_mapping(self.LAYOUT)
        mapping[joints.HEAD, -2:] = (0.58, 0.42)  # the nose lies between the throat and the crown
        samples = []
        for path, person, ours in zip(
            pictures, people, convert_joints(people, mapping), strict=True
        ):
            if is_trainable(ours):
                labelled = person[person[:, 2] > 0, :2]
                box = np.concatenate([labelled.min(0), labelled.max(0)])
                fields = describe_people(ours[None], box[None])
                samples.append(dict(img_path=str(path), group=path.name, **fields))
        return samples


@DATASETS.register_module()
class NobodyDataset(PoseDataset):
    """A folder, ``data_root``, of pictures with no person in them."""

    def load_data_list(self) -> list[dict]:
        nobody = describe_people(np.zeros((0, 10, 3)), np.zeros((0, 4)))
        return [dict(img_path=str(p), group=p.name, **nobody) for p in pictures_in(self.data_root)]
