"""Measure a pose bundle on photographs, video, empty scenes and depth, through the runtime.

The agreement on video is with model-labelled truth: first run
tools/dataset_converters/label_with_mediapipe.py into DATA/iri_keypoints/SPLIT.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from mmhri.datasets.kinect import from_utd
from mmhri.datasets.poses import CocoInteractorDataset, convert_joints
from mmhri.evaluation.pck import GROUPS, joint_hits, pck_table
from mmhri.runtime import Frame, Intrinsics, open_source
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import pictures_in, read_image, read_json
from mmhri.runtime.people.joints import joint_mapping
from mmhri.runtime.people.lifting import lift, torso_depth
from mmhri.runtime.people.papnet import PoseStages
from mmhri.runtime.people.tracking import Tracker

WAYS = {"as stills": True, "as 3 frames of video": False}
UTD_LENS, UTD_LEAD = Intrinsics(285.63, 285.63, 159, 120), 2

# Head and neck are not scored, so the nose stands in for both.
MEDIAPIPE = """
import json, sys, cv2, mediapipe
with mediapipe.solutions.pose.Pose(static_image_mode=True, model_complexity=1) as pose:
    for image in map(cv2.imread, sys.argv[1:]):
        found = pose.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).pose_landmarks
        ours = [found.landmark[i] for i in (0, 0, 11, 12, 13, 14, 15, 16, 23, 24)] if found else []
        print(json.dumps([(p.x * image.shape[1], p.y * image.shape[0]) for p in ours]))
"""


def found_in(stages: PoseStages, path: Path, still: bool) -> np.ndarray | None:
    color, tracker = read_image(path), Tracker(stages)
    poses = [tracker.update(Frame(color, i / 30, still=still)) for i in range(1 if still else 3)]
    return poses[-1] and poses[-1].keypoints


def poses_in(stages: PoseStages, source: Path) -> list:
    tracker = Tracker(stages)
    return [tracker.update(frame) for frame in open_source(source)]


def iri(stages: PoseStages, data: Path, split: str) -> None:
    labels = read_json(data / "iri_keypoints" / split / "keypoints.json")
    raw = np.array([person["keypoints"] for person in labels["annotations"]])
    mapping = joint_mapping(labels["categories"][0]["keypoints"])
    truths = convert_joints(raw.reshape(len(raw), -1, 3), mapping)
    teacher = {(image["video"], image["frame"]): t for image, t in zip(labels["images"], truths)}
    found, scored, switches = defaultdict(list), defaultdict(list), 0
    folder = data / "iri_gesture" / split
    for video in sorted(folder.rglob("*.mp4")):
        distance, poses = video.stem.split("_")[-2], poses_in(stages, video)
        found[distance] += [pose is not None for pose in poses]
        switches += len({pose.person for pose in poses if pose}) > 1
        for index, pose in enumerate(poses):
            truth = teacher.get((video.relative_to(folder).as_posix(), index))
            if truth is not None and (certain := truth[:, 2] == 2).sum() >= 2:
                hits = joint_hits(truth[:, :2], certain, pose and pose.keypoints[:, :2])
                scored[distance].append((hits, certain))
    for distance in sorted(found):
        agreement = pck_table(*map(np.array, zip(*scored[distance])))["PCK"]
        print(
            f"IRI {distance}: found in {100 * np.mean(found[distance]):.2f}%, PCK {agreement:.2f}"
        )
    table = pck_table(*map(np.array, zip(*(row for rows in scored.values() for row in rows))))
    print("IRI agreement:", ", ".join(f"{name} {value:.2f}" for name, value in table.items()))
    print(f"IRI clips in which the id changes: {switches}")


def empty_scenes(stages: PoseStages, data: Path, split: str) -> None:
    pictures = pictures_in(data / "coco/nobody" / split)
    for name, still in WAYS.items():
        false = sum(found_in(stages, path, still) is not None for path in pictures)
        print(f"Somebody is found in {false} of {len(pictures)} pictures of nobody, {name}")
    for name in ("single_depth_color_640x480.bag", "two_people"):
        ids = [pose and pose.person for pose in poses_in(stages, data / "realsense" / name)]
        print(f"{name}: {len(ids)} frames, ids {set(ids)}")


def lifting(data: Path, split: str) -> None:
    """Lift the Kinect's own joints from their pixels, and compare the depths."""
    errors = defaultdict(list)
    for path in sorted((data / "utd_mhad/Depth").glob("*.mat")):
        if (path.name.split("_")[1] in ("s5", "s6")) != (split == "val"):
            continue
        depths = loadmat(path)["d_depth"].transpose(2, 0, 1)[..., ::-1].astype(np.float32) / 1000
        skeleton = data / "utd_mhad/Skeleton" / path.name.replace("depth", "skeleton")
        for depth, truth in zip(depths[UTD_LEAD:], from_utd(skeleton)[..., :3]):
            xy = UTD_LENS.project(truth)
            walled = np.where(depth > 0, depth, truth[1, 2] + 0.6).astype(np.float32)
            for name, image in (("as recorded", depth), ("with a wall 0.6 m behind", walled)):
                lifted = lift(xy, image, UTD_LENS, torso_depth(xy, image))
                errors[name].append(100 * np.linalg.norm(lifted - truth, axis=1))
    for name, rows in errors.items():
        spreads = {
            joint: np.percentile(np.array(rows)[:, pair], [50, 95])
            for joint, pair in GROUPS.items()
        }
        listed = ", ".join(f"{joint} {a:.1f} / {b:.1f}" for joint, (a, b) in spreads.items())
        print(f"UTD-MHAD lifting {name}, median / 95th percentile in cm: {listed}")


def coco(stages: PoseStages, data: Path, split: str, mediapipe_python: str | None) -> None:
    part = "all" if split == "val" else "held_out"
    files = dict(ann_file=f"person_keypoints_{split}.json", data_prefix=dict(img_path="images"))
    dataset = CocoInteractorDataset("interactors", part=part, data_root=str(data / "coco"), **files)
    samples = [dataset.get_data_info(index) for index in range(len(dataset))]
    paths = [sample["img_path"] for sample in samples]
    answers = {name: [found_in(stages, p, still) for p in paths] for name, still in WAYS.items()}
    if mediapipe_python:
        output = subprocess.check_output([mediapipe_python, "-c", MEDIAPIPE, *paths])
        answers["MediaPipe"] = [
            np.array(k) if k else None for k in map(json.loads, output.splitlines())
        ]
    labelled = np.array([sample["keypoints_visible"][0] > 0 for sample in samples])
    for name, poses in answers.items():
        hits = [
            joint_hits(sample["keypoints"][0], flags, None if pose is None else pose[:, :2])
            for sample, flags, pose in zip(samples, labelled, poses)
        ]
        table = pck_table(np.array(hits), labelled)
        print(f"COCO, {name}:", ", ".join(f"{key} {value:.2f}" for key, value in table.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--backend", default="auto", help="name one to run video in FP32")
    parser.add_argument("--mediapipe-python", help="also score MediaPipe on COCO, with this Python")
    args = parser.parse_args()
    stages = PoseStages.from_bundle(Bundle.load(args.pose_model, "pose"), args.backend)
    coco(stages, args.data, args.split, args.mediapipe_python)
    lifting(args.data, args.split)
    empty_scenes(stages, args.data, args.split)
    iri(stages, args.data, args.split)


if __name__ == "__main__":
    main()
