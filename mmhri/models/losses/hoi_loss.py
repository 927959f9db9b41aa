"""QPIC's set loss, and the OA sampler's image-level loss.

QPIC: Query-Based Pairwise Human-Object Interaction Detection with Image-Wide Contextual
Information (Tamura et al., CVPR 2021), https://arxiv.org/abs/2103.05399
"""

import torch
import torch.nn.functional as F
from mmdet.utils import reduce_mean
from mmengine.dist import get_world_size
from torch import Tensor, nn
from torchvision.ops import sigmoid_focal_loss

from mmhri.models.task_modules.hoi_assigner import (
    COUNT_EPSILON,
    Matches,
    PairOutputs,
    PairTargets,
    giou,
)
from mmhri.registry import MODELS

WITHIN_A_LAYER = (1, 2, 3)  # the batch, query and verb axes of the verb logits


def _divisor(count: Tensor) -> Tensor:
    """Give a count of at least 1, shared so that the ranks' mean loss is that of one process."""
    return reduce_mean(count).clamp(min=1 / get_world_size())


@MODELS.register_module()
class VerbFocalLoss(nn.Module):
    """Focal loss with no alpha, summed and divided by the positive labels."""

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Turn (layers, batch, queries, verbs) logits and 0 or 1 targets into (layers)."""
        losses = sigmoid_focal_loss(logits, targets, alpha=-1, gamma=2)
        return losses.sum(WITHIN_A_LAYER) / _divisor(targets.sum(WITHIN_A_LAYER))


@MODELS.register_module()
class VerbBCELoss(nn.Module):
    """The cross-entropy that SSRT's paper names, summed and divided by the positive labels.

    Args:
        mean: Divide by all labels instead, as QPIC's code does. About one in a thousand is
            positive, so verbs then get a thousandth of the gradient.
    """

    def __init__(self, mean: bool = False) -> None:
        super().__init__()
        self.mean = mean

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        losses = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        if self.mean:
            return losses.mean(WITHIN_A_LAYER)
        return losses.sum(WITHIN_A_LAYER) / _divisor(targets.sum(WITHIN_A_LAYER))


@MODELS.register_module()
class HOILoss(nn.Module):
    """Gives each weighted term summed over the decoder's layers. The weights are QPIC's.

    Args:
        background: The weight of the no-object class.
    """

    def __init__(
        self,
        verb_loss: dict | None = None,
        l1: float = 2.5,
        giou: float = 1.0,
        object: float = 1.0,
        verb: float = 1.0,
        background: float = 0.1,
    ) -> None:
        super().__init__()
        self.verb_loss = MODELS.build(verb_loss or dict(type="mmhri.VerbFocalLoss"))
        self.l1, self.giou, self.object, self.verb = l1, giou, object, verb
        self.background = background

    def forward(self, outputs: PairOutputs, targets: PairTargets, matches: Matches) -> dict:
        predicted = matches.layer, matches.picture, matches.query
        true = matches.picture, matches.target

        verbs = torch.zeros_like(outputs.verb_logits)  # an unmatched query has none
        verbs[predicted] = targets.verbs[true]
        loss_verb = self.verb_loss(outputs.verb_logits, verbs).sum()
        loss_object = self._object_loss(outputs.object_logits, predicted, targets.labels[true])

        has_object = targets.has_object[true].to(verbs.dtype)  # (layers, matches)
        has_human = torch.ones_like(has_object)
        humans = _divisor(has_human.sum(1, keepdim=True))
        objects = reduce_mean(has_object.sum(1, keepdim=True)) + COUNT_EPSILON / get_world_size()
        human_l1, human_giou = _box_losses(
            outputs.human_boxes[predicted], targets.human_boxes[true], has_human / humans
        )
        object_l1, object_giou = _box_losses(
            outputs.object_boxes[predicted], targets.object_boxes[true], has_object / objects
        )
        return dict(
            loss_object=self.object * loss_object,
            loss_verb=self.verb * loss_verb,
            loss_human_l1=self.l1 * human_l1,
            loss_human_giou=self.giou * human_giou,
            loss_object_l1=self.l1 * object_l1,
            loss_object_giou=self.giou * object_giou,
        )

    def _object_loss(self, logits: Tensor, matched: tuple, true_labels: Tensor) -> Tensor:
        """A weighted mean of the cross-entropy, in which unmatched queries are background."""
        layers, batch, queries, classes = logits.shape
        labels = logits.new_full((layers, batch, queries), classes - 1, dtype=torch.long)
        labels[matched] = true_labels
        weights = logits.new_full((layers, batch, queries), self.background)
        weights[matched] = 1.0
        entropy = F.cross_entropy(logits.reshape(-1, classes), labels.flatten(), reduction="none")
        layer_weight = reduce_mean(weights[0].sum())  # every layer has as many matches
        return (entropy * weights.flatten()).sum() / layer_weight


def _box_losses(predicted: Tensor, true: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Give the weighted sums of L1 distance and 1 - GIoU, for (layers, matches, 4) boxes."""
    distance = (predicted - true).abs().sum(-1)
    overlap = giou(predicted, true, aligned=True)
    return (distance * weights).sum(), ((1 - overlap) * weights).sum()


@MODELS.register_module()
class OALoss(nn.Module):
    """Cross-entropy on which pairs a picture shows, summed and divided by the positives."""

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, logits: Tensor, targets: Tensor, used: Tensor) -> Tensor:
        """Take (batch, slots) logits and targets, and which (slots) hold a pair."""
        entropy = F.binary_cross_entropy_with_logits(logits.float(), targets, reduction="none")
        return self.loss_weight * (entropy * used).sum() / _divisor(targets.sum())
