"""Whether a faster way to run an interaction model finds what the reference finds."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from mmhri.runtime.interactions.detector import THRESHOLD, paired_iou


def kept_triplets(
    reference: Sequence[np.ndarray], other: Sequence[np.ndarray], exact: bool = False
) -> np.ndarray:
    """Say which confident triplets of one picture's decoded outputs the other outputs have too.

    Both boxes must reach IoU 0.9 and the score lie within 0.05. With ``exact`` these are 0.99 and
    0.001, and the best five triplets count even if they are not confident.
    """
    overlap, gap = (0.99, 1e-3) if exact else (0.9, 0.05)
    scores = reference[3]
    bar = min(np.sort(scores, None)[-5], THRESHOLD) if exact else THRESHOLD
    queries, verbs = np.nonzero((scores >= bar) & (scores > 0))
    same = np.abs(scores[queries, verbs, None] - other[3][:, verbs].T) <= gap
    same &= reference[2][queries, None] == other[2]
    for ours, theirs in zip(reference[:2], other[:2]):
        same &= paired_iou(ours[queries, None], theirs) >= overlap
    return same.any(1)
