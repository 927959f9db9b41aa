"""The head that gives the joints of the person in the middle of a crop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.datasets.people import VISIBLE
from mmhri.datasets.people_batches import Crops
from mmhri.models.heads.finder_head import STRIDE, cell_centres, cross_entropy, weighted_mean
from mmhri.registry import MODELS
from mmhri.runtime.people import joints

SIGMA = 0.7 * STRIDE  # the target's spread, in pixels
PEAK_RADIUS = 1.6 * STRIDE  # takes in a cell's eight neighbours
TOLERANCE = 0.07  # a joint is right within this share of the crop's side, about as in our PCK
PRESENCE_WEIGHT = 2.0


class Body(NamedTuple):
    """The head's answer for a batch of crops.

    Attributes:
        heatmaps: (batch, joints, cells) log probabilities.
        x, y: (batch, joints, cells) the pixel at which each cell puts each joint.
        xy: (batch, joints, 2) the decoded joints.
        seen: (batch, joints) logits that a joint is visible and right.
        person, facing: (batch) logits.
    """

    heatmaps: Tensor
    x: Tensor
    y: Tensor
    xy: Tensor
    seen: Tensor
    person: Tensor
    facing: Tensor


@MODELS.register_module()
class BodyHead(BaseModule):
    """A coarse softmax heatmap for each joint, with an offset and a score in each cell.

    The score is learnt apart from the heatmap, so that a hidden joint, such as the nose on the
    back of a head, can have a sharp guess and a low score.
    """

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        count = len(joints.NAMES)
        self.local = nn.Conv2d(in_channels, 4 * count, 1)
        self.overall = nn.Linear(in_channels, count + 2)
        self.sharpness = nn.Parameter(torch.ones(count))
        nn.init.normal_(self.local.get_parameter("weight"), std=0.001)

    def forward(self, levels: Sequence[Tensor]) -> Body:
        features = levels[-1]
        side, count = int(features.shape[-1]), len(joints.NAMES)
        logits, right, down, scores = self.local(features).float().flatten(2).split(count, 1)
        centres = cell_centres(side, features.device)
        columns, rows = centres[:, 0], centres[:, 1]
        x, y = columns + STRIDE * right, rows + STRIDE * down
        # Only cells beside the peak vote, so that a second peak does not drag the joint away.
        peak = logits.argmax(-1, keepdim=True)
        distances = torch.max((columns - columns[peak]).abs(), (rows - rows[peak]).abs())
        votes = logits.detach().softmax(-1) * (distances < PEAK_RADIUS).float()
        mass = votes.sum(-1)
        xy = torch.stack([(votes * x).sum(-1) / mass, (votes * y).sum(-1) / mass], -1)
        middle = slice(side // 3, side - side // 3)
        overall = self.overall(features[:, :, middle, middle].mean((2, 3))).float()
        seen = (votes * scores).sum(-1) / mass + self.sharpness * mass.log() + overall[:, :count]
        return Body(logits.log_softmax(-1), x, y, xy, seen, overall[:, -2], overall[:, -1])

    def loss(self, body: Body, crops: Crops, taught: Body | None = None) -> dict[str, Tensor]:
        """Learn from the labels. A teacher says which joints are seen where there are none."""
        subject, side = crops.subject, crops.clean.shape[-1]
        centres = cell_centres(side // STRIDE, body.xy.device)
        squared = ((centres - subject.xy[:, :, None]) ** 2).sum(-1)  # (batch, joints, cells)
        target = (-squared / (2 * SIGMA**2)).softmax(-1)
        labelled = (subject.flags > 0) & ((subject.xy >= 0) & (subject.xy < side)).all(-1)
        position = _position_loss(body, target, subject.xy[..., :1], subject.xy[..., 1:])
        right = (body.xy - subject.xy).norm(dim=-1) < TOLERANCE * side
        seen = (right & labelled & (subject.flags == VISIBLE)).float()
        framed = crops.present == 1
        if taught is not None:
            agrees = (body.xy - taught.xy).norm(dim=-1) < TOLERANCE * side
            unlabelled = (framed & ~subject.flags.any(-1))[:, None]
            seen = torch.where(unlabelled, taught.seen.sigmoid() * agrees, seen)
        judged = crops.present.isfinite()
        facing = cross_entropy(body.facing, subject.facing.nan_to_num())
        present = cross_entropy(body.person, framed.float())
        return dict(
            loss_position=weighted_mean(position, labelled),
            loss_seen=weighted_mean(cross_entropy(body.seen, seen).mean(-1), judged),
            loss_present=PRESENCE_WEIGHT * weighted_mean(present, judged),
            loss_facing=weighted_mean(facing, framed & subject.facing.isfinite()),
            hits=weighted_mean(right, labelled),
        )

    def imitation_loss(self, body: Body, taught: Body) -> dict[str, Tensor]:
        """Follow a teacher for every joint, labelled or not, wherever it sees a person."""
        present = taught.person.sigmoid()
        position = _position_loss(body, taught.heatmaps.exp(), taught.x, taught.y).mean(-1)
        facing = cross_entropy(body.facing, taught.facing.sigmoid())
        return dict(
            loss_taught_position=weighted_mean(position, present),
            loss_taught_rest=weighted_mean(facing, present)
            + cross_entropy(body.person, present).mean(),
        )


def _position_loss(body: Body, target: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Give (batch, joints): cross-entropy over cells, plus the offsets' error in the right ones."""
    error = ((body.x - x).abs() + (body.y - y).abs()) / STRIDE
    return (target * (0.5 * error - body.heatmaps)).sum(-1)
