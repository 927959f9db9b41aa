"""The default interaction model: the public DETR, frozen, and a head that pairs its boxes."""

from __future__ import annotations

from typing import Any

import torch
from mmdet.structures import DetDataSample
from torch import Tensor

from mmhri.models.detectors.detr_weights import detr_state
from mmhri.models.detectors.ssrt import SSRT
from mmhri.registry import MODELS


@MODELS.register_module()
class FrozenDETRPairs(SSRT):
    """Takes a ``PairHead``. A checkpoint of the head alone is completed from ``pretrained``.

    Args:
        stage: ``geometry`` learns from annotated boxes with no picture. ``appearance`` then learns
            from what DETR finds in photographs, which it sees once each.
    """

    def __init__(self, stage: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stage = stage
        self.states: dict[tuple, Tensor] = {}
        self.frozen = [self.backbone, self.neck, self.encoder, self.decoder]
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

    @torch.no_grad()
    def _last_states(self, image: Tensor, sample: DetDataSample) -> Tensor:
        key = sample.img_path, sample.img_shape, sample.get("flip", False)
        if key not in self.states:
            image = image[None, :, : sample.img_shape[0], : sample.img_shape[1]]
            encoded = self.encode(image, image.new_tensor([sample.img_shape]))
            self.states[key] = self.decode(encoded)[0][-1, 0].float().clone()
        return self.states[key]

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        if self.stage == "geometry":
            return self.bbox_head.geometry_loss(batch_data_samples)
        states = torch.stack(list(map(self._last_states, batch_inputs, batch_data_samples)))
        return self.bbox_head.loss(states[None], batch_data_samples)
