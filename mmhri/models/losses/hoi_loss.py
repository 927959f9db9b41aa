"""QPIC's set loss, and the OA sampler's image-level loss."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from mmdet.utils import reduce_mean
from mmengine.dist import get_world_size
from torch import Tensor, nn

from mmhri.models.task_modules.hoi_assigner import TINY, PairOutputs, PairTargets, giou
from mmhri.registry import MODELS


def _per_rank(count: Tensor, least: float = 1.0) -> Tensor:
    """Give the divisor that makes the ranks' mean loss equal that of one process with all data."""
    return reduce_mean(count).clamp(min=least / get_world_size())


class _FocalSums(torch.autograd.Function):
    """Each layer's focal loss. Autograd would make five times as many tensors of this size."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor) -> Tensor:
        odds_wrong = torch.addcmul(logits, logits, targets, value=-2)
        entropy = F.softplus(odds_wrong)  # which stays finite for saturated logits
        wrong = odds_wrong.sigmoid_()
        weight = wrong.square()
        sums = torch.linalg.vecdot(weight.flatten(1), entropy.flatten(1))
        slope = entropy.addcmul_(entropy, wrong, value=-1).mul_(2).add_(wrong).mul_(weight)
        ctx.save_for_backward(slope.addcmul_(slope, targets, value=-2))
        return sums

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * gradients[0][:, None, None, None], None


@MODELS.register_module()
class VerbFocalLoss(nn.Module):
    """Focal loss with no alpha, over the positive labels."""

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Turn (layers, batch, queries, verbs) logits and 0 or 1 targets into (layers)."""
        return _FocalSums.apply(logits, targets) / _per_rank(targets.sum((1, 2, 3)))


@MODELS.register_module()
class VerbBCELoss(nn.Module):
    """The mean cross-entropy that the paper names."""

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean((1, 2, 3))


@MODELS.register_module()
class HOILoss(nn.Module):
    """Gives each weighted term summed over the decoder's layers.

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

    def forward(self, outputs: PairOutputs, targets: PairTargets, matches: Tensor) -> dict:
        layer, picture, query, target = matches
        predicted, true = (layer, picture, query), (picture, target)
        logits = outputs.object_logits
        labels = torch.full_like(logits[..., 0], logits.shape[-1] - 1, dtype=torch.long)
        weights = torch.full_like(logits[..., 0], self.background)
        verbs = torch.zeros_like(outputs.verb_logits)
        labels[predicted], weights[predicted] = targets.labels[true], 1.0
        verbs[predicted] = targets.verbs[true]
        entropy = F.cross_entropy(logits.flatten(0, 2), labels.flatten(), reduction="none")
        losses = dict(
            loss_object=self.object * entropy @ weights.flatten() / reduce_mean(weights[0].sum()),
            loss_verb=self.verb * self.verb_loss(outputs.verb_logits, verbs).sum(),
        )
        present = targets.has_object[true].to(logits.dtype)
        everyone = torch.ones_like(present)
        objects = reduce_mean(present.sum(1, keepdim=True)) + TINY / get_world_size()
        shares = dict(human=everyone / _per_rank(everyone[0].sum()), object=present / objects)
        for name, share in shares.items():
            ours = getattr(outputs, f"{name}_boxes")[predicted]
            theirs = getattr(targets, f"{name}_boxes")[true]
            losses[f"loss_{name}_l1"] = self.l1 * ((ours - theirs).abs().sum(-1) * share).sum()
            losses[f"loss_{name}_giou"] = self.giou * ((1 - giou(ours, theirs, True)) * share).sum()
        return losses


@MODELS.register_module()
class OALoss(nn.Module):
    """Cross-entropy on which pairs a picture shows, summed and divided by the positives."""

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, logits: Tensor, targets: Tensor, used: Tensor) -> Tensor:
        """Take (batch, slots) logits and targets, and which (slots) hold a pair."""
        entropy = F.binary_cross_entropy_with_logits(logits.float(), targets, reduction="none")
        return self.loss_weight * (entropy * used).sum() / _per_rank(targets.sum())
