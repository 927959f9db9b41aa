"""Interaction models on single pictures, in PyTorch. For speed, export them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.dataset import Compose
from mmengine.registry import DefaultScope

from mmhri.apis.inferencer import PictureInferencer
from mmhri.models.detectors.decoder_attention import decoder_attention
from mmhri.models.detectors.pair_detector import PairDetector
from mmhri.models.heads.hoi_head import HOIHead, triplet_instances
from mmhri.registry import INFERENCERS
from mmhri.runtime import Frame, InputError
from mmhri.runtime.interactions.detector import THRESHOLD, Interaction, letterbox
from mmhri.runtime.interactions.fusion import Pairs, with_closer_looks
from mmhri.visualization.hoi_visualizer import draw_hoi_sample, interactions_of


@INFERENCERS.register_module()
class InteractionInferencer(PictureInferencer):
    """Its ``predictions`` are each picture's ``Interaction``s that score above ``threshold``.

    With ``attention=True``, a drawing also shows where the decoder looked for the best of them.
    """

    shipped = "configs/pairs/pairs_r50_1xb16-2e_views.py", "hoi_default.safetensors"
    model_types = (PairDetector,)
    forward_kwargs = {"threshold", "attention"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "verbs" not in self.names:
            raise InputError("expected a checkpoint that names its objects and verbs")
        with DefaultScope.overwrite_default_scope("mmhri"):
            self.prepare = Compose(self.cfg.test_dataloader.dataset.pipeline)

    def _look(self, color: np.ndarray) -> Pairs:
        device = self.model.data_preprocessor.device
        inputs = (
            torch.from_numpy(each).to(device) for each in letterbox(color, self.cfg.view_size)
        )
        return Pairs._make(batch[0].cpu().numpy() for batch in self.model.pairs_graph(*inputs))

    def _predicted(self, color: np.ndarray) -> DetDataSample:
        """A config with a ``view_size`` is run as the runtime runs it, with closer looks."""
        if "view_size" in self.cfg:
            found = triplet_instances(with_closer_looks(self._look, color), color.shape)
            shapes = dict(ori_shape=color.shape[:2], img_shape=color.shape[:2])
            return DetDataSample(pred_instances=found, metainfo=shapes)
        packed = self.prepare(dict(img=color))
        return self.model.test_step({key: [value] for key, value in packed.items()})[0]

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
            with decoder_attention(self.model) as maps:
                sample = self._predicted(frame.color)
            found = sample.pred_instances[sample.pred_instances.scores > threshold]
            sample.pred_instances = found
            if attention and len(found):
                sample.attention = maps()[0, found.queries[0]].cpu()
            samples.append(sample)
        return samples

    def draw(self, color: np.ndarray, sample: DetDataSample) -> np.ndarray:
        return draw_hoi_sample(color, sample, self.names)

    def plain(self, sample: DetDataSample) -> list[Interaction]:
        return interactions_of(sample, self.names)
