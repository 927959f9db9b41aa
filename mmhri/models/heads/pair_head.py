"""Scores every pair of a frozen detector's people and objects."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import torch
import torch.nn.functional as F
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps
from torch import Tensor, nn
from torchvision.ops import MLP

from mmhri.models.heads.hoi_head import TripletHead
from mmhri.registry import MODELS

PERSON = 0  # as in COCO
JITTER = 0.04  # of a box's sides: about a detector's error
TINY = 1e-4


class Detections(NamedTuple):
    """Each is (batch, N, ...): corners in pixels, scores, class shares and decoder states."""

    boxes: Tensor
    scores: Tensor
    classes: Tensor
    states: Tensor


def _across(humans: Tensor, objects: Tensor) -> Tensor:
    """Join (batch, H, a) and (batch, O, b) as (batch, H, O, a + b)."""
    people, things = int(humans.shape[1]), int(objects.shape[1])
    rows, columns = humans[:, :, None], objects[:, None]
    return torch.cat([rows.expand(-1, -1, things, -1), columns.expand(-1, people, -1, -1)], -1)


def pair_geometry(humans: Tensor, objects: Tensor) -> Tensor:
    """Describe (batch, H, O) pairs of boxes so that place, size and mirroring do not matter."""
    low, high, other_low, other_high = _across(humans, objects).split(2, -1)
    size, other_size = (high - low).clamp(min=1), (other_high - other_low).clamp(min=1)
    shared = (torch.min(high, other_high) - torch.max(low, other_low)).clamp(min=0)
    across, down = ((other_low + other_high - low - high) / (2 * size)).split(1, -1)
    centre = torch.cat([across.abs(), down], -1)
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

    def forward(self, humans: Tensor, objects: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        joined = self.boxes(pair_geometry(humans, objects)) + self.classes(classes)[:, None]
        hidden = self.body(joined)
        return self.verbs(hidden), hidden


class AppearanceNet(nn.Module):
    """Corrects the geometry's logits, so that they become the chance that a triplet is right.

    One small network, shared by the verbs, weighs a triplet against its rivals for the same person
    or object. Another reads what the two look like.
    """

    def __init__(
        self, num_verbs: int, geometry_width: int, embed_dims: int, width: int, dropout: float
    ) -> None:
        super().__init__()
        self.evidence = MLP(12, [32, 32, 1])
        self.human, self.object = (
            nn.Sequential(nn.Dropout(dropout), nn.Linear(embed_dims, width)) for _ in range(2)
        )
        self.layout = nn.Linear(geometry_width + num_verbs, width)
        self.verbs = nn.Sequential(nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, num_verbs))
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

        each = _across(described(humans), described(objects))
        prior = (logits.sigmoid() + TINY).log() + 2 * (each[..., :1] + each[..., 3:4])
        rivals = [prior.amax(axis, keepdim=True) for axis in (1, 2, 3)]
        columns = [logits / 3, prior / 3, *((prior - rival).exp() for rival in rivals)]
        columns += [rivals[1].amax(3, keepdim=True), *each.split(1, -1)]
        evidence = torch.stack([column.expand_as(prior) for column in columns], -1).clamp(-6, 6)
        doing = rivals[1].exp().expand_as(prior)  # all that this person seems to be doing
        looks = self.human(humans.states)[:, :, None] + self.object(objects.states)[:, None]
        looks = looks + self.layout(torch.cat([hidden, doing], -1))
        return prior + self.evidence(evidence)[..., 0] + self.verbs(looks)


def _distinct(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return torch.unique(boxes, dim=0, return_inverse=True)


@MODELS.register_module()
class PairHead(TripletHead):
    """Holds DETR's class and box layers, and pairs its best ``people`` and ``things``."""

    def __init__(
        self,
        num_objects: int,
        num_verbs: int,
        people: int = 8,
        things: int = 36,
        geometry_width: int = 192,
        appearance_width: int = 64,
        dropout: float = 0.3,
        embed_dims: int = 256,
        train_cfg: dict | None = None,
        test_cfg: dict | None = None,
    ) -> None:
        super().__init__(num_objects, num_verbs, embed_dims)
        self.people, self.things = people, things
        self.geometry = GeometryNet(num_objects, num_verbs, geometry_width)
        self.appearance = AppearanceNet(
            num_verbs, geometry_width, embed_dims, appearance_width, dropout
        )

    def train(self, mode: bool = True) -> PairHead:
        super().train(mode)
        self.geometry.train(mode and self.geometry.verbs.weight.requires_grad)
        return self

    def _detections(self, states: Tensor, shapes: Tensor) -> list[Detections]:
        chances = self.object_classifier(states).softmax(-1)[..., :-1]
        sides = torch.stack([shapes[:, 1], shapes[:, 0]] * 2, 1)[:, None]
        boxes = bbox_cxcywh_to_xyxy(self.object_box(states).sigmoid()) * sides
        classes = chances / (chances.sum(-1, keepdim=True) + 1e-9)
        found = []
        for ranking, count in (
            (chances[..., PERSON], self.people),
            (chances.amax(-1), self.things),
        ):
            scores, chosen = ranking.topk(count)
            picked = [
                part.gather(1, chosen[..., None].expand(-1, -1, int(part.shape[-1])))
                for part in (boxes, classes, states)
            ]
            found.append(Detections(picked[0], scores, *picked[1:]))
        return found

    def forward(
        self, hidden_states: Tensor, shapes: Tensor
    ) -> tuple[Tensor, Detections, Detections]:
        """Give (batch, H, O, verbs) logits, and the people and objects that they are about."""
        with torch.autocast(hidden_states.device.type, enabled=False):
            humans, objects = self._detections(hidden_states[-1].float(), shapes)
            logits, hidden = self.geometry(humans.boxes, objects.boxes, objects.classes)
            apart = _across(humans.boxes, objects.boxes).split(4, -1)
            itself = ((apart[0] - apart[1]).abs().sum(-1, keepdim=True) < 1).float()
            logits = logits - 20 * itself
            return (
                self.appearance(logits, hidden, humans, objects, shapes) - 20 * itself,
                humans,
                objects,
            )

    def decode(self, hidden_states: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        logits, humans, objects = self(hidden_states, shapes)
        sides = torch.stack([shapes[:, 1], shapes[:, 0]] * 4, 1)[:, None]
        boxes = _across(humans.boxes, objects.boxes).flatten(1, 2) / sides
        labels = objects.classes.argmax(-1)
        scores = logits.sigmoid().flatten(1, 2)
        presence = humans.scores[..., None].expand(-1, -1, self.things).flatten(1)
        return *boxes.split(4, -1), labels.int().repeat(1, self.people), scores, presence

    def loss(self, hidden_states: Tensor, batch_data_samples: Sequence[DetDataSample]) -> dict:
        """Cross-entropy against the pair that the metric would count for each true pair."""
        shapes = hidden_states.new_tensor(
            [s.img_shape for s in batch_data_samples], dtype=torch.float
        )
        logits, humans, objects = self(hidden_states, shapes)
        targets = torch.zeros_like(logits).flatten(1, 2)
        for index, truth in enumerate(sample.gt_instances for sample in batch_data_samples):
            merits = [
                (bbox_overlaps(true, found.boxes[index]) >= 0.5) * found.scores[index]
                for true, found in ((truth.human_boxes, humans), (truth.object_boxes, objects))
            ]
            merit, best = (merits[0][:, :, None] * merits[1][:, None]).flatten(1).max(1)
            targets[index].index_add_(0, best, truth.verbs * (merit[:, None] > 0))
        entropy = F.binary_cross_entropy_with_logits(
            logits.flatten(1, 2), targets.clamp(max=1), reduction="sum"
        )
        return dict(loss_pairs=entropy / len(logits))

    def geometry_loss(self, batch_data_samples: Sequence[DetDataSample]) -> dict:
        """Pair every annotated person with every annotated box, people included."""
        rows = []
        for truth in (sample.gt_instances for sample in batch_data_samples):
            humans, human_of = _distinct(truth.human_boxes)
            boxes, box_of = _distinct(torch.cat([truth.object_boxes, humans]))
            labels = torch.full_like(boxes[:, 0], PERSON, dtype=torch.long)
            labels[box_of[: len(truth)]] = truth.labels
            verbs = truth.verbs.new_zeros(len(humans), len(boxes), truth.verbs.shape[1])
            verbs[human_of, box_of[: len(truth)]] = truth.verbs
            human, thing = (humans[:, None] != boxes).any(-1).nonzero(as_tuple=True)
            rows.append((humans[human], boxes[thing], labels[thing], verbs[human, thing]))
        humans, objects, labels, verbs = (torch.cat(column)[:, None] for column in zip(*rows))
        humans, objects = (
            b + JITTER * torch.randn_like(b) * (b[..., 2:] - b[..., :2]).repeat(1, 1, 2)
            for b in (humans, objects)
        )
        logits = self.geometry(humans, objects, F.one_hot(labels, len(self.possible)).float())[0]
        entropy = F.binary_cross_entropy_with_logits(logits[:, 0].float(), verbs, reduction="sum")
        return dict(loss_geometry=entropy / len(batch_data_samples))
