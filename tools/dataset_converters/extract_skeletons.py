"""Run the pose model over a tree of videos, and save each as a skeleton file in the same tree."""

import argparse
import shutil
import sys
from pathlib import Path

from mmhri.cli.failures import guarded
from mmhri.runtime import InputError
from mmhri.runtime.files import atomic, existing
from mmhri.teaching.extraction import extracted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, searched for .mp4 files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--pose-model", default="default")
    args = parser.parse_args()
    videos = sorted(existing(args.videos).rglob("*.mp4"))
    if not videos:
        raise InputError(f"{args.videos}: holds no .mp4 file")
    for video, skeletons in zip(videos, extracted(videos, args.pose_model)):
        if isinstance(skeletons, InputError):
            raise skeletons
        with atomic(args.out / video.relative_to(args.videos).with_suffix(".npz")) as scratch:
            shutil.copyfile(skeletons, scratch)


if __name__ == "__main__":
    sys.exit(guarded(main))
