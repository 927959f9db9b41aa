"""QPIC's Hungarian matching, for every decoder layer and picture at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from mmhri.registry import TASK_UTILS

COUNT_EPSILON = 1e-4  # QPIC adds this to each count that it divides by
WORST_COST = 1e6  # stands for NaN and infinity, which SciPy refuses


class PairOutputs(NamedTuple):
    """Each is (layers, batch, queries, ...). Boxes are cxcywh in 0 to 1; background is last."""

    object_logits: Tensor
    verb_logits: Tensor
    human_boxes: Tensor
    object_boxes: Tensor


class PairTargets(NamedTuple):
    """Each is (batch, most pairs, ...), padded; ``counts`` says how many of each row are real."""

    labels: Tensor
    verbs: Tensor
    human_boxes: Tensor
    object_boxes: Tensor
    has_object: Tensor
    counts: Sequence[int]


class Matches(NamedTuple):
    """Each is (layers, matches): which query of which layer stands for which target."""

    layer: Tensor
    picture: Tensor
    query: Tensor
    target: Tensor


def giou(first: Tensor, second: Tensor, aligned: bool = False) -> Tensor:
    """Of cxcywh boxes."""
    corners = bbox_cxcywh_to_xyxy(first), bbox_cxcywh_to_xyxy(second)
    return bbox_overlaps(*corners, mode="giou", is_aligned=aligned)


def _box_costs(predicted: Tensor, true: Tensor) -> tuple[Tensor, Tensor]:
    """Give the L1 distance and the GIoU of every query's box with every true one."""
    true = true.expand(len(predicted), -1, -1, -1)  # (layers, batch, targets, 4)
    distance = (predicted[:, :, :, None] - true[:, :, None, :]).abs().sum(-1)
    return distance, giou(predicted, true)


def _verb_agreement(logits: Tensor, verbs: Tensor) -> Tensor:
    """Average a query's mean score on a target's verbs and its mean of 1 - score on the others."""
    scores = logits.sigmoid()
    present = verbs.transpose(1, 2)  # (batch, verbs, targets)
    absent = 1 - present
    on_present = scores @ present / (present.sum(1, keepdim=True) + COUNT_EPSILON)
    on_absent = (1 - scores) @ absent / (absent.sum(1, keepdim=True) + COUNT_EPSILON)
    return (on_present + on_absent) / 2


@TASK_UTILS.register_module()
class HOIHungarianAssigner:
    """A pair's box cost is that of its worse box. The weights are QPIC's."""

    def __init__(
        self, l1: float = 2.5, giou: float = 1.0, object: float = 1.0, verb: float = 1.0
    ) -> None:
        self.l1, self.giou, self.object, self.verb = l1, giou, object, verb

    @torch.no_grad()
    def cost(self, outputs: PairOutputs, targets: PairTargets) -> Tensor:
        """Give (layers, batch, queries, targets)."""
        layers, _, queries, _ = outputs.verb_logits.shape
        human_l1, human_giou = _box_costs(outputs.human_boxes, targets.human_boxes)
        object_l1, object_giou = _box_costs(outputs.object_boxes, targets.object_boxes)
        has_object = targets.has_object[:, None]  # (batch, 1, targets)
        distance = torch.where(has_object, torch.maximum(human_l1, object_l1), human_l1)
        overlap = torch.where(has_object, torch.minimum(human_giou, object_giou), human_giou)
        labels = targets.labels[:, None].expand(layers, -1, queries, -1)
        class_score = outputs.object_logits.softmax(-1).gather(-1, labels)
        verb_score = _verb_agreement(outputs.verb_logits, targets.verbs)
        box_cost = self.l1 * distance - self.giou * overlap
        return box_cost - self.object * class_score - self.verb * verb_score

    def assign(self, outputs: PairOutputs, targets: PairTargets) -> Matches:
        layers, matches = len(outputs.verb_logits), []
        if any(targets.counts):
            cost = self.cost(outputs, targets).nan_to_num(WORST_COST, WORST_COST, -WORST_COST)
            costs = cost.cpu().numpy()  # the one wait for a GPU in a step's matching
            for layer, picture in np.ndindex(costs.shape[:2]):
                real = costs[layer, picture, :, : targets.counts[picture]]
                queries, chosen = linear_sum_assignment(real)
                pairs = zip(queries.tolist(), chosen.tolist(), strict=True)
                matches += [(layer, picture, query, target) for query, target in pairs]
        table = np.array(matches, np.int64).reshape(layers, len(matches) // layers, 4)
        return Matches(*torch.from_numpy(table).to(outputs.verb_logits.device).unbind(-1))
