"""Joining what the detector found in several views of one picture."""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence

import numpy as np

from mmhri.runtime.interactions.boxes import mutual_iou
from mmhri.runtime.interactions.views import View, close_views

PAIRS_A_VIEW = 64  # the best scored; the rest have no triplet that matters
SAME_PAIR = 0.5  # the IoU of both boxes at which the metrics, too, call two pairs the same
EDGE = 0.015  # of a view's side: a box that ends nearer to the view's edge was cut by it
# These three were chosen by cross-validation on V-COCO's mini_train.
SAME_BOX = 0.6  # the IoU at which two boxes are merged
CUT_BOX = 0.7  # what is left of a score for each of its boxes that was cut
REPEAT = 0.1  # and of the score of a triplet that repeats a better one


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


def _in_whole(pairs: Pairs, view: View, whole: View) -> Pairs:
    """Move a view's best pairs to the whole picture, marking down those that the view cuts."""
    pairs = _best_pairs(pairs).moved(view, whole)
    is_inner_edge = view.box != whole.box
    scores = pairs.scores
    for boxes in (pairs.humans, pairs.objects):
        at_edge = np.abs(whole.to_picture(boxes) - view.box) < EDGE * view.sides.max()
        scores = scores * np.where((at_edge & is_inner_edge).any(1), CUT_BOX, 1)[:, None]
    return pairs._replace(scores=scores)


def _merged(boxes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give boxes of one thing their weighted mean. Give also the heaviest row of each's group."""
    alike = mutual_iou(boxes) >= SAME_BOX
    np.fill_diagonal(alike, True)
    means, leaders = boxes.copy(), np.full(len(boxes), -1)
    for row in np.argsort(-weights, kind="stable"):
        if leaders[row] < 0:
            group = alike[row] & (leaders < 0)
            means[group] = weights[group] @ boxes[group] / weights[group].sum()
            leaders[group] = row
    return means, leaders


def fused(views: Sequence[View], found: Sequence[Pairs]) -> Pairs:
    """Give each triplet its mean score over the views that show it. The first is the whole picture.

    A view that shows both boxes and has no such triplet counts as a score of zero. So what one view
    invents is marked down, and the scores remain probabilities.
    """
    whole = views[0]
    parts = [_in_whole(pairs, view, whole) for view, pairs in zip(views, found)]
    pairs = Pairs._make(map(np.concatenate, zip(*parts)))
    view_of = np.repeat(np.arange(len(views)), [len(part.labels) for part in parts])

    box_weights = pairs.scores.max(1) + 1e-9
    humans, _ = _merged(pairs.humans, box_weights)
    objects, leaders = _merged(pairs.objects, box_weights)
    same = np.minimum(mutual_iou(humans), mutual_iou(objects)) >= SAME_PAIR
    np.fill_diagonal(same, True)

    opinions, weights = [], []
    for index, view in enumerate(views):
        own = view_of == index
        # (pairs, the view's pairs, verbs) -> the view's best score for each (pair, verb)
        opinions.append((same[:, own, None] * pairs.scores[own]).max(1))
        shown = [view.shows(whole.to_picture(boxes)) for boxes in (humans, objects)]
        weights.append(np.where(own, 1, np.minimum(*shown) ** 2)[:, None])
    means = (np.array(weights) * opinions).sum(0) / np.sum(weights, 0)
    is_best = pairs.scores >= np.max(opinions, 0)
    scores = np.where(is_best, means, REPEAT * np.minimum(means, pairs.scores))
    return Pairs(humans, objects, pairs.labels[leaders], scores, pairs.human_scores)


def with_closer_looks(look: Callable[[np.ndarray], Pairs], color: np.ndarray) -> Pairs:
    """Look at a whole picture, then around its main people, and join the findings."""
    whole, first = View.whole(color.shape), look(color)
    closer = close_views(whole.to_picture(first.humans), first.human_scores, color.shape)
    return fused([whole, *closer], [first, *(look(view.cut(color)) for view in closer)])
