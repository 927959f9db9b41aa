"""Run the pose model over the videos and photographs that the default gestures are trained on.

It writes skeleton files under DATA/gesture_tracks, so that training meets that model's own errors.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mmhri.cli.failures import guarded
from mmhri.runtime import Frame, InputError
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import existing, pictures_in, read_image, read_json
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.teaching.extraction import extracted, tracked

VIDEOS = dict(iri="iri_gesture/train", everyday="everyday/train", isogd="isogd")
FRAMES_A_PHOTOGRAPH = 3  # the tracker has settled by the last
COCO_PHOTOGRAPHS = 1200


def extract_videos(folder: Path, out: Path, pose: str) -> None:
    videos = sorted(existing(folder).rglob("*.mp4"))
    for video, track in zip(videos, extracted(videos, pose), strict=True):
        if isinstance(track, InputError):
            raise track
        write_skeletons(out / video.relative_to(folder).with_suffix(".npz"), *track)


def extract_photographs(paths: list[Path], out: Path, tracker: Tracker) -> None:
    """Play each as video, and keep its last frame's joints and hands as one row."""
    skeletons, hands = [], []
    for path in tqdm(paths, out.stem, leave=False, disable=None):
        color = read_image(path)
        track = tracked(tracker, (Frame(color, n / 30) for n in range(FRAMES_A_PHOTOGRAPH)))
        skeletons.append(track.skeletons[-1])
        hands.append(track.hands[-1])
    write_skeletons(out, np.arange(len(paths), dtype=float), np.array(skeletons), np.array(hands))


def main() -> None:
    parts = [*VIDEOS, "hagrid", "coco"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--pose-model", default="default")
    args = parser.parse_args()
    out = args.data / "gesture_tracks"
    tracker = Tracker.from_bundle(Bundle.load(args.pose_model, "pose"), threads=1)
    for part in args.parts:
        if part in VIDEOS:
            extract_videos(args.data / VIDEOS[part], out / part, args.pose_model)
        elif part == "hagrid":
            for folder in sorted(existing(args.data / "hagrid/photos/train").iterdir()):
                extract_photographs(pictures_in(folder), out / part / f"{folder.name}.npz", tracker)
        else:
            images = read_json(args.data / "coco/person_keypoints_train.json")["images"]
            paths = [args.data / "coco/images" / image["file_name"] for image in images]
            extract_photographs(paths[:COCO_PHOTOGRAPHS], out / part / "people.npz", tracker)


if __name__ == "__main__":
    sys.exit(guarded(main))
