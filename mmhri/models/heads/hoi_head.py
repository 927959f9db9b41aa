"""The interaction heads that SSRT shares with QPIC."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_xyxy_to_cxcywh
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import MLP

from mmhri.models.task_modules.hoi_assigner import PairOutputs, PairTargets
from mmhri.registry import MODELS, TASK_UTILS
from mmhri.runtime.interactions.detector import NOTHING, select_triplets


def pair_targets(samples: Sequence[DetDataSample]) -> PairTargets:
    columns = []
    for sample in samples:
        pairs, (height, width) = sample.gt_instances, sample.img_shape
        size = pairs.human_boxes.new_tensor([width, height] * 2)
        boxes = [bbox_xyxy_to_cxcywh(b / size) for b in (pairs.human_boxes, pairs.object_boxes)]
        columns.append((pairs.labels, pairs.verbs, *boxes, pairs.has_object))
    padded = [pad_sequence(list(column), batch_first=True) for column in zip(*columns)]
    return PairTargets._make([*padded, [len(sample.gt_instances) for sample in samples]])


def triplet_instances(outputs: Sequence[np.ndarray], shape: Sequence[int]) -> InstanceData:
    """Turn one picture's decoded outputs into ``pred_instances``, as the runtime selects them."""
    triplets = select_triplets(outputs, shape)._asdict()
    return InstanceData(**{key: torch.from_numpy(values) for key, values in triplets.items()})


class TripletHead(BaseModule):
    """What every interaction head has: DETR's class and box layers, and the possible pairs."""

    def __init__(self, num_objects: int, num_verbs: int, embed_dims: int) -> None:
        super().__init__()
        self.object_classifier = nn.Linear(embed_dims, num_objects + 1)
        self.object_box = MLP(embed_dims, [embed_dims] * 2 + [4])
        self.register_buffer("possible", torch.ones(num_objects, num_verbs))
        self.register_buffer("is_nothing", torch.zeros(num_objects))

    def fit(self, names: dict) -> None:
        self.possible.zero_()[tuple(zip(*names["pairs"]))] = 1
        self.is_nothing.copy_(torch.tensor([name == NOTHING for name in names["objects"]]))

    def decode(self, hidden_states: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        """Give a batch of what ``select_triplets`` takes, for pictures of (batch, 2) shapes."""
        raise NotImplementedError

    def predict(
        self, hidden_states: Tensor, batch_data_samples: Sequence[DetDataSample], rescale: bool
    ) -> list[InstanceData]:
        shapes = self.possible.new_tensor([sample.img_shape for sample in batch_data_samples])
        decoded = (output.detach().cpu().numpy() for output in self.decode(hidden_states, shapes))
        return [
            triplet_instances(outputs, sample.ori_shape if rescale else sample.img_shape)
            for outputs, sample in zip(zip(*decoded), batch_data_samples)
        ]


@MODELS.register_module()
class HOIHead(TripletHead):
    """Two boxes, an object class and verbs for each query, shared by the decoder's layers."""

    def __init__(
        self,
        num_objects: int,
        num_verbs: int,
        loss: dict,
        train_cfg: dict,
        test_cfg: dict | None = None,
        embed_dims: int = 256,
    ) -> None:
        super().__init__(num_objects, num_verbs, embed_dims)
        self.verb_classifier = nn.Linear(embed_dims, num_verbs)
        self.human_box = MLP(embed_dims, [embed_dims] * 2 + [4])
        nn.init.constant_(self.verb_classifier.bias, -4.0)  # nearly every query has no verb
        self.criterion = MODELS.build(loss)
        self.assigner = TASK_UTILS.build(train_cfg["assigner"])

    def forward(self, hidden_states: Tensor) -> PairOutputs:
        """Take (layers, batch, queries, channels). The heads stay in float32."""
        with torch.autocast(hidden_states.device.type, enabled=False):
            states = hidden_states.float()
            return PairOutputs(
                self.object_classifier(states),
                self.verb_classifier(states),
                self.human_box(states).sigmoid(),
                self.object_box(states).sigmoid(),
            )

    def loss(self, hidden_states: Tensor, batch_data_samples: Sequence[DetDataSample]) -> dict:
        outputs, targets = self(hidden_states), pair_targets(batch_data_samples)
        with torch.autocast(hidden_states.device.type, enabled=False):
            return self.criterion(outputs, targets, self.assigner.assign(outputs, targets))

    def decode(self, hidden_states: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        """Scores follow the paper's Eq. 4. An absent object takes its human's box."""
        objects, verbs, humans, things = (output[0] for output in self(hidden_states[-1:]))
        confidence, labels = objects.softmax(-1)[..., :-1].max(-1)
        scores = verbs.sigmoid() * confidence[..., None] * self.possible[labels]
        things = things + self.is_nothing[labels][..., None] * (humans - things)
        return *map(bbox_cxcywh_to_xyxy, (humans, things)), labels.int(), scores, confidence
