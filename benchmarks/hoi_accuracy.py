"""Score interaction models on a file of truth: on whole photographs, or for the interactor.

For the interactor, the pose model chooses one person in each photograph, the detector takes one
look as it does in a stream, and only that person's triplets count, true or found.
"""

import argparse
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from mmhri.annotations import TripletTable, read_json_lines, read_triplets
from mmhri.evaluation.pair_ap import aligned, pair_aps, pair_hits
from mmhri.runtime import Frame, Pipeline, Pose
from mmhri.runtime.files import read_image
from mmhri.runtime.interactions.detector import (
    THRESHOLD,
    Interaction,
    InteractionDetector,
    load_detector,
)
from mmhri.runtime.interactions.interactor import interactors_own, interactors_view
from mmhri.runtime.outputs.json_lines import json_lines
from mmhri.runtime.outputs.records import hoi_record

LOWEST_SCORE = 1e-4  # what lies below changes no AP
SCORE_BANDS = (0.1, THRESHOLD, 0.5, 0.7, 1)


def table_of(truth: TripletTable, found: Sequence[list[Interaction]]) -> TripletTable:
    """Take each picture's interactions through a file, as `mmhri evaluate` gets them."""
    with TemporaryDirectory() as folder:
        with json_lines(f"{folder}/found.jsonl") as write:
            for name, interactions in zip(truth.files, found, strict=True):
                write(hoi_record(name, 0, interactions))
        return aligned(read_json_lines(f"{folder}/found.jsonl"), truth)


def report(found: TripletTable, truth: TripletTable) -> None:
    hits = pair_hits(found, found.actions, truth, truth.actions)
    print(f"  pair mAP {100 * np.nanmean(pair_aps(found, truth)):.1f} on {len(truth.actions)}")
    for low, high in pairwise(SCORE_BANDS):
        inside = (found.scores > low) & (found.scores <= high)
        print(f"  scores {low} to {high}: {hits[inside].sum()} of {inside.sum()} are right")


def interactors(pictures: Sequence[np.ndarray]) -> list[Pose | None]:
    pipeline, poses = Pipeline(), []
    for picture in tqdm(pictures, "Poses"):
        pipeline.reset()
        poses.append(pipeline.update(Frame(picture, still=True)).pose)
    return poses


def interactors_truth(truth: TripletTable, poses: Sequence[Pose | None]) -> TripletTable:
    kept = []
    for rows, pose in zip(truth.by_picture(), poses, strict=True):
        labelled = truth.interactions(rows)
        own = interactors_own(labelled, pose.keypoints, pose.box) if pose else []
        own_ids = set(map(id, own))
        kept += [row for row, each in zip(rows, labelled, strict=True) if id(each) in own_ids]
    return truth.rows(kept)


def one_look(detector: InteractionDetector, picture: np.ndarray, pose: Pose | None) -> list:
    if pose is None:
        return []
    view = interactors_view(pose.keypoints, picture.shape)
    found = detector.within(picture, view, LOWEST_SCORE)
    return interactors_own(found, pose.keypoints, pose.box)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth")
    parser.add_argument("images", type=Path)
    parser.add_argument("models", nargs="*", default=["default"], metavar="MODEL[@BACKEND]")
    parser.add_argument("--interactor", action="store_true")
    args = parser.parse_args()
    truth = read_triplets(args.truth)
    pictures = [read_image(args.images / name) for name in truth.files]
    poses = interactors(pictures) if args.interactor else []
    for model, _, backend in (name.partition("@") for name in args.models):
        detector = load_detector(model, backend or "auto", threads=1)
        start, shown = time.process_time(), tqdm(pictures, model)
        if args.interactor:
            found = [one_look(detector, *each) for each in zip(shown, poses, strict=True)]
            scored, count = interactors_truth(truth, poses), sum(map(bool, poses))
        else:
            found = [detector(picture, LOWEST_SCORE) for picture in shown]
            scored, count = truth, len(pictures)
        print(f"{model}: {1000 * (time.process_time() - start) / count:.0f} ms of CPU a picture")
        report(table_of(truth, found), scored)


if __name__ == "__main__":
    main()
