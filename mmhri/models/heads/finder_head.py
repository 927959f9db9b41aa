"""The head that finds everybody in a scene."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.datasets.people_batches import Scenes
from mmhri.registry import MODELS
from mmhri.runtime.people import joints

STRIDE = 8
SMALLEST = 6  # pixels of body size, below which somebody counts neither for nor against
CORE = 0.22  # body sizes from a neck, within which a cell stands for that person
TYPICAL_SIZE = 32  # pixels
JOINT_WEIGHT = 3.0


def cell_centres(side: int, device: torch.device) -> Tensor:
    """Give the (side * side, 2) pixels at the centres of a square grid's cells, row by row."""
    steps = STRIDE * torch.arange(side, device=device) + (STRIDE - 1) / 2
    return torch.stack([steps.repeat(side), steps[:, None].expand(side, side).flatten()], -1)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, targets, reduction="none")


class Cells(NamedTuple):
    """What each cell says about the person whose neck is there. The axes start (batch, cells).

    Attributes:
        person, facing: Logits.
        size: The log of the body size in pixels.
        xy: (..., 10, 2) joints in pixels.
    """

    person: Tensor
    facing: Tensor
    size: Tensor
    xy: Tensor


@MODELS.register_module()
class FinderHead(BaseModule):
    """Each cell near a neck gives that person's joints roughly, and whether they face the camera.

    People are found by the neck, which stays in view when the legs do not, and which a lone hand
    lacks.
    """

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.output = nn.Conv2d(in_channels, 3 + 2 * len(joints.NAMES), 1)
        nn.init.normal_(self.output.get_parameter("weight"), std=0.001)
        nn.init.zeros_(self.output.get_parameter("bias"))
        self.output.get_parameter("bias").data[0] = -4  # few cells have a neck

    def forward(self, levels: Sequence[Tensor]) -> Cells:
        raw = self.output(levels[-1]).float().permute(0, 2, 3, 1)
        count, side = int(raw.shape[0]), int(raw.shape[1])
        raw = raw.reshape(count, side * side, -1)
        size = (raw[..., 2] + torch.tensor(TYPICAL_SIZE).log()).clamp(max=7)
        offsets = raw[..., 3:] * size.detach().exp()[..., None]
        centres = cell_centres(side, raw.device).repeat(1, len(joints.NAMES))
        xy = (centres + offsets).reshape(count, side * side, -1, 2)
        return Cells(raw[..., 0], raw[..., 1], size, xy)

    def loss(self, cells: Cells, scenes: Scenes) -> dict[str, Tensor]:
        people, side = scenes.people, scenes.clean.shape[-1]
        centres = cell_centres(side // STRIDE, cells.xy.device)
        # These are (batch, cells, people). The cell that holds a neck is always within reach.
        radius = (CORE * people.size).clamp(min=0.75 * STRIDE)[:, None]
        distance = (centres[:, None] - people.neck[:, None]).norm(dim=-1) / radius
        distance = distance.masked_fill(people.size[:, None] == 0, torch.inf)
        nearest, owner = distance.min(-1)
        rows = torch.arange(len(owner), device=owner.device)[:, None]
        person = people.at(rows, owner)
        in_view = ((person.neck >= 0) & (person.neck < side)).all(-1)
        has_shoulder = person.flags[..., joints.SHOULDERS].any(-1)
        positive = (nearest < 1) & in_view & has_shoulder & (person.size >= SMALLEST)
        complete = scenes.complete[:, 0, STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE].flatten(1)
        negative = (nearest > 1.8) & complete
        # A large person has many cells, and should not outweigh a small one by as much.
        cell_counts = torch.zeros_like(people.size).scatter_add(1, owner, positive.float())
        weight = positive / cell_counts.gather(1, owner).clamp(min=1).sqrt()
        size = person.size.clamp(min=1)
        error = (cells.xy - person.xy).abs().sum(-1) / size[..., None]
        facing = cross_entropy(cells.facing, person.facing.nan_to_num())
        score = _focal(cells.person, positive.float()) * (2 * weight + negative)
        return dict(
            loss_person=score.sum() / weight.sum().clamp(min=1),
            loss_size=weighted_mean((cells.size - size.log()).abs(), weight),
            loss_joints=JOINT_WEIGHT * weighted_mean(error, weight[..., None] * (person.flags > 0)),
            loss_facing=weighted_mean(facing, weight * person.facing.isfinite()),
        )

    def imitation_loss(self, cells: Cells, taught: Cells) -> dict[str, Tensor]:
        """Follow a teacher in every cell, labelled or not."""
        score, size = taught.person.sigmoid(), taught.size.exp()
        weight = score**2 / (size / TYPICAL_SIZE).clamp(min=1)
        error = (cells.xy - taught.xy).abs().sum(-1).mean(-1) / size
        error = JOINT_WEIGHT * error + (cells.size - taught.size).abs()
        error = error + cross_entropy(cells.facing, taught.facing.sigmoid())
        return dict(
            loss_taught_person=2 * _focal(cells.person, score).sum() / weight.sum().clamp(min=1),
            loss_taught_rest=weighted_mean(error, weight),
        )


def _focal(logits: Tensor, targets: Tensor) -> Tensor:
    """The quality focal loss (Li et al. 2020), which takes soft targets, at a power of 1."""
    return cross_entropy(logits, targets) * (logits.sigmoid() - targets).abs().detach()
