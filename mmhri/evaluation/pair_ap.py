"""Matching triplets and ranking them, for a whole data set at once; and pair mAP."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable, Sequence

import numpy as np

from mmhri.annotations import TripletTable
from mmhri.evaluation.sources import SourceNames
from mmhri.runtime.errors import InputError
from mmhri.runtime.interactions.detector import paired_iou

OVERLAP = 0.5
Overlap = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of some predictions and some truths


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the IoU of (N, 4) boxes, counting both end pixels. Two absent boxes agree."""
    absent = np.isnan(first[:, 0]) & np.isnan(second[:, 0])
    return np.where(absent, 1.0, np.nan_to_num(paired_iou(first, second, 1)))


def aligned(
    found: TripletTable, truth: TripletTable, pictures: Sequence | None = None
) -> TripletTable:
    """Give the predictions the truth's indices, without those for other pictures or verbs."""
    if pictures is None:
        pictures = list(map(SourceNames(truth.files).find, found.files))
    if all(picture is None for picture in pictures):
        raise InputError(
            f"no source is in the truth: {found.files[0]} is not like {truth.files[0]}"
        )
    lookup = np.array([-1 if picture is None else picture for picture in pictures])
    renamed = found.renamed(truth.objects, truth.verbs)
    if len(found.actions) and (renamed.actions < 0).all():
        raise InputError(
            f"no verb is among the truth's: {found.verbs[0]!r} is not like {truth.verbs[0]!r}"
        )
    renamed = replace(renamed, files=truth.files, pictures=lookup[found.pictures])
    return renamed.rows((renamed.pictures >= 0) & (renamed.actions >= 0))


def best_matches(
    keys: np.ndarray, true_keys: np.ndarray, overlap_of: Overlap
) -> tuple[np.ndarray, np.ndarray]:
    """Give each prediction's best truth with the same key (the first of equals, or -1), and IoU."""
    order = np.argsort(true_keys, kind="stable")
    first, last = (np.searchsorted(true_keys[order], keys, side) for side in ("left", "right"))
    best, overlaps = np.full(len(keys), -1), np.full(len(keys), -np.inf)
    rows = np.flatnonzero(first < last)
    while len(rows):  # every prediction's first candidate, then its second, and so on
        candidates = order[first[rows]]
        values = overlap_of(rows, candidates)
        better = values > overlaps[rows]
        best[rows[better]], overlaps[rows[better]] = candidates[better], values[better]
        first[rows] += 1
        rows = rows[first[rows] < last[rows]]
    return best, overlaps


def first_claims(scores: np.ndarray, claims: np.ndarray, close: np.ndarray) -> np.ndarray:
    """Of the ``close`` predictions that claim one truth, the best scored is the only hit."""
    rows = np.flatnonzero(close)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    hits = np.zeros(len(scores), bool)
    hits[rows[np.unique(claims[rows], return_index=True)[1]]] = True
    return hits


def pair_hits(
    found: TripletTable, classes: np.ndarray, truth: TripletTable, true_classes: np.ndarray
) -> np.ndarray:
    """Each triplet picks the true pair of its class whose worse box it overlaps best."""

    def worse_box(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        humans = overlap(found.human_boxes[ours], truth.human_boxes[theirs])
        return np.minimum(humans, overlap(found.object_boxes[ours], truth.object_boxes[theirs]))

    keys = (c * len(truth.files) + t.pictures for c, t in ((classes, found), (true_classes, truth)))
    best, overlaps = best_matches(next(keys), next(keys), worse_box)
    return first_claims(found.scores, best, overlaps >= OVERLAP)


def area_under_envelope(ranked: np.ndarray, positives: int) -> float:
    precision = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][ranked].sum() / positives)


def class_aps(
    classes: np.ndarray,
    scores: np.ndarray,
    hits: np.ndarray,
    positives: np.ndarray,
    ap: Callable[[np.ndarray, int], float] = area_under_envelope,
) -> np.ndarray:
    """Give each class's AP from its hits in order of score; NaN for a class with no positives."""
    order = np.lexsort((-scores, classes))
    ranked = np.split(hits[order], np.searchsorted(classes[order], range(1, len(positives))))
    return np.array([ap(each, n) if n else np.nan for each, n in zip(ranked, positives.tolist())])


def mean_of(aps: np.ndarray) -> float:
    return float(np.nanmean(aps)) if np.isfinite(aps).any() else float("nan")


def pair_aps(found: TripletTable, truth: TripletTable) -> np.ndarray:
    """Give each verb's AP for aligned predictions. Object classes are ignored."""
    hits = pair_hits(found, found.actions, truth, truth.actions)
    positives = np.bincount(truth.actions, minlength=len(truth.verbs))
    return class_aps(found.actions, found.scores, hits, positives)
