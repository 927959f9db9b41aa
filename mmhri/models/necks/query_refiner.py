"""SSRT's query refiner (the paper's Section 3.3)."""

from __future__ import annotations

import torch
from mmdet.models.layers import DetrTransformerDecoder
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class QueryRefiner(BaseModule):
    """A transformer decoder in which the learnt queries attend to the support features.

    Args:
        residual: Add the result to the queries, starting from zero. Training then begins with
            DETR's own queries, which the pretrained decoder expects, rather than with noise.
    """

    def __init__(self, num_layers: int, layer_cfg: dict, residual: bool = True) -> None:
        super().__init__()
        self.residual = residual
        self.decoder = DetrTransformerDecoder(num_layers, layer_cfg, return_intermediate=False)
        if residual:
            nn.init.zeros_(self.decoder.post_norm.weight)

    def forward(self, queries: Tensor, support: Tensor) -> Tensor:
        """Refine (batch, queries, channels) with (batch, K, channels)."""
        nowhere = torch.zeros_like(support)  # the support features are a set, with no positions
        refined = self.decoder(queries, support, support, torch.zeros_like(queries), nowhere, None)[
            0
        ]
        return queries + refined if self.residual else refined
