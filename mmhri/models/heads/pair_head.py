"""Scores every pair of a frozen detector's people and objects."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import torch.nn.functional as F
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps
from torch import Tensor

from mmhri.models.heads.hoi_head import TripletHead
from mmhri.models.heads.pair_networks import (
    AppearanceNet,
    Detections,
    GeometryNet,
    across,
    crowding,
)
from mmhri.models.heads.region_features import RegionFeatures
from mmhri.registry import MODELS

PERSON = 0  # as in COCO
SINCE_0_1 = ".context_", ".region_", ".rivalry."  # parts of the names of later layers
JITTER = 0.04  # of a box's sides: about a detector's error


def _distinct(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return torch.unique(boxes, dim=0, return_inverse=True)


@MODELS.register_module()
class PairHead(TripletHead):
    """Holds DETR's class and box layers, and pairs its best ``people`` and ``things``.

    Its hidden states are the decoder's, followed by each box's ``region_dims`` from ``regions``.
    """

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
        backbone_channels: int = 2048,
        region_dims: int = 64,
        train_cfg: dict | None = None,
        test_cfg: dict | None = None,
    ) -> None:
        super().__init__(num_objects, num_verbs, embed_dims)
        self.people, self.things, self.widths = people, things, [embed_dims, region_dims]
        self.regions = RegionFeatures(backbone_channels, region_dims)
        self.geometry = GeometryNet(num_objects, num_verbs, geometry_width)
        self.appearance = AppearanceNet(
            num_verbs, geometry_width, embed_dims, region_dims, appearance_width, dropout
        )
        self.register_load_state_dict_pre_hook(PairHead._migrate)

    def _migrate(self, state: dict, prefix: str, *rest: Any) -> None:
        """A checkpoint from 0.1 lacks some layers. As zeros they change nothing."""
        for name, weight in self.named_parameters():
            if any(map(name.__contains__, SINCE_0_1)) and f"{prefix}geometry.verbs.weight" in state:
                state.setdefault(prefix + name, torch.zeros_like(weight))

    def train(self, mode: bool = True) -> PairHead:
        super().train(mode)
        self.geometry.train(mode and self.geometry.verbs.weight.requires_grad)
        return self

    def detect(self, states: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """Give DETR's pixel corners and class chances for the decoder's last states."""
        sides = torch.stack([shapes[:, 1], shapes[:, 0]] * 2, 1)[:, None]
        boxes = bbox_cxcywh_to_xyxy(self.object_box(states).sigmoid()) * sides
        return boxes, self.object_classifier(states).softmax(-1)[..., :-1]

    def _detections(self, described: Tensor, shapes: Tensor) -> list[Detections]:
        states, regions = described.split(self.widths, -1)
        boxes, chances = self.detect(states, shapes)
        classes = chances / (chances.sum(-1, keepdim=True) + 1e-9)
        parts, found = (boxes, classes, states, regions, crowding(boxes, chances, classes)), []
        for ranking, count in (
            (chances[..., PERSON], self.people),
            (chances.amax(-1), self.things),
        ):
            scores, chosen = ranking.topk(count)
            picked = [
                part.gather(1, chosen[..., None].expand(-1, -1, int(part.shape[-1])))
                for part in parts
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
            itself = 20 * (bbox_overlaps(humans.boxes, objects.boxes)[..., None] > 0.9).float()
            beliefs = (logits - itself).sigmoid() * objects.scores[:, None, :, None]
            logits = self.geometry.in_context(logits, hidden, beliefs.amax(2, keepdim=True))
            logits = self.appearance(logits - itself, hidden, humans, objects, shapes) - itself
            logits = self.appearance.rivalry(logits, humans.boxes, objects.boxes)
            return logits, humans, objects

    def decode(self, hidden_states: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        logits, humans, objects = self(hidden_states, shapes)
        sides = torch.stack([shapes[:, 1], shapes[:, 0]] * 4, 1)[:, None]
        boxes = across(humans.boxes, objects.boxes).flatten(1, 2) / sides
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
        rows, people = [], 0
        for truth in (sample.gt_instances for sample in batch_data_samples):
            humans, human_of = _distinct(truth.human_boxes)
            boxes, box_of = _distinct(torch.cat([truth.object_boxes, humans]))
            labels = torch.full_like(boxes[:, 0], PERSON, dtype=torch.long)
            labels[box_of[: len(truth)]] = truth.labels
            verbs = truth.verbs.new_zeros(len(humans), len(boxes), truth.verbs.shape[1])
            verbs[human_of, box_of[: len(truth)]] = truth.verbs
            human, thing = (humans[:, None] != boxes).any(-1).nonzero(as_tuple=True)
            pairs = humans[human], boxes[thing], labels[thing], verbs[human, thing]
            rows.append((*pairs, people + human))
            people += len(humans)
        humans, objects, labels, verbs, who = (torch.cat(column)[:, None] for column in zip(*rows))
        humans, objects = (
            b + JITTER * torch.randn_like(b) * (b[..., 2:] - b[..., :2]).repeat(1, 1, 2)
            for b in (humans, objects)
        )
        classes = F.one_hot(labels, len(self.possible)).float()
        alone, hidden = (each[:, 0, 0].float() for each in self.geometry(humans, objects, classes))
        detected = (2 * torch.rand_like(alone[:, :1]) - 0.3).clamp(0, 1)  # as a detector's scores
        doing = alone.new_zeros(people, alone.shape[1]).scatter_reduce(
            0, who.expand_as(alone), alone.detach().sigmoid() * detected, "amax"
        )
        both = torch.stack([alone, self.geometry.in_context(alone, hidden, doing[who[:, 0]])], 1)
        entropy = F.binary_cross_entropy_with_logits(both, verbs.expand_as(both), reduction="sum")
        return dict(loss_geometry=entropy / (2 * len(batch_data_samples)))
