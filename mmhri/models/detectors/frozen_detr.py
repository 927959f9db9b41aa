"""The default interaction model: the public DETR, frozen, and a head that pairs its boxes."""

from __future__ import annotations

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
            from what DETR finds in photographs, which it sees once each way round.
    """

    def __init__(self, stage: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stage = stage
        self.states: dict[tuple, Tensor] = {}
        self.freeze(self.backbone, self.neck, self.encoder, self.decoder)
        self.requires_grad_(False)
        getattr(self.bbox_head, stage).requires_grad_(True)
        self.register_load_state_dict_pre_hook(FrozenDETRPairs._complete)

    def _complete(self, state: dict, prefix: str, *rest: Any) -> None:
        if self.pretrained and f"{prefix}query_embedding.weight" not in state:
            state.update({prefix + k: v for k, v in detr_state(self.pretrained).items()})

    def own_state(self) -> dict[str, Tensor]:
        """Give what is not DETR's, or is picked from it by class."""
        state, box = self.state_dict(), "bbox_head.object_box"
        return {k: v for k, v in state.items() if k.startswith("bbox_head") and box not in k}

    def _look(self, images: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give each query's last state, the backbone's features in its box, and its score."""
        grids = self.backbone(images)
        encoded = self.encode_grid(self.neck(grids)[-1], images, shapes)
        states = self.decode_queries(encoded)[-1].float()
        with torch.autocast(images.device.type, enabled=False):
            boxes, chances = self.bbox_head.detect(states, shapes)
            return states, pooled(grids[-1].float(), boxes), chances.amax(-1)

    def head_input(self, images: Tensor, shapes: Tensor) -> Tensor:
        states, features, _ = self._look(images, shapes)
        with torch.autocast(images.device.type, enabled=False):
            return torch.cat([states, self.bbox_head.regions(features)], -1)[None]

    @torch.no_grad()
    def fit_dataset(self, dataset: Any) -> None:
        super().fit_dataset(dataset)
        regions, seen = self.bbox_head.regions, []
        if self.stage == "geometry" or regions.basis.any():
            return
        self.train()  # which puts the frozen parts in evaluation mode
        for index in range(0, len(dataset), -(-len(dataset) // FITTED_PICTURES)):
            batch = self.data_preprocessor({key: [value] for key, value in dataset[index].items()})
            shapes = batch["inputs"].new_tensor([batch["data_samples"][0].img_shape])
            _, features, scores = self._look(batch["inputs"], shapes)
            seen.append(features[0, scores[0].topk(FITTED_BOXES).indices])
        regions.fit(torch.cat(seen))
        for statistic in regions.buffers():
            broadcast(statistic)

    @torch.no_grad()
    def _last_states(self, image: Tensor, sample: DetDataSample) -> Tensor:
        key = sample.img_path, sample.img_shape, sample.get("flip", False)
        if key not in self.states:
            image = image[None, :, : sample.img_shape[0], : sample.img_shape[1]]
            self.states[key] = self.head_input(image, image_shapes(image, [sample]))[0, 0]
        return self.states[key]

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        if self.stage == "geometry":
            return self.bbox_head.geometry_loss(batch_data_samples)
        states = torch.stack(list(map(self._last_states, batch_inputs, batch_data_samples)))
        return self.bbox_head.loss(states[None], batch_data_samples)
