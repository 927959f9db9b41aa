"""Run the pose model over the videos and photographs that the default gestures are trained on.

It writes skeleton files under DATA/gesture_tracks, so that training meets that model's own errors.
Take 0 is the footage as it is. Each later take is refilmed, and goes in a folder take1, take2...
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mmhri.cli.failures import guarded
from mmhri.datasets.refilming import OtherCamera
from mmhri.runtime import Frame, open_source
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import existing, pictures_in, read_image, read_json
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.teaching.extraction import tracked

VIDEOS = dict(iri="iri_gesture/train", everyday="everyday/train", isogd="isogd")
TAKES = dict(iri=4, everyday=2, isogd=2, hagrid=3, coco=1)
# HaGRID's people are near, so they are shrunk until their hands are as small as at 4 to 6 m.
SCALES = dict(iri=(0.7, 1.0), everyday=(0.7, 1.0), isogd=(0.45, 1.0), hagrid=(0.3, 0.7))
FRAMES_A_PHOTOGRAPH = 3  # the tracker has settled by the last
COCO_PHOTOGRAPHS = 1200

Cameras = Callable[[], Callable[[np.ndarray], np.ndarray]]  # gives a camera for the next clip


def extract_videos(folder: Path, out: Path, tracker: Tracker, cameras: Cameras) -> None:
    for video in tqdm(sorted(existing(folder).rglob("*.mp4")), leave=False, disable=None):
        camera = cameras()
        frames = (replace(frame, color=camera(frame.color)) for frame in open_source(video))
        path = out / video.relative_to(folder).with_suffix(".npz")
        write_skeletons(path, *tracked(tracker, frames))


def extract_photographs(paths: list[Path], out: Path, tracker: Tracker, cameras: Cameras) -> None:
    """Play each as video, and keep its last frame's joints and hands as one row."""
    skeletons, hands = [], []
    for path in tqdm(paths, out.stem, leave=False, disable=None):
        color = cameras()(read_image(path))
        track = tracked(tracker, (Frame(color, n / 30) for n in range(FRAMES_A_PHOTOGRAPH)))
        skeletons.append(track.skeletons[-1])
        hands.append(track.hands[-1])
    write_skeletons(out, np.arange(len(paths), dtype=float), np.array(skeletons), np.array(hands))


def extract(data: Path, part: str, take: int, tracker: Tracker) -> None:
    out = data / "gesture_tracks" / part
    cameras: Cameras = lambda: np.asarray  # noqa: E731
    if take:
        out /= f"take{take}"
        cameras = partial(OtherCamera, np.random.default_rng(take), SCALES[part])
    if part in VIDEOS:
        extract_videos(data / VIDEOS[part], out, tracker, cameras)
    elif part == "hagrid":
        for folder in sorted(existing(data / "hagrid/photos/train").iterdir()):
            extract_photographs(pictures_in(folder), out / f"{folder.name}.npz", tracker, cameras)
    else:
        images = read_json(data / "coco/person_keypoints_train.json")["images"]
        paths = [data / "coco/images" / image["file_name"] for image in images]
        extract_photographs(paths[:COCO_PHOTOGRAPHS], out / "people.npz", tracker, cameras)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--parts", nargs="+", choices=list(TAKES), default=list(TAKES))
    parser.add_argument("--first-take", type=int, default=0, help="to go on from")
    parser.add_argument("--pose-model", default="default")
    args = parser.parse_args()
    tracker = Tracker.from_bundle(Bundle.load(args.pose_model, "pose"), threads=1)
    for part in args.parts:
        for take in range(args.first_take, TAKES[part]):
            extract(args.data, part, take, tracker)


if __name__ == "__main__":
    sys.exit(guarded(main))
