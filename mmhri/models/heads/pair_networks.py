"""The pair head's networks: for the boxes' geometry, for what DETR sees, and for rival pairs."""

from __future__ import annotations

from typing import NamedTuple

import torch
from mmdet.structures.bbox import bbox_overlaps
from torch import Tensor, nn
from torchvision.ops import MLP

TINY = 1e-4


class Detections(NamedTuple):
    """Each is (batch, N, ...): pixel corners, scores, class shares, and three descriptions."""

    boxes: Tensor
    scores: Tensor
    classes: Tensor
    states: Tensor
    regions: Tensor
    crowding: Tensor


def _overlaps_with_others(boxes: Tensor) -> Tensor:
    return _off_diagonal(boxes) * bbox_overlaps(boxes, boxes)


def _off_diagonal(boxes: Tensor) -> Tensor:
    order = torch.arange(int(boxes.shape[1]), device=boxes.device).float()
    return (order[:, None] - order).abs().clamp(max=1)


def crowding(boxes: Tensor, chances: Tensor, classes: Tensor) -> Tensor:
    """Describe (batch, N) detections by the others, since DETR splits its belief among repeats.

    The four numbers are the belief in their class around them and anywhere, how well a better one
    covers them, and how sure their class is.
    """
    overlaps, scores = bbox_overlaps(boxes, boxes), chances.amax(-1)
    alike = _off_diagonal(boxes) * (classes @ chances.transpose(1, 2))  # (batch, this, other)
    near = (5 * overlaps - 1.5).clamp(0, 1)
    better = (20 * (scores[:, None] - scores[..., None])).sigmoid()
    beliefs = [((near * alike).sum(-1) + 0.01).log() / 2, (alike.sum(-1) + 0.1).log() / 2]
    covered = (overlaps * better * alike).amax(-1)
    return torch.stack([*beliefs, 2 * covered, 2 * classes.amax(-1)], -1)


def across(humans: Tensor, objects: Tensor) -> Tensor:
    """Join (batch, H, a) and (batch, O, b) as (batch, H, O, a + b)."""
    people, things = int(humans.shape[1]), int(objects.shape[1])
    rows, columns = humans[:, :, None], objects[:, None]
    return torch.cat([rows.expand(-1, -1, things, -1), columns.expand(-1, people, -1, -1)], -1)


def pair_geometry(humans: Tensor, objects: Tensor) -> Tensor:
    """Describe (batch, H, O) pairs of boxes so that place, size and mirroring do not matter."""
    low, high, other_low, other_high = across(humans, objects).split(2, -1)
    size, other_size = (high - low).clamp(min=1), (other_high - other_low).clamp(min=1)
    shared = (torch.min(high, other_high) - torch.max(low, other_low)).clamp(min=0)
    sideways, down = ((other_low + other_high - low - high) / (2 * size)).split(1, -1)
    centre = torch.cat([sideways.abs(), down], -1)
    places = torch.cat([centre + side * other_size / (2 * size) for side in (-1, 0, 1)], -1)
    places = places / (1 + places.abs() / 2)
    sizes = torch.cat([other_size / size, size[..., :1] / size[..., 1:]], -1).log()
    shares = [shared / size, shared / other_size]
    areas = [share[..., :1] * share[..., 1:] for share in shares]
    return torch.cat([places, (4 * places).sin(), (4 * places).cos(), sizes, *shares, *areas], -1)


class GeometryNet(nn.Module):
    """Verbs from two boxes and the object's class. Its hidden features are passed on too."""

    def __init__(self, num_objects: int, num_verbs: int, width: int) -> None:
        super().__init__()
        self.classes, self.boxes = nn.Linear(num_objects, width), nn.Linear(27, width)
        nn.init.normal_(self.classes.weight, std=0.3)
        self.body = nn.Sequential(nn.ReLU(), MLP(width, [width, width], dropout=0.1), nn.ReLU())
        self.verbs = nn.Linear(width, num_verbs)
        nn.init.constant_(self.verbs.bias, -3.0)
        self.context_pair, self.context_person = (
            nn.Linear(width, width),
            MLP(num_verbs, [64, width]),
        )
        self.context_verbs = nn.Sequential(nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, num_verbs))
        nn.init.zeros_(self.context_verbs[-1].get_parameter("weight"))

    def forward(self, humans: Tensor, objects: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        joined = self.boxes(pair_geometry(humans, objects)) + self.classes(classes)[:, None]
        hidden = self.body(joined)
        return self.verbs(hidden), hidden

    def in_context(self, logits: Tensor, hidden: Tensor, doing: Tensor) -> Tensor:
        """Correct logits by all that the person is doing: with a bat in hand, a ball is hit."""
        return logits + self.context_verbs(self.context_pair(hidden) + self.context_person(doing))


class AppearanceNet(nn.Module):
    """Corrects the geometry's logits, so that they become the chance that a triplet is right.

    One small network, shared by the verbs, weighs a triplet against its rivals for the same person
    or object. Another reads what the two look like. Its ``rivalry`` is applied last.
    """

    def __init__(
        self,
        num_verbs: int,
        geometry_width: int,
        embed_dims: int,
        region_dims: int,
        width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.evidence, self.context_boxes = MLP(12, [32, 32, 1]), nn.Linear(8, 32, bias=False)
        self.human, self.object = (
            nn.Sequential(nn.Dropout(dropout), nn.Linear(embed_dims, width)) for _ in range(2)
        )
        self.region_human, self.region_object = (
            nn.Sequential(nn.Dropout(0.5), nn.Linear(region_dims, width)) for _ in range(2)
        )
        self.layout = nn.Linear(geometry_width + num_verbs, width)
        self.verbs = nn.Sequential(nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, num_verbs))
        self.rivalry = RivalryNet(num_verbs)
        for last in (self.evidence[-2], self.verbs[-1]):
            nn.init.zeros_(last.get_parameter("weight"))

    def forward(
        self,
        logits: Tensor,
        hidden: Tensor,
        humans: Detections,
        objects: Detections,
        shapes: Tensor,
    ) -> Tensor:
        """Take the geometry's (batch, H, O, ...) and the pictures' (batch, 2) shapes."""

        def described(found: Detections) -> Tensor:
            share = (found.boxes[..., 2:] - found.boxes[..., :2]) / shapes.sum(1)[:, None, None]
            size = (share.sum(-1) + TINY).log()
            doubt = (1 + TINY - found.scores).log() / 3
            return torch.stack([(found.scores + TINY).log(), doubt, size], -1)

        each = across(described(humans), described(objects))
        prior = (logits.sigmoid() + TINY).log() + 2 * (each[..., :1] + each[..., 3:4])
        rivals = [prior.amax(axis, keepdim=True) for axis in (1, 2, 3)]
        columns = [logits / 3, prior / 3, *((prior - rival).exp() for rival in rivals)]
        columns += [rivals[1].amax(3, keepdim=True), *each.split(1, -1)]
        evidence = torch.stack([column.expand_as(prior) for column in columns], -1).clamp(-6, 6)
        doing = rivals[1].exp().expand_as(prior)  # all that this person seems to be doing
        person = self.human(humans.states) + self.region_human(humans.regions)
        thing = self.object(objects.states) + self.region_object(objects.regions)
        looks = person[:, :, None] + thing[:, None] + self.layout(torch.cat([hidden, doing], -1))
        first, *rest = self.evidence
        crowded = self.context_boxes(across(humans.crowding, objects.crowding))[..., None, :]
        weighed = first(evidence) + crowded
        for layer in rest:
            weighed = layer(weighed)
        return prior + weighed[..., 0] + self.verbs(looks)


class RivalryNet(nn.Module):
    """Corrects the nearly final logits by one another: a person sits on one thing, not on two."""

    def __init__(self, num_verbs: int) -> None:
        super().__init__()
        self.same_verb, self.other_verbs = MLP(6, [16, 1]), nn.Linear(2 * num_verbs, num_verbs)
        for last in (self.same_verb[-2], self.other_verbs):
            nn.init.zeros_(last.get_parameter("weight"))

    def forward(self, logits: Tensor, humans: Tensor, objects: Tensor) -> Tensor:
        """Take (batch, H, O, verbs) logits, and the (batch, H, 4) and (batch, O, 4) boxes."""
        chances = logits.sigmoid()
        rivals = [chances.sum(axis, keepdim=True) - chances for axis in (1, 2)]
        repeats = [
            (_overlaps_with_others(humans) @ chances.flatten(2)).view_as(chances),
            _overlaps_with_others(objects)[:, None] @ chances,
        ]
        evidence = 2 * torch.stack([chances, *rivals, *repeats, (logits / 5).clamp(min=-2)], -1)
        doing = torch.cat([chances, chances.amax(2, keepdim=True).expand_as(chances)], -1)
        return logits + self.same_verb(evidence)[..., 0] + self.other_verbs(doing)
