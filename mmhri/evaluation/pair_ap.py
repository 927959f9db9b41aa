"""Average precision of human-object pairs, for each verb."""

from __future__ import annotations

import numpy as np

from mmhri.runtime.interactions import Triplets, box_iou

OVERLAP = 0.5


def match_triplets(
    found: Triplets, humans: np.ndarray, objects: np.ndarray, verbs: np.ndarray
) -> np.ndarray:
    """Say which of one picture's triplets hit its true pairs, whose ``verbs`` are multi-hot.

    Each picks the pair with its verb that it overlaps best. A second hit on a pair is false.
    """
    hits = np.zeros(len(found.scores), bool)
    if not len(humans):
        return hits
    overlaps = np.minimum(
        box_iou(found.human_boxes, humans, 1), box_iou(found.object_boxes, objects, 1)
    )
    overlaps = overlaps * verbs[:, found.verbs].T
    close = np.flatnonzero(overlaps.max(1) >= OVERLAP)
    close = close[np.argsort(-found.scores[close], kind="stable")]
    claims = overlaps[close].argmax(1) * verbs.shape[1] + found.verbs[close]
    hits[close[np.unique(claims, return_index=True)[1]]] = True
    return hits


def average_precision(scores: np.ndarray, hits: np.ndarray, positives: int) -> float:
    """Give the area under the precision envelope."""
    ranked = hits[np.argsort(-scores, kind="stable")]
    precision = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][ranked].sum() / positives)
