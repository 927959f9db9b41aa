"""SSRT's query refiner (Section 3.3 of https://arxiv.org/abs/2204.00746)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.models.layers import DetrTransformerDecoder
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS
from mmhri.runtime.errors import InputError


class RefinedQueries(NamedTuple):
    """Each is (batch, queries, channels).

    Attributes:
        position: Steers the decoder's attention, as DETR's learnt queries do.
        content: What the decoder's first layer starts from. In DETR it is zero.
        output: Is added to what each decoder layer gives the head.
    """

    position: Tensor
    content: Tensor
    output: Tensor


@MODELS.register_module()
class QueryRefiner(BaseModule):
    """A transformer decoder in which the learnt queries attend to the support features.

    Args:
        residual: Add the result to DETR's queries, through projections that start at zero.
            Training then begins with what the pretrained decoder expects, rather than with noise.
            Otherwise the projections start as the identity, and the result replaces the queries.
        paths: Which fields of ``RefinedQueries`` the result reaches.
    """

    def __init__(
        self,
        num_layers: int,
        layer_cfg: dict,
        residual: bool = True,
        paths: Sequence[str] = RefinedQueries._fields,
    ) -> None:
        super().__init__()
        if not paths or not set(paths) <= set(RefinedQueries._fields):
            raise InputError(f"expected paths among {RefinedQueries._fields}, got {paths!r}")
        self.residual = residual
        self.decoder = DetrTransformerDecoder(num_layers, layer_cfg, return_intermediate=False)
        channels = self.decoder.embed_dims
        self.projections = nn.ModuleDict()
        for path in paths:
            # A matrix grows from zero far faster than a norm's gain, at one learning rate.
            projection = nn.Linear(channels, channels, bias=False)
            (nn.init.zeros_ if residual else nn.init.eye_)(projection.weight)
            self.projections[path] = projection
        self.register_load_state_dict_pre_hook(QueryRefiner._add_projections)

    def _add_projections(self, state: dict, prefix: str, *rest: Any) -> None:
        """A checkpoint of release 0.2 has none: its result went straight to the positions."""
        gain = state.get(f"{prefix}decoder.post_norm.weight")
        if gain is None or any(name.startswith(f"{prefix}projections.") for name in state):
            return
        identity = torch.eye(len(gain))
        for path in self.projections:
            weight = identity if path == "position" else torch.zeros_like(identity)
            state[f"{prefix}projections.{path}.weight"] = weight

    def forward(self, queries: Tensor, support: Tensor) -> RefinedQueries:
        """Refine (batch, queries, channels) with (batch, K, channels)."""
        zeros = torch.zeros_like(queries)
        [refined] = self.decoder(
            query=queries,
            key=support,
            value=support,
            query_pos=zeros,
            key_pos=torch.zeros_like(support),  # the support features are a set, with no order
            key_padding_mask=None,
        ).unbind()
        fields = dict(position=queries if self.residual else zeros, content=zeros, output=zeros)
        for path, projection in self.projections.items():
            fields[path] = fields[path] + projection(refined)
        return RefinedQueries(**fields)
