"""Interaction models on single pictures, in PyTorch. For speed, export them."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.dataset import Compose
from mmengine.registry import DefaultScope

from mmhri.apis.inferencer import PictureInferencer
from mmhri.models.detectors.decoder_attention import decoder_attention
from mmhri.models.heads.hoi_head import HOIHead
from mmhri.registry import INFERENCERS
from mmhri.runtime import Frame, InputError
from mmhri.runtime.interactions.detector import THRESHOLD, Interaction
from mmhri.visualization.hoi_visualizer import draw_hoi_sample, interactions_of

NO_PAIRS = dict(
    human_boxes=np.zeros((0, 4)),
    object_boxes=np.zeros((0, 4)),
    **{key: np.zeros(0) for key in ("labels", "has_object", "verbs")},
)


@INFERENCERS.register_module()
class InteractionInferencer(PictureInferencer):
    """Its ``predictions`` are each picture's ``Interaction``s that score above ``threshold``.

    With ``attention=True``, a drawing also shows where the decoder looked for the best of them.
    """

    shipped = "configs/pairs/pairs_r50_1xb16-8e_vcoco-mini.py", "hoi_default.safetensors"
    forward_kwargs = {"threshold", "attention"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "verbs" not in self.names:
            raise InputError("expected a checkpoint that names its objects and verbs")
        with DefaultScope.overwrite_default_scope("mmhri"):
            self.prepare = Compose(self.cfg.test_dataloader.dataset.pipeline)

    @torch.no_grad()
    def forward(
        self, inputs: Sequence[Frame], threshold: float = THRESHOLD, attention: bool = False
    ) -> list[DetDataSample]:
        if attention and not isinstance(self.model.bbox_head, HOIHead):
            raise InputError(
                "only SSRT and QPIC have a query, and so an attention map, for each pair"
            )
        samples = []
        for frame in inputs:  # one at a time, so that no picture is padded
            packed = self.prepare(dict(NO_PAIRS, img=frame.color))
            with decoder_attention(self.model) as maps:
                [sample] = self.model.test_step({key: [value] for key, value in packed.items()})
            found = sample.pred_instances = sample.pred_instances[
                sample.pred_instances.scores > threshold
            ]
            if attention and len(found):
                sample.attention = maps()[0, found.queries[0]].cpu()
            samples.append(sample)
        return samples

    def draw(self, color: np.ndarray, sample: DetDataSample) -> np.ndarray:
        return draw_hoi_sample(color, sample, self.names)

    def plain(self, sample: DetDataSample) -> list[Interaction]:
        return interactions_of(sample, self.names)
