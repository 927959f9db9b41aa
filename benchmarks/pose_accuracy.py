"""Measure a pose bundle on real video, empty scenes and depth, through the runtime.

Interactor PCK on COCO comes from tools/test.py. The agreement here is with model-labelled truth:
run tools/dataset_converters/label_with_mediapipe.py into DATA/iri_keypoints/SPLIT first.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from mmhri.datasets.kinect import from_utd
from mmhri.datasets.poses import convert_joints
from mmhri.evaluation.pck import GROUPS, joint_hits, pck_table
from mmhri.runtime import Intrinsics, open_source
from mmhri.runtime.bundle import Bundle
from mmhri.runtime.files import pictures_in, read_image, read_json
from mmhri.runtime.joints import joint_mapping
from mmhri.runtime.lifting import lift, torso_depth
from mmhri.runtime.papnet import PoseStages
from mmhri.runtime.tracking import Tracker

UTD_LENS, UTD_LEAD = Intrinsics(285.63, 285.63, 159, 120), 2


def poses_in(stages: PoseStages, source: Path) -> list:
    tracker = Tracker(stages)
    return [tracker.update(frame) for frame in open_source(source)]


def iri(stages: PoseStages, data: Path, split: str) -> None:
    coco = read_json(data / "iri_keypoints" / split / "keypoints.json")
    raw = np.array([person["keypoints"] for person in coco["annotations"]])
    mapping = joint_mapping(coco["categories"][0]["keypoints"])
    truths = convert_joints(raw.reshape(len(raw), -1, 3), mapping)
    teacher = {(image["video"], image["frame"]): t for image, t in zip(coco["images"], truths)}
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
    false = sum(stages.find(read_image(path)) is not None for path in pictures)
    print(f"Somebody is found in {false} of {len(pictures)} pictures of nobody")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--pose-model", default="default")
    args = parser.parse_args()
    stages = PoseStages.from_bundle(Bundle.load(args.pose_model, "pose"))
    lifting(args.data, args.split)
    empty_scenes(stages, args.data, args.split)
    iri(stages, args.data, args.split)


if __name__ == "__main__":
    main()
