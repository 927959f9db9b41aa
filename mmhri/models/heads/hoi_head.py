"""The interaction heads that SSRT shares with QPIC."""

from collections.abc import Sequence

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

PRIOR_LOGIT = -4.0  # nearly every query has no verb


def pair_targets(samples: Sequence[DetDataSample]) -> PairTargets:
    def padded(field: str) -> Tensor:
        return pad_sequence([s.gt_instances.get(field) for s in samples], batch_first=True)

    humans, objects = padded("human_boxes"), padded("object_boxes")
    shapes = [sample.img_shape for sample in samples]
    sizes = humans.new_tensor([[(width, height, width, height)] for height, width in shapes])
    return PairTargets(
        labels=padded("labels"),
        verbs=padded("verbs"),
        human_boxes=bbox_xyxy_to_cxcywh(humans / sizes),
        object_boxes=bbox_xyxy_to_cxcywh(objects / sizes),
        has_object=padded("has_object"),
        counts=[len(sample.gt_instances) for sample in samples],
    )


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
        objects, verbs = torch.tensor(names["pairs"]).T
        self.possible.zero_()
        self.possible[objects, verbs] = 1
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
            for outputs, sample in zip(zip(*decoded, strict=True), batch_data_samples, strict=True)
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
        nn.init.constant_(self.verb_classifier.bias, PRIOR_LOGIT)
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
        last_layer = PairOutputs(*(output[0] for output in self(hidden_states[-1:])))
        object_scores, labels = last_layer.object_logits.softmax(-1)[..., :-1].max(-1)
        verb_scores = last_layer.verb_logits.sigmoid() * self.possible[labels]
        scores = verb_scores * object_scores[..., None]  # (batch, queries, verbs)
        humans = bbox_cxcywh_to_xyxy(last_layer.human_boxes)
        objects = bbox_cxcywh_to_xyxy(last_layer.object_boxes)
        objects = torch.where(self.is_nothing[labels][..., None] > 0, humans, objects)
        return humans, objects, labels.int(), scores, object_scores
