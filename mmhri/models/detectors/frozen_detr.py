"""The default interaction model: the public DETR, frozen, and a head that pairs its boxes.

End-to-End Object Detection with Transformers (Carion et al., ECCV 2020),
https://arxiv.org/abs/2005.12872
"""

from typing import Any

import torch
from mmdet.structures import DetDataSample
from mmengine.dist import broadcast
from torch import Tensor

from mmhri.models.detectors.detr_weights import detr_state
from mmhri.models.detectors.pair_detector import PairDetector, image_shapes
from mmhri.models.heads.region_features import pooled
from mmhri.registry import MODELS

FITTED_PICTURES, FITTED_BOXES = 400, 10  # what the region features are fitted on


@MODELS.register_module()
class FrozenDETRPairs(PairDetector):
    """Takes a ``PairHead``. A checkpoint of the head alone is completed from ``pretrained``.

    Args:
        stage: ``geometry`` learns from annotated boxes with no picture. ``appearance`` then learns
            from what DETR finds: in the samples of a ``DETRViewDataset``, or in pictures, which it
            sees once each way round.
    """

    def __init__(self, stage: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stage = stage
        self.descriptions: dict[tuple, Tensor] = {}
        self.freeze(self.backbone, self.neck, self.encoder, self.decoder)
        self.requires_grad_(False)
        getattr(self.bbox_head, stage).requires_grad_(True)
        self.register_load_state_dict_pre_hook(FrozenDETRPairs._complete)

    def _complete(self, state: dict, prefix: str, *rest: Any) -> None:
        if self.pretrained and f"{prefix}query_embedding.weight" not in state:
            for name, weight in detr_state(self.pretrained).items():
                state[prefix + name] = weight

    def own_state(self) -> dict[str, Tensor]:
        """Give what is not DETR's, or is picked from it by class."""
        return {
            name: weight
            for name, weight in self.state_dict().items()
            if name.startswith("bbox_head.") and not name.startswith("bbox_head.object_box")
        }

    def run_detr(self, images: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """Give each query's last state, and the backbone's mean features in its box."""
        grids = self.backbone(images)
        encoded = self.encode_grid(self.neck(grids)[-1], images, shapes)
        states = self.decode_queries(encoded)[-1].float()
        with torch.autocast(images.device.type, enabled=False):
            boxes, _ = self.bbox_head.detect(states, shapes)
            return states, pooled(grids[-1].float(), boxes)

    def _described(self, states: Tensor, features: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return torch.cat([states, self.bbox_head.regions(features)], -1)

    def head_input(self, images: Tensor, shapes: Tensor) -> Tensor:
        return self._described(*self.run_detr(images, shapes))[None]

    @torch.no_grad()
    def _detr_outputs(self, image: Tensor, sample: DetDataSample) -> tuple[Tensor, Tensor]:
        """Give ``run_detr``'s outputs for one sample, which may have brought them along."""
        if "detr_states" in sample:
            return sample.detr_states.float(), sample.detr_features.float()
        height, width = sample.img_shape
        images = image[None, :, :height, :width]
        states, features = self.run_detr(images, image_shapes(images, [sample]))
        return states[0], features[0]

    @torch.no_grad()
    def fit_dataset(self, dataset: Any) -> None:
        super().fit_dataset(dataset)
        head, fitted_on = self.bbox_head, []
        if self.stage == "geometry" or head.regions.basis.any():
            return
        self.train()  # which puts the frozen parts in evaluation mode
        for index in range(0, len(dataset), max(len(dataset) // FITTED_PICTURES, 1)):
            batch = self.data_preprocessor({key: [value] for key, value in dataset[index].items()})
            states, features = self._detr_outputs(batch["inputs"][0], batch["data_samples"][0])
            scores = head.object_classifier(states).softmax(-1)[:, :-1].amax(-1)
            fitted_on.append(features[scores.topk(FITTED_BOXES).indices])
        head.regions.fit(torch.cat(fitted_on))
        for statistic in head.regions.buffers():
            broadcast(statistic)

    def _description(self, image: Tensor, sample: DetDataSample) -> Tensor:
        if "detr_states" in sample:
            return self._described(*self._detr_outputs(image, sample))
        key = sample.img_path, sample.img_shape, sample.get("flip", False)
        if key not in self.descriptions:
            self.descriptions[key] = self._described(*self._detr_outputs(image, sample))
        return self.descriptions[key]

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        if self.stage == "geometry":
            return self.bbox_head.geometry_loss(batch_data_samples)
        described = torch.stack(list(map(self._description, batch_inputs, batch_data_samples)))
        return self.bbox_head.loss(described[None], batch_data_samples)
