"""Joining what the detector found in several views of one picture."""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence

import numpy as np

from mmhri.runtime.interactions.boxes import mutual_iou
from mmhri.runtime.interactions.views import View, close_views

PAIRS_A_VIEW = 64  # the best scored; the rest have no triplet that matters
SAME_PAIR = 0.5  # the IoU of both boxes at which the metrics, too, call two pairs the same
REPEAT = 0.3  # what is left of the score of a triplet that repeats a better one


class Pairs(NamedTuple):
    """What a graph gives for one picture, with a row for each human-object pair.

    Attributes:
        humans, objects: (pairs, 4) corners, as shares of the picture's width and height.
        labels: (pairs) object classes.
        scores: (pairs, verbs).
        human_scores: (pairs) how sure the model is that the human is one.
    """

    humans: np.ndarray
    objects: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    human_scores: np.ndarray

    def rows(self, kept: np.ndarray) -> Pairs:
        return Pairs._make(column[kept] for column in self)

    def moved(self, source: View, target: View) -> Pairs:
        """Turn boxes that are shares of one view into shares of another."""
        humans, objects = (target.from_picture(source.to_picture(boxes)) for boxes in self[:2])
        return self._replace(humans=humans, objects=objects)


def _best_pairs(pairs: Pairs) -> Pairs:
    """Keep the likeliest pairs, and one for every person."""
    best_first = np.argsort(-pairs.scores.max(1), kind="stable")
    _, first_of_person = np.unique(pairs.human_scores[best_first], return_index=True)
    return pairs.rows(np.union1d(best_first[:PAIRS_A_VIEW], best_first[first_of_person]))


def fused(views: Sequence[View], found: Sequence[Pairs]) -> Pairs:
    """Give each triplet its mean score over the views that show it. The first is the whole picture.

    A view that shows both boxes and has no such triplet counts as a score of zero. So what one view
    invents is marked down, and the scores remain probabilities.
    """
    whole = views[0]
    parts = [_best_pairs(pairs).moved(view, whole) for view, pairs in zip(views, found)]
    pairs = Pairs._make(map(np.concatenate, zip(*parts)))
    view_of = np.repeat(np.arange(len(views)), [len(part.labels) for part in parts])
    same = np.minimum(mutual_iou(pairs.humans), mutual_iou(pairs.objects)) >= SAME_PAIR
    np.fill_diagonal(same, True)

    opinions, weights = [], []
    for index, view in enumerate(views):
        own = view_of == index
        # (pairs, the view's pairs, verbs) -> the view's best score for each (pair, verb)
        opinions.append((same[:, own, None] * pairs.scores[own]).max(1))
        shown = [view.shows(whole.to_picture(boxes)) for boxes in (pairs.humans, pairs.objects)]
        weights.append(np.where(own, 1, np.minimum(*shown) ** 2)[:, None])
    means = (np.array(weights) * opinions).sum(0) / np.sum(weights, 0)
    is_best = pairs.scores >= np.max(opinions, 0)
    scores = np.where(is_best, means, REPEAT * np.minimum(means, pairs.scores))
    return pairs._replace(scores=scores.astype(np.float32))


def with_closer_looks(look: Callable[[np.ndarray], Pairs], color: np.ndarray) -> Pairs:
    """Look at a whole picture, then around its main people, and join the findings."""
    whole, first = View.whole(color.shape), look(color)
    closer = close_views(whole.to_picture(first.humans), first.human_scores, color.shape)
    return fused([whole, *closer], [first, *(look(view.cut(color)) for view in closer)])
