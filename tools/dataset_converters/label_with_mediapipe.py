"""Turn videos of one person into model-labelled COCO keypoints, with MediaPipe Pose as teacher.

MediaPipe pins its own NumPy and protobuf, so run this in an environment of its own:
``pip install mediapipe==0.10.21``. It does not need mmhri.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import cv2
import mediapipe
import numpy as np

# COCO's first 13 keypoints, as indices of MediaPipe's 33 landmarks.
LANDMARKS = {
    "nose": 0, "left_eye": 2, "right_eye": 5, "left_ear": 7, "right_ear": 8,
    "left_shoulder": 11, "right_shoulder": 12, "left_elbow": 13, "right_elbow": 14,
    "left_wrist": 15, "right_wrist": 16, "left_hip": 23, "right_hip": 24,
}  # fmt: skip
CERTAIN, PLAUSIBLE = 0.9, 0.5


def coco_keypoints(landmarks: list, width: int, height: int) -> np.ndarray:
    """Give (13, 3): x, y and a flag, 2 for a certain landmark and 1 for a plausible guess."""
    chosen = [landmarks[index] for index in LANDMARKS.values()]
    xy = np.array([(point.x * width, point.y * height) for point in chosen])
    visibility = np.array([point.visibility for point in chosen])
    inside = ((xy >= 0) & (xy < (width, height))).all(1)
    hips = np.array([name.endswith("hip") for name in LANDMARKS])
    # Hips below the frame follow from the torso, so those guesses are worth learning.
    guessed = (visibility >= PLAUSIBLE) | (hips & ~inside)
    flags = np.where(inside & (visibility >= CERTAIN), 2, guessed)
    return np.column_stack([xy.round(1), flags])


def skeleton(landmarks: list, width: int, height: int) -> np.ndarray:
    """Give mmhri's ten joints as a skeleton file holds them: (10, 4), in pixels with z zero."""
    rows = np.array([(p.x * width, p.y * height, 0, p.visibility) for p in landmarks])
    return np.vstack([rows[0], rows[[11, 12]].mean(0), rows[list(LANDMARKS.values())[5:]]])


def label_video(video: Path, name: str, out: Path, step: int, coco: dict) -> None:
    capture, times, skeletons = cv2.VideoCapture(str(video)), [], []
    with mediapipe.solutions.pose.Pose(model_complexity=1, smooth_landmarks=False) as teacher:
        while (frame := capture.read()[1]) is not None:
            index, (height, width) = len(times), frame.shape[:2]
            found = teacher.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).pose_landmarks
            times.append(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            skeletons.append(
                skeleton(found.landmark, width, height) if found else np.zeros((10, 4))
            )
            if found is None or index % step:
                continue
            number = len(coco["images"]) + 1
            file_name = f"{number:06d}.jpg"
            cv2.imwrite(str(out / "images" / file_name), frame)
            keypoints = coco_keypoints(found.landmark, width, height)
            low, high = keypoints[:, :2].min(0), keypoints[:, :2].max(0)
            image = dict(id=number, file_name=file_name, width=width, height=height)
            coco["images"].append(dict(image, video=name, frame=index))
            coco["annotations"].append(
                dict(
                    id=number,
                    image_id=number,
                    category_id=1,
                    bbox=[*low, *(high - low)],
                    keypoints=keypoints.ravel().tolist(),
                )
            )
    target = (out / "skeletons" / name).with_suffix(".npz")
    target.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(target, time=times, keypoints=skeletons)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, searched for .mp4 files")
    parser.add_argument("out", type=Path, help="gets keypoints.json, images/ and skeletons/")
    parser.add_argument("--step", type=int, default=1, help="keep every STEP-th frame")
    args = parser.parse_args()
    videos = sorted(args.videos.rglob("*.mp4"))
    if not videos:
        parser.error(f"{args.videos}: holds no .mp4 file")
    (args.out / "images").mkdir(parents=True, exist_ok=True)
    coco = dict(
        info=dict(description=f"Model-labelled by MediaPipe Pose {mediapipe.__version__}"),
        categories=[dict(id=1, name="person", keypoints=list(LANDMARKS))],
        images=[],
        annotations=[],
    )
    for video in videos:
        label_video(video, video.relative_to(args.videos).as_posix(), args.out, args.step, coco)
    partial = args.out / "keypoints.partial"
    partial.write_text(json.dumps(coco))
    partial.replace(args.out / "keypoints.json")


if __name__ == "__main__":
    main()
