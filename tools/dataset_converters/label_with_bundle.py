"""Turn footage of one person who faces the camera into model-labelled COCO keypoints."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mmhri.datasets.people import FootageDataset
from mmhri.runtime import Frame
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import atomic, read_image, write_image
from mmhri.runtime.people import joints
from mmhri.runtime.people.tracking import Tracker

CERTAIN = 0.6
NAMES = ["nose", "left_eye", "right_eye", *joints.NAMES[2:]]
ROWS = [joints.HEAD] * 3 + list(range(2, 10))  # only the eyes' flags are used, for facing


def coco_keypoints(keypoints: np.ndarray, height: int) -> np.ndarray:
    """Flag certain joints as visible. Hips below the frame are guesses that are worth learning."""
    flags = 2 * (keypoints[:, 2] >= CERTAIN)
    flags[joints.HIPS] = np.where(keypoints[joints.HIPS, 1] >= height, 1, flags[joints.HIPS])
    return np.column_stack([keypoints[:, :2].round(1), flags])[ROWS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="gets keypoints.json and images/")
    parser.add_argument("patterns", nargs="+", help="pictures and videos below the data folder")
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--interval", type=float, default=1.0, help="seconds between frames")
    args = parser.parse_args()
    tracker = Tracker.from_bundle(Bundle.load(args.pose_model, "pose"), threads=1)
    tracker.hands = None
    footage = FootageDataset(args.patterns, args.interval, data_root=str(args.data))
    images, people = [], []
    for number, sample in enumerate(tqdm(footage.data_list)):
        color = sample["img"] if "img" in sample else read_image(sample["img_path"])
        tracker.reset()
        pose = tracker.update(Frame(color, 0.0, still=True))
        if pose is None or pose.keypoints[joints.SHOULDERS, 2].min() < CERTAIN:
            continue
        name, (height, width) = f"{number:06d}.jpg", color.shape[:2]
        write_image(args.out / "images" / name, color)
        image = dict(id=number, file_name=name, width=width, height=height)
        images.append(dict(image, video=sample["group"]))
        keypoints = coco_keypoints(pose.keypoints, height).ravel().tolist()
        box = [*pose.box[:2], *(pose.box[2:] - pose.box[:2])]
        people.append(dict(id=number, image_id=number, bbox=box, keypoints=keypoints))
    coco = dict(
        info=dict(description=f"Model-labelled by the pose bundle {Path(args.pose_model).name}"),
        categories=[dict(id=1, name="person", keypoints=NAMES)],
        images=images,
        annotations=people,
    )
    with atomic(args.out / "keypoints.json") as scratch:
        scratch.write_text(json.dumps(coco))


if __name__ == "__main__":
    main()
