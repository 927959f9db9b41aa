"""QPIC's Hungarian matching, for every decoder layer and picture at once."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import torch
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from mmhri.registry import TASK_UTILS

TINY = 1e-4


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


def giou(first: Tensor, second: Tensor, aligned: bool = False) -> Tensor:
    """Of cxcywh boxes."""
    corners = bbox_cxcywh_to_xyxy(first), bbox_cxcywh_to_xyxy(second)
    return bbox_overlaps(*corners, mode="giou", is_aligned=aligned)


@TASK_UTILS.register_module()
class HOIHungarianAssigner:
    """A pair's box cost is that of its worse box."""

    def __init__(
        self, l1: float = 2.5, giou: float = 1.0, object: float = 1.0, verb: float = 1.0
    ) -> None:
        self.weights = l1, giou, object, verb

    @torch.no_grad()
    def cost(self, outputs: PairOutputs, targets: PairTargets) -> Tensor:
        """Give (layers, batch, queries, targets)."""
        layers, _, queries, _ = outputs.verb_logits.shape
        distances, overlaps = [], []
        for predicted, true in zip(outputs[2:], (targets.human_boxes, targets.object_boxes)):
            true = true.expand(layers, -1, -1, -1)
            distances.append((predicted[..., None, :] - true[:, :, None]).abs().sum(-1))
            overlaps.append(giou(predicted, true))
        both = targets.has_object[:, None]
        distance = torch.where(both, torch.maximum(*distances), distances[0])
        overlap = torch.where(both, torch.minimum(*overlaps), overlaps[0])
        wanted = targets.labels[:, None].expand(layers, -1, queries, -1)
        likelihood = outputs.object_logits.softmax(-1).gather(-1, wanted)
        # The mean score on a pair's verbs plus that of 1 - score on the others, as one product.
        verbs = targets.verbs.transpose(1, 2)
        true, others = (v / (v.sum(1, keepdim=True) + TINY) for v in (verbs, 1 - verbs))
        agreement = outputs.verb_logits.sigmoid() @ (true - others) + others.sum(1, keepdim=True)
        terms = distance, -overlap, -likelihood, -agreement / 2
        return torch.stack([weight * term for weight, term in zip(self.weights, terms)]).sum(0)

    def assign(self, outputs: PairOutputs, targets: PairTargets) -> Tensor:
        """Give (4, layers, matches): the layer, picture, query and target of each match."""
        layers, matches = len(outputs.verb_logits), []
        if any(targets.counts):
            cost = self.cost(outputs, targets).nan_to_num(1e6, 1e6, -1e6).cpu().numpy()
            for layer, picture in np.ndindex(cost.shape[:2]):
                chosen = linear_sum_assignment(cost[layer, picture, :, : targets.counts[picture]])
                matches += [(layer, picture, *pair) for pair in zip(*chosen)]
        index = np.array(matches, np.int64).reshape(layers, len(matches) // layers, 4)
        return torch.from_numpy(index).permute(2, 0, 1).to(outputs.verb_logits.device)
