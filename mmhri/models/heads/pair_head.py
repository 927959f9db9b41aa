"""Scores every pair of a frozen detector's people and objects.

In shapes, H counts the people and O the candidate objects.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps
from mmengine.structures import InstanceData
from torch import Tensor

from mmhri.models.heads.hoi_head import TripletHead
from mmhri.models.heads.pair_networks import (
    OBJECTS,
    AppearanceNet,
    Detections,
    GeometryNet,
    crowding,
    every_pair,
)
from mmhri.models.heads.region_features import RegionFeatures
from mmhri.registry import MODELS

PERSON = 0  # as in COCO
SINCE_0_1 = ".context_", ".region_", ".rivalry."  # parts of the names of later layers
JITTER = 0.04  # of a box's sides: about a detector's error
MATCH_IOU = 0.5  # the metrics' own
SAME_BOX_IOU = 0.9
IMPOSSIBLE = 20  # taken from the logits of a person who is paired with their own box


class AnnotatedPairs(NamedTuple):
    """(N, 4) boxes, (N) object labels, (N, verbs) targets, and (N) numbers of the people."""

    humans: Tensor
    objects: Tensor
    labels: Tensor
    verbs: Tensor
    people: Tensor


def _annotated_pairs(truth: InstanceData, first_person: int) -> AnnotatedPairs:
    """Pair each annotated person of a picture with every other annotated box, people included."""
    humans, human_of_pair = truth.human_boxes.unique(dim=0, return_inverse=True)
    boxes, box_of = torch.cat([truth.object_boxes, humans]).unique(dim=0, return_inverse=True)
    box_of_pair = box_of[: len(truth)]
    labels = truth.labels.new_full((len(boxes),), PERSON)
    labels[box_of_pair] = truth.labels
    verbs = truth.verbs.new_zeros(len(humans), len(boxes), truth.verbs.shape[1])
    verbs[human_of_pair, box_of_pair] = truth.verbs
    human, box = (humans[:, None] != boxes).any(-1).nonzero(as_tuple=True)
    return AnnotatedPairs(
        humans[human], boxes[box], labels[box], verbs[human, box], first_person + human
    )


def _jittered(boxes: Tensor) -> Tensor:
    sides = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
    return boxes + JITTER * torch.randn_like(boxes) * sides


def _rows(values: Tensor, chosen: Tensor) -> Tensor:
    """Pick (batch, K) rows of (batch, N, channels)."""
    return values.gather(1, chosen[..., None].expand(-1, -1, int(values.shape[-1])))


def _corner_scales(shapes: Tensor) -> Tensor:
    """Turn (batch, 2) heights and widths into (batch, 1, 4) widths and heights, for corners."""
    return torch.stack([shapes[:, 1], shapes[:, 0]] * 2, 1)[:, None]


@MODELS.register_module()
class PairHead(TripletHead):
    """Holds DETR's class and box layers, and pairs its best detections.

    Its hidden states are the decoder's, followed by each box's ``region_dims`` from ``regions``.

    Args:
        people, things: How many of the likeliest people, and of the likeliest boxes, are paired.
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
        self.people, self.things = people, things
        self.widths = [embed_dims, region_dims]
        self.regions = RegionFeatures(backbone_channels, region_dims)
        self.geometry = GeometryNet(num_objects, num_verbs, geometry_width)
        self.appearance = AppearanceNet(
            num_verbs, geometry_width, embed_dims, region_dims, appearance_width, dropout
        )
        self.register_load_state_dict_pre_hook(PairHead._migrate)

    def _migrate(self, state: dict, prefix: str, *rest: Any) -> None:
        """A checkpoint from 0.1 lacks some layers. As zeros they change nothing."""
        if f"{prefix}geometry.verbs.weight" not in state:
            return
        for name, weight in self.named_parameters():
            if any(part in name for part in SINCE_0_1):
                state.setdefault(prefix + name, torch.zeros_like(weight))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.geometry.train(mode and self.geometry.verbs.weight.requires_grad)
        return self

    def detect(self, states: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """Give DETR's pixel corners and class probabilities for the decoder's last states."""
        boxes = bbox_cxcywh_to_xyxy(self.object_box(states).sigmoid()) * _corner_scales(shapes)
        return boxes, self.object_classifier(states).softmax(-1)[..., :-1]

    def detections(self, described: Tensor, shapes: Tensor) -> tuple[Detections, Detections]:
        """Give the likeliest people, and the likeliest boxes of any class."""
        states, regions = described.split(self.widths, -1)
        boxes, probabilities = self.detect(states, shapes)
        classes = probabilities / (probabilities.sum(-1, keepdim=True) + 1e-9)
        descriptions = classes, states, regions, crowding(boxes, probabilities, classes)

        def best(ranking: Tensor, count: int) -> Detections:
            scores, chosen = ranking.topk(count)
            return Detections(
                _rows(boxes, chosen), scores, *(_rows(each, chosen) for each in descriptions)
            )

        humans = best(probabilities[..., PERSON], self.people)
        return humans, best(probabilities.amax(-1), self.things)

    def pair_logits(self, humans: Detections, objects: Detections, shapes: Tensor) -> Tensor:
        """Give (batch, H, O, verbs) logits."""
        same_box = bbox_overlaps(humans.boxes, objects.boxes) > SAME_BOX_IOU
        penalty = IMPOSSIBLE * same_box[..., None].float()
        logits, hidden = self.geometry(humans.boxes, objects.boxes, objects.classes)
        scores = (logits - penalty).sigmoid() * objects.scores[:, None, :, None]
        logits = self.geometry.in_context(logits, hidden, scores.amax(OBJECTS, keepdim=True))
        logits = self.appearance(logits - penalty, hidden, humans, objects, shapes) - penalty
        return self.appearance.rivalry(logits, humans.boxes, objects.boxes)

    def forward(
        self, hidden_states: Tensor, shapes: Tensor
    ) -> tuple[Tensor, Detections, Detections]:
        """Give (batch, H, O, verbs) logits, and the people and objects that they are about."""
        with torch.autocast(hidden_states.device.type, enabled=False):
            humans, objects = self.detections(hidden_states[-1].float(), shapes)
            return self.pair_logits(humans, objects, shapes), humans, objects

    def decode(self, hidden_states: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        logits, humans, objects = self(hidden_states, shapes)
        scales = _corner_scales(shapes)
        # (batch, H, O, ...) -> (batch, pairs, ...), with a person's pairs side by side
        boxes = every_pair(humans.boxes / scales, objects.boxes / scales).flatten(1, 2)
        labels = objects.classes.argmax(-1).int().repeat(1, self.people)
        scores = logits.sigmoid().flatten(1, 2)
        human_scores = humans.scores[..., None].expand(-1, -1, self.things).flatten(1)
        return *boxes.split(4, -1), labels, scores, human_scores

    def targets(
        self, humans: Detections, objects: Detections, samples: Sequence[DetDataSample]
    ) -> Tensor:
        """Give (batch, pairs, verbs): a true pair's verbs go to the surest pair that matches it."""
        targets = []
        for index, sample in enumerate(samples):
            truth = sample.gt_instances
            human_merit, object_merit = (
                (bbox_overlaps(true, found.boxes[index]) >= MATCH_IOU) * found.scores[index]
                for true, found in ((truth.human_boxes, humans), (truth.object_boxes, objects))
            )
            merits = human_merit[:, :, None] * object_merit[:, None, :]  # (true pairs, H, O)
            merit, best = merits.flatten(1).max(1)
            verbs = truth.verbs.new_zeros(merits.shape[1] * merits.shape[2], truth.verbs.shape[1])
            targets.append(verbs.index_add(0, best, truth.verbs * (merit[:, None] > 0)))
        return torch.stack(targets).clamp(max=1)

    def loss(self, hidden_states: Tensor, batch_data_samples: Sequence[DetDataSample]) -> dict:
        """Cross-entropy, over the verbs that each sample is labelled for."""
        samples = batch_data_samples
        shapes = self.possible.new_tensor([sample.img_shape for sample in samples])
        logits, humans, objects = self(hidden_states, shapes)
        labelled = logits.new_ones(len(samples), 1, logits.shape[-1])
        for index, sample in enumerate(samples):
            labelled[index, :, sample.get("unlabelled_verbs", [])] = 0
        entropy = F.binary_cross_entropy_with_logits(
            logits.flatten(1, 2), self.targets(humans, objects, samples), labelled, reduction="sum"
        )
        return dict(loss_pairs=entropy / len(samples))

    def geometry_loss(self, batch_data_samples: Sequence[DetDataSample]) -> dict:
        """Cross-entropy on annotated boxes, for each pair alone and in its person's context."""
        pictures, people = [], 0
        for sample in batch_data_samples:
            pictures.append(_annotated_pairs(sample.gt_instances, people))
            people += len(sample.gt_instances)  # no fewer than its people
        pairs = AnnotatedPairs._make(map(torch.cat, zip(*pictures, strict=True)))

        # Each pair is given as a picture with one person and one object.
        classes = F.one_hot(pairs.labels, len(self.possible)).float()
        inputs = _jittered(pairs.humans), _jittered(pairs.objects), classes
        logits, hidden = self.geometry(*(each[:, None] for each in inputs))
        alone, hidden = logits[:, 0, 0].float(), hidden[:, 0, 0].float()

        # As a detector would, miss 15% of the objects, be sure of 35%, and doubt the rest.
        object_scores = (2 * torch.rand_like(alone[:, :1]) - 0.3).clamp(0, 1)
        scores = alone.detach().sigmoid() * object_scores
        activity = alone.new_zeros(people, alone.shape[1])  # each person's best score for each verb
        activity.scatter_reduce_(0, pairs.people[:, None].expand_as(alone), scores, "amax")
        in_context = self.geometry.in_context(alone, hidden, activity[pairs.people])

        both = torch.stack([alone, in_context])
        entropy = F.binary_cross_entropy_with_logits(
            both, pairs.verbs.expand_as(both), reduction="sum"
        )
        return dict(loss_geometry=entropy / (2 * len(batch_data_samples)))
