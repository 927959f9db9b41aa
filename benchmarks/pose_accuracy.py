"""Measure a pose bundle on photographs, video, empty scenes and depth, through the runtime.

With ``--split train`` it uses the parts of the training data that the default model left out.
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
from mmhri.datasets.people import CocoFacingDataset
from mmhri.datasets.poses import NobodyDataset, has_clear_interactor
from mmhri.evaluation.pck import GROUPS, joint_hits, pck_table
from mmhri.evaluation.people import PeopleScore
from mmhri.runtime import Frame, Intrinsics, Pose, open_source
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import read_image
from mmhri.runtime.people.lifting import lift, torso_depth
from mmhri.runtime.people.tracking import Tracker

WAYS = {"as stills": True, "as 3 frames of video": False}
UTD_LENS, UTD_LEAD = Intrinsics(285.63, 285.63, 159, 120), 2
# Model-labelled: the typing clips that show hands, and no head or shoulders.
HANDS_ONLY = dict(
    train=(5, 8, 14, 17, 23, 29, 38, 41, 44, 47), val=(1, 10, 16, 19, 28, 34, 40, 43, 46, 49)
)

# Head and neck are not scored, so the nose stands in for both.
MEDIAPIPE = """
import json, sys, cv2, mediapipe
with mediapipe.solutions.pose.Pose(static_image_mode=True, model_complexity=1) as pose:
    for image in map(cv2.imread, sys.argv[1:]):
        found = pose.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).pose_landmarks
        ours = [found.landmark[i] for i in (0, 0, 11, 12, 13, 14, 15, 16, 23, 24)] if found else []
        print(json.dumps([(p.x * image.shape[1], p.y * image.shape[0]) for p in ours]))
"""


def listed(table: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in table.items())


def play(tracker: Tracker, color: np.ndarray, still: bool) -> Pose | None:
    tracker.reset()
    poses = [tracker.update(Frame(color, i / 30, still=still)) for i in range(1 if still else 3)]
    return poses[-1]


def ids_in(tracker: Tracker, source: Path) -> list[tuple[int, ...]]:
    """Give the ids of the people in each frame."""
    tracker.reset()
    ids = []
    for frame in open_source(source):
        tracker.update(frame)
        ids.append(tuple(person.person for person in tracker.people))
    return ids


def pck_of(samples: list[dict], answers: list[np.ndarray | None]) -> dict[str, float]:
    labelled = np.array([sample["keypoints_visible"][0] > 0 for sample in samples])
    hits = [
        joint_hits(sample["keypoints"][0], flags, None if found is None else found[:, :2])
        for sample, flags, found in zip(samples, labelled, answers, strict=True)
    ]
    return pck_table(np.array(hits), labelled)


def coco(tracker: Tracker, data: Path, split: str, mediapipe_python: str | None) -> None:
    dataset = CocoFacingDataset(
        part="all" if split == "val" else "held_out",
        data_root=str(data / "coco"),
        ann_file=f"person_keypoints_{split}.json",
        data_prefix=dict(img_path="images"),
    )
    scores, answers, clear = {way: PeopleScore() for way in WAYS}, defaultdict(list), []
    for sample in map(dataset.get_data_info, range(len(dataset))):
        color = read_image(sample["img_path"])
        keypoints = np.dstack([sample["keypoints"], sample["keypoints_visible"]])
        is_clear = has_clear_interactor(keypoints, sample["bbox"], len(color))
        clear += [sample] * is_clear
        for way, still in WAYS.items():
            pose = play(tracker, color, still)
            scores[way].add(sample, len(color), tracker.people)
            answers[way] += [pose and pose.keypoints] * is_clear
    for way, score in scores.items():
        print(f"COCO, {len(score.found)} people, {way}: {listed(score.table())}")
    if mediapipe_python:
        paths = [sample["img_path"] for sample in clear]
        lines = subprocess.check_output([mediapipe_python, "-c", MEDIAPIPE, *paths]).splitlines()
        answers["MediaPipe"] = [np.array(xy) if xy else None for xy in map(json.loads, lines)]
    for way, found in answers.items():
        print(f"COCO, {len(clear)} interactors, {way}: {listed(pck_of(clear, found))}")


def empty_scenes(tracker: Tracker, data: Path, split: str) -> None:
    part = "all" if split == "val" else "held_out"
    dataset = NobodyDataset(part, hold_out_every=5, data_root=str(data / "coco/nobody" / split))
    pictures = [read_image(dataset.get_data_info(i)["img_path"]) for i in range(len(dataset))]
    for way, still in WAYS.items():
        false = sum(bool(play(tracker, color, still) or tracker.people) for color in pictures)
        print(f"Somebody is found in {false} of {len(pictures)} pictures of nobody, {way}")
    clips = [data / f"everyday/{split}/none/typing_{clip:02}.mp4" for clip in HANDS_ONLY[split]]
    false = [bool(ids) for clip in clips for ids in ids_in(tracker, clip)]
    print(f"Somebody is found in {100 * np.mean(false):.1f}% of {len(false)} frames of hands")
    for name in ("single_depth_color_640x480.bag", "two_people"):
        ids = ids_in(tracker, data / "realsense" / name)
        print(f"{name}: {len(ids)} frames, ids {set(ids)}")


def iri(tracker: Tracker, data: Path, split: str) -> None:
    found, changes = defaultdict(list), 0
    clips = sorted((data / "iri_gesture" / split).rglob("*.mp4" if split == "val" else "S9_*.mp4"))
    for clip in clips:
        ids = ids_in(tracker, clip)
        found[clip.stem.split("_")[-2]] += [bool(each) for each in ids]
        changes += len({each for frame in ids for each in frame}) > 1
    print("IRI frames with somebody:", listed({d: 100 * np.mean(found[d]) for d in sorted(found)}))
    print(f"IRI clips with more than one id: {changes} of {len(clips)}")


def lifting(data: Path, split: str) -> None:
    """Lift the Kinect's own joints from their pixels, and compare the depths."""
    errors = defaultdict(list)
    for path in sorted((data / "utd_mhad/Depth").glob("*.mat")):
        if (path.name.split("_")[1] in ("s5", "s6")) != (split == "val"):
            continue
        depths = loadmat(path)["d_depth"].transpose(2, 0, 1)[..., ::-1].astype(np.float32) / 1000
        skeleton = data / "utd_mhad/Skeleton" / path.name.replace("depth", "skeleton")
        for depth, truth in zip(depths[UTD_LEAD:], from_utd(skeleton)[..., :3], strict=False):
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
        spread = ", ".join(f"{joint} {a:.1f} / {b:.1f}" for joint, (a, b) in spreads.items())
        print(f"UTD-MHAD lifting {name}, median / 95th percentile in cm: {spread}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--backend", default="auto", help="name one to run video in FP32")
    parser.add_argument("--no-require-facing", action="store_true", help="choose the nearest")
    parser.add_argument("--mediapipe-python", help="also score MediaPipe on COCO, with this Python")
    args = parser.parse_args()
    tracker = Tracker.from_bundle(Bundle.load(args.pose_model, "pose"), args.backend, threads=1)
    tracker.hands, tracker.settings.require_facing = None, not args.no_require_facing
    coco(tracker, args.data, args.split, args.mediapipe_python)
    empty_scenes(tracker, args.data, args.split)
    iri(tracker, args.data, args.split)
    lifting(args.data, args.split)


if __name__ == "__main__":
    main()
