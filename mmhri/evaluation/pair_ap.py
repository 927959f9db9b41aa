"""Matching triplets and ranking them, for a whole data set at once; and pair mAP."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable, Sequence

import numpy as np

from mmhri.annotations import TripletTable
from mmhri.evaluation.sources import SourceNames
from mmhri.runtime.errors import InputError
from mmhri.runtime.interactions.boxes import paired_iou

OVERLAP = 0.5  # the IoU that both boxes must reach, in V-COCO and in HICO-DET
# From the row numbers of some predictions and of as many truths, to each one's overlap.
Overlap = Callable[[np.ndarray, np.ndarray], np.ndarray]


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the IoU of (N, 4) boxes, counting both end pixels. Two absent boxes agree."""
    absent = np.isnan(first[:, 0]) & np.isnan(second[:, 0])
    return np.where(absent, 1.0, np.nan_to_num(paired_iou(first, second, 1)))


def aligned(
    found: TripletTable, truth: TripletTable, pictures: Sequence[int | None] | None = None
) -> TripletTable:
    """Give the predictions the truth's indices, without those for other pictures or verbs.

    Args:
        pictures: The truth's index for each of the predictions' files. By default, found by name.
    """
    if pictures is None:
        pictures = list(map(SourceNames(truth.files).find, found.files))
    if all(picture is None for picture in pictures):
        raise InputError(
            f"no source is in the truth: {found.files[0]} is not like {truth.files[0]}"
        )
    renamed = found.renamed(truth.objects, truth.verbs)
    if len(found.actions) and (renamed.actions < 0).all():
        raise InputError(
            f"no verb is among the truth's: {found.verbs[0]!r} is not like {truth.verbs[0]!r}"
        )
    true_index = np.array([-1 if picture is None else picture for picture in pictures])
    renamed = replace(renamed, files=truth.files, pictures=true_index[found.pictures])
    return renamed.rows((renamed.pictures >= 0) & (renamed.actions >= 0))


def best_matches(
    keys: np.ndarray, true_keys: np.ndarray, overlap_of: Overlap
) -> tuple[np.ndarray, np.ndarray]:
    """Give each prediction's best truth with the same key (the first of equals, or -1), and IoU."""
    # With the truths sorted by key, a prediction's candidates are one run of them.
    order = np.argsort(true_keys, kind="stable")
    cursor = np.searchsorted(true_keys[order], keys, "left")
    run_end = np.searchsorted(true_keys[order], keys, "right")
    best = np.full(len(keys), -1)
    best_overlap = np.full(len(keys), -np.inf)
    searching = np.flatnonzero(cursor < run_end)
    while len(searching):  # every prediction's first candidate, then its second, and so on
        candidates = order[cursor[searching]]
        overlaps = overlap_of(searching, candidates)
        better = overlaps > best_overlap[searching]
        best[searching[better]] = candidates[better]
        best_overlap[searching[better]] = overlaps[better]
        cursor[searching] += 1
        searching = searching[cursor[searching] < run_end[searching]]
    return best, best_overlap


def first_claims(scores: np.ndarray, claims: np.ndarray, close: np.ndarray) -> np.ndarray:
    """Say which predictions are hits: of the ``close`` ones that claim a truth, the best scored."""
    claimants = np.flatnonzero(close)
    best_first = claimants[np.argsort(-scores[claimants], kind="stable")]
    _, first_of_each_truth = np.unique(claims[best_first], return_index=True)
    hits = np.zeros(len(scores), bool)
    hits[best_first[first_of_each_truth]] = True
    return hits


def pair_hits(
    found: TripletTable, classes: np.ndarray, truth: TripletTable, true_classes: np.ndarray
) -> np.ndarray:
    """Each triplet picks the true pair of its class whose worse box it overlaps best."""

    def worse_box(predictions: np.ndarray, truths: np.ndarray) -> np.ndarray:
        humans = overlap(found.human_boxes[predictions], truth.human_boxes[truths])
        objects = overlap(found.object_boxes[predictions], truth.object_boxes[truths])
        return np.minimum(humans, objects)

    # One number for each class in each picture.
    keys = classes * len(truth.files) + found.pictures
    true_keys = true_classes * len(truth.files) + truth.pictures
    best, overlaps = best_matches(keys, true_keys, worse_box)
    return first_claims(found.scores, best, overlaps >= OVERLAP)


def area_under_envelope(ranked: np.ndarray, positives: int) -> float:
    """Give PASCAL VOC's all-point AP, from whether each prediction is a hit, best scored first."""
    precision = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    best_from_here_on = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_from_here_on[ranked].sum() / positives)  # recall rises only at a hit


def class_aps(
    classes: np.ndarray,
    scores: np.ndarray,
    hits: np.ndarray,
    positives: np.ndarray,
    ap: Callable[[np.ndarray, int], float] = area_under_envelope,
) -> np.ndarray:
    """Give each class's AP from its hits in order of score; NaN for a class with no positives."""
    by_class_then_score = np.lexsort((-scores, classes))
    class_starts = np.searchsorted(classes[by_class_then_score], range(1, len(positives)))
    ranked_hits = np.split(hits[by_class_then_score], class_starts)
    aps = np.full(len(positives), np.nan)
    for index in np.flatnonzero(positives):
        aps[index] = ap(ranked_hits[index], int(positives[index]))
    return aps


def mean_of(aps: np.ndarray) -> float:
    return float(np.nanmean(aps)) if np.isfinite(aps).any() else float("nan")


def pair_aps(found: TripletTable, truth: TripletTable) -> np.ndarray:
    """Give each verb's AP for aligned predictions. Object classes are ignored."""
    hits = pair_hits(found, found.actions, truth, truth.actions)
    positives = np.bincount(truth.actions, minlength=len(truth.verbs))
    return class_aps(found.actions, found.scores, hits, positives)
