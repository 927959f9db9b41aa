"""The pair head's networks: for the boxes' geometry, for what DETR sees, and for rival pairs.

In shapes, H counts the people and O the candidate objects. Inputs that were made by hand are scaled
to lie within a few units of zero, since no layer here normalises them.
"""

from typing import NamedTuple

import torch
from mmdet.structures.bbox import bbox_overlaps
from torch import Tensor, nn
from torchvision.ops import MLP

EPSILON = 1e-4  # keeps logarithms finite
HUMANS, OBJECTS, VERBS = 1, 2, 3  # the axes of (batch, H, O, verbs)
APART, REPEATED = 0.3, 0.5  # from the first IoU to the second, a box comes to count as a repeat
RANK_SOFTNESS = 0.05  # scores that differ by less are only partly ranked, so rounding is harmless
DETECTION_POWER = 2  # of each box's score in the prior; UPT (Zhang et al. 2022) takes 2.8 at test
GEOMETRY_FEATURES, EVIDENCE_FEATURES, CROWDING_FEATURES, RIVALRY_FEATURES = 27, 12, 4, 6
EVIDENCE_LIMIT = 6


class Detections(NamedTuple):
    """Some of DETR's detections.

    Attributes:
        boxes: (batch, N, 4) corners in pixels.
        scores: (batch, N).
        classes: (batch, N, classes) probabilities, given that the box holds an object.
        states: (batch, N, channels) from the decoder's last layer.
        regions: (batch, N, components) of the backbone's features in each box.
        crowding: (batch, N, 4), as the function of that name gives it.
    """

    boxes: Tensor
    scores: Tensor
    classes: Tensor
    states: Tensor
    regions: Tensor
    crowding: Tensor


def _not_itself(boxes: Tensor) -> Tensor:
    """Give (N, N) ones with a zero diagonal, without EyeLike, which TensorRT 8.5 lacks."""
    order = torch.arange(int(boxes.shape[1]), device=boxes.device).float()
    return (order[:, None] - order).abs().clamp(max=1)


def _overlaps_with_others(boxes: Tensor) -> Tensor:
    return _not_itself(boxes) * bbox_overlaps(boxes, boxes)


def _zero(layer: nn.Module) -> None:
    """Make a correcting branch start as no correction."""
    nn.init.zeros_(layer.get_parameter("weight"))


def crowding(boxes: Tensor, probabilities: Tensor, classes: Tensor) -> Tensor:
    """Describe (batch, N) detections by the others, since DETR splits its belief among repeats."""
    scores = probabilities.amax(-1)
    # Each of these is (batch, this detection, another).
    overlaps = bbox_overlaps(boxes, boxes)
    same_class = _not_itself(boxes) * (classes @ probabilities.transpose(1, 2))
    is_repeat = ((overlaps - APART) / (REPEATED - APART)).clamp(0, 1)
    is_better = ((scores[:, None, :] - scores[:, :, None]) / RANK_SOFTNESS).sigmoid()

    belief_here = ((is_repeat * same_class).sum(-1) + 0.01).log() / 2
    belief_anywhere = (same_class.sum(-1) + 0.1).log() / 2
    covered_by_better = 2 * (overlaps * is_better * same_class).amax(-1)
    class_certainty = 2 * classes.amax(-1)
    return torch.stack([belief_here, belief_anywhere, covered_by_better, class_certainty], -1)


def every_pair(humans: Tensor, objects: Tensor) -> Tensor:
    """Join (batch, H, a) and (batch, O, b) as (batch, H, O, a + b)."""
    rows = humans[:, :, None].expand(-1, -1, int(objects.shape[1]), -1)
    columns = objects[:, None].expand(-1, int(humans.shape[1]), -1, -1)
    return torch.cat([rows, columns], -1)


def pair_geometry(humans: Tensor, objects: Tensor) -> Tensor:
    """Describe (batch, H, O) pairs of boxes so that place, size and mirroring do not matter."""
    human_low, human_high, object_low, object_high = every_pair(humans, objects).split(2, -1)
    human_size = (human_high - human_low).clamp(min=1)
    object_size = (object_high - object_low).clamp(min=1)

    # The object's two corners and its centre, from the human's centre and in the human's sides.
    offset = (object_low + object_high - human_low - human_high) / (2 * human_size)
    centre = torch.cat([offset[..., :1].abs(), offset[..., 1:]], -1)
    half = object_size / (2 * human_size)
    places = torch.cat([centre - half, centre, centre + half], -1)
    places = places / (1 + places.abs() / 2)  # what is far away approaches 2
    waves = [(4 * places).sin(), (4 * places).cos()]  # finer detail, as in a position encoding

    human_aspect = human_size[..., :1] / human_size[..., 1:]
    log_sizes = torch.cat([object_size / human_size, human_aspect], -1).log()

    shared = (torch.min(human_high, object_high) - torch.max(human_low, object_low)).clamp(min=0)
    shared_sides = [shared / human_size, shared / object_size]
    shared_areas = [sides[..., :1] * sides[..., 1:] for sides in shared_sides]
    return torch.cat([places, *waves, log_sizes, *shared_sides, *shared_areas], -1)


class GeometryNet(nn.Module):
    """Verbs from two boxes and the object's class. Its hidden features are passed on too."""

    def __init__(self, num_objects: int, num_verbs: int, width: int) -> None:
        super().__init__()
        self.classes = nn.Linear(num_objects, width)
        self.boxes = nn.Linear(GEOMETRY_FEATURES, width)
        self.body = nn.Sequential(nn.ReLU(), MLP(width, [width, width], dropout=0.1), nn.ReLU())
        self.verbs = nn.Linear(width, num_verbs)
        self.context_pair = nn.Linear(width, width)
        self.context_person = MLP(num_verbs, [64, width])
        self.context_verbs = nn.Sequential(nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, num_verbs))
        nn.init.normal_(self.classes.weight, std=0.3)  # an embedding, as its input is one-hot
        nn.init.constant_(self.verbs.bias, -3.0)  # most verbs are false of most pairs
        _zero(self.context_verbs[-1])

    def forward(self, humans: Tensor, objects: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        joined = self.boxes(pair_geometry(humans, objects)) + self.classes(classes)[:, None]
        hidden = self.body(joined)
        return self.verbs(hidden), hidden

    def in_context(self, logits: Tensor, hidden: Tensor, activity: Tensor) -> Tensor:
        """Correct logits by the person's score for each verb: with a bat in hand, a ball is hit."""
        context = self.context_pair(hidden) + self.context_person(activity)
        return logits + self.context_verbs(context)


def _confidence_and_size(found: Detections, shapes: Tensor) -> Tensor:
    """Give (batch, N, 3): the logarithms of the score, of the doubt, and of the size."""
    sides = found.boxes[..., 2:] - found.boxes[..., :2]
    size = sides.sum(-1) / shapes.sum(1, keepdim=True)
    doubt = 1 - found.scores
    logs = [(found.scores + EPSILON).log(), (doubt + EPSILON).log() / 3, (size + EPSILON).log()]
    return torch.stack(logs, -1)


class AppearanceNet(nn.Module):
    """Corrects the geometry's logits, so that they give the probability that a triplet is right.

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
        self.evidence = MLP(EVIDENCE_FEATURES, [32, 32, 1])
        self.context_boxes = nn.Linear(2 * CROWDING_FEATURES, 32, bias=False)
        self.human = nn.Sequential(nn.Dropout(dropout), nn.Linear(embed_dims, width))
        self.object = nn.Sequential(nn.Dropout(dropout), nn.Linear(embed_dims, width))
        self.region_human = nn.Sequential(nn.Dropout(0.5), nn.Linear(region_dims, width))
        self.region_object = nn.Sequential(nn.Dropout(0.5), nn.Linear(region_dims, width))
        self.layout = nn.Linear(geometry_width + num_verbs, width)
        self.verbs = nn.Sequential(nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, num_verbs))
        self.rivalry = RivalryNet(num_verbs)
        _zero(self.evidence[-2])  # torchvision's MLP ends in a dropout
        _zero(self.verbs[-1])

    def forward(
        self,
        logits: Tensor,
        hidden: Tensor,
        humans: Detections,
        objects: Detections,
        shapes: Tensor,
    ) -> Tensor:
        """Take the geometry's (batch, H, O, ...) and the pictures' (batch, 2) shapes."""
        boxes = every_pair(*(_confidence_and_size(found, shapes) for found in (humans, objects)))
        log_box_scores = boxes[..., 0:1] + boxes[..., 3:4]
        prior = (logits.sigmoid() + EPSILON).log() + DETECTION_POWER * log_box_scores
        crowded = every_pair(humans.crowding, objects.crowding)
        weighed = self._against_rivals(logits, prior, boxes, crowded)

        activity = prior.amax(OBJECTS, keepdim=True).exp().expand_as(prior)
        layout = self.layout(torch.cat([hidden, activity], -1))
        human = self.human(humans.states) + self.region_human(humans.regions)
        item = self.object(objects.states) + self.region_object(objects.regions)
        return prior + weighed + self.verbs(human[:, :, None] + item[:, None] + layout)

    def _against_rivals(
        self, logits: Tensor, prior: Tensor, boxes: Tensor, crowded: Tensor
    ) -> Tensor:
        rivals = [prior.amax(axis, keepdim=True) for axis in (HUMANS, OBJECTS, VERBS)]
        shares_of_best = [(prior - rival).exp() for rival in rivals]
        persons_best = prior.amax((OBJECTS, VERBS), keepdim=True)
        columns = [logits / 3, prior / 3, *shares_of_best, persons_best, *boxes.split(1, -1)]
        evidence = torch.stack([column.expand_as(prior) for column in columns], -1)
        evidence = evidence.clamp(-EVIDENCE_LIMIT, EVIDENCE_LIMIT)  # (batch, H, O, verbs, 12)

        first_layer, *later_layers = self.evidence
        hidden = first_layer(evidence) + self.context_boxes(crowded).unsqueeze(VERBS)
        for layer in later_layers:
            hidden = layer(hidden)
        return hidden[..., 0]


class RivalryNet(nn.Module):
    """Corrects the nearly final logits by one another: a person sits on one thing, not on two."""

    def __init__(self, num_verbs: int) -> None:
        super().__init__()
        self.same_verb = MLP(RIVALRY_FEATURES, [16, 1])
        self.other_verbs = nn.Linear(2 * num_verbs, num_verbs)
        _zero(self.same_verb[-2])
        _zero(self.other_verbs)

    def forward(self, logits: Tensor, humans: Tensor, objects: Tensor) -> Tensor:
        """Take (batch, H, O, verbs) logits, and the (batch, H, 4) and (batch, O, 4) boxes."""
        scores = logits.sigmoid()
        other_humans = scores.sum(HUMANS, keepdim=True) - scores
        other_objects = scores.sum(OBJECTS, keepdim=True) - scores
        repeated_humans = (_overlaps_with_others(humans) @ scores.flatten(2)).view_as(scores)
        repeated_objects = _overlaps_with_others(objects)[:, None] @ scores
        own = (logits / 5).clamp(min=-2)
        columns = [scores, other_humans, other_objects, repeated_humans, repeated_objects, own]
        by_same_verb = self.same_verb(2 * torch.stack(columns, -1))[..., 0]

        activity = scores.amax(OBJECTS, keepdim=True).expand_as(scores)
        return logits + by_same_verb + self.other_verbs(torch.cat([scores, activity], -1))
