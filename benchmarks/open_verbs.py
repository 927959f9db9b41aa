"""Score `--verbs` on five verbs that take no part in its fitting, or fit its weights on the others.

The detector's own scores for the verbs that are asked for are kept out of its belief in a pair.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from hoi_accuracy import table_of
from tqdm import tqdm

from mmhri.annotations import TripletTable, read_triplets
from mmhri.apis.open_verbs import OpenVerbDetector
from mmhri.evaluation.pair_ap import OVERLAP, pair_aps
from mmhri.runtime.files import read_image
from mmhri.runtime.interactions.boxes import paired_iou
from mmhri.runtime.interactions.detector import THRESHOLD, Interaction, load_detector, split_role

HELD_OUT = ("ride instr", "read obj", "eat obj", "kick obj", "talk_on_phone instr")
NEVER_DONE = ("pour obj", "hand over obj", "iron obj", "paint obj")  # or hardly ever, in V-COCO
GENERAL = ("hold obj", "look obj")  # they suit any object, so they would teach the fit nothing


def score(truth: TripletTable, pictures: list[Path]) -> None:
    phrases = [*HELD_OUT, *NEVER_DONE]
    detector, found = OpenVerbDetector(load_detector(), phrases), []
    for color in map(read_image, tqdm(pictures)):
        subjects = detector.subjects(detector.detector.outputs(color), color.shape, HELD_OUT)
        found.append(detector.scored(subjects, detector.evidence(color, subjects)))
    table = table_of(truth, found)
    aps = dict(zip(truth.verbs, 100 * pair_aps(table.rows(table.has_object), truth), strict=True))
    print(f"mean AP {np.mean([aps[phrase] for phrase in HELD_OUT]):.1f}")
    for phrase in phrases:
        verb, _ = split_role(phrase)
        done = [split_role(name)[0] == verb for name in truth.verbs]
        doing = np.isin(range(len(pictures)), truth.pictures[np.array(done)[truth.actions]])
        said = np.array([any(x.verb == verb and x.score > THRESHOLD for x in f) for f in found])
        print(
            f"  {phrase}: AP {aps.get(phrase, np.nan):.1f}; reported in {said[doing].sum()} of "
            f"{doing.sum()} pictures that have it, {said[~doing].sum()} of {(~doing).sum()} others"
        )


def _true_verbs(subject: Interaction, truth: TripletTable) -> np.ndarray:
    matches = paired_iou(truth.human_boxes, subject.human) >= OVERLAP
    if subject.object is not None:
        matches &= paired_iou(truth.object_boxes, subject.object) >= OVERLAP
    return np.isin(range(len(truth.verbs)), truth.actions[matches])


def _logistic_regression(rows: list[tuple[np.ndarray, np.ndarray]]) -> list[float]:
    inputs, labels = (torch.tensor(np.concatenate(c)).double() for c in zip(*rows, strict=True))
    weights = inputs.new_zeros(inputs.shape[1]).requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        (entropy := F.binary_cross_entropy_with_logits(inputs @ weights, labels)).backward()
        return entropy

    optimizer.step(loss)
    return weights.detach().numpy().round(2).tolist()


def fit(truth: TripletTable, pictures: list[Path]) -> None:
    asked = ~np.isin(truth.verbs, [*HELD_OUT, *GENERAL])
    phrases = np.array(truth.verbs)[asked].tolist()
    detector = OpenVerbDetector(load_detector(), phrases)
    pairs: list = []
    people: list = []
    for path, rows in zip(tqdm(pictures), truth.by_picture(), strict=False):
        color = read_image(path)
        outputs = detector.detector.outputs(color)
        subjects = detector.subjects(outputs, color.shape, [*HELD_OUT, *phrases])
        for subject, evidence in zip(subjects, detector.evidence(color, subjects), strict=True):
            labels = _true_verbs(subject, truth.rows(rows))[asked]
            (people if subject.object is None else pairs).append((evidence, labels))
    print("PAIR_WEIGHTS", _logistic_regression(pairs))
    print("PERSON_WEIGHTS", _logistic_regression(people))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth")
    parser.add_argument("images", type=Path)
    parser.add_argument("--fit", type=int, metavar="N", help="fit on the first N pictures")
    args = parser.parse_args()
    truth = read_triplets(args.truth)
    pictures = [args.images / name for name in truth.files]
    if args.fit:
        fit(truth, pictures[: args.fit])
    else:
        score(truth, pictures)


if __name__ == "__main__":
    main()
