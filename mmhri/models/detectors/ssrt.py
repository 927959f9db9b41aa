"""SSRT: DETR with two necks between its encoder and decoder. Without them it is QPIC.

What to look at and where: Semantic and Spatial Refined Transformer for detecting human-object
interactions (Iftekhar et al., CVPR 2022), https://arxiv.org/abs/2204.00746

QPIC: Query-Based Pairwise Human-Object Interaction Detection with Image-Wide Contextual
Information (Tamura et al., CVPR 2021), https://arxiv.org/abs/2103.05399
"""

from typing import Any

from mmdet.structures import DetDataSample
from torch import Tensor, nn

from mmhri.models.detectors.pair_detector import Encoded, PairDetector, image_shapes
from mmhri.models.necks.candidates import Samples
from mmhri.models.necks.support_features import Support
from mmhri.registry import MODELS, build_optional
from mmhri.runtime.errors import InputError

# The (layers, batch, queries, channels) states, and what refined the queries.
Decoded = tuple[Tensor, Support | None]


class _NoAttention(nn.Module):
    def forward(self, query: Tensor, **kwargs: Any) -> Tensor:
        return query


@MODELS.register_module()
class SSRT(PairDetector):
    """Each query gives one human-object pair with its verbs.

    Args:
        decoder_self_attention: The paper's decoder has none.
    """

    def __init__(
        self,
        support_generator: dict | None = None,
        query_refiner: dict | None = None,
        decoder_self_attention: bool = True,
        **kwargs: Any,
    ) -> None:
        if (support_generator is None) != (query_refiner is None):
            raise InputError("expected both of support_generator and query_refiner, or neither")
        self.neck_configs = support_generator, query_refiner
        self.decoder_self_attention = decoder_self_attention
        super().__init__(**kwargs)

    def _init_layers(self) -> None:
        super()._init_layers()
        self.support_generator, self.query_refiner = map(build_optional, self.neck_configs)
        if not self.decoder_self_attention:
            for layer in self.decoder.layers:
                layer.self_attn = _NoAttention()
                layer.norms[0] = nn.Identity()

    def fit_dataset(self, dataset: Any) -> None:
        super().fit_dataset(dataset)
        if self.support_generator is not None:
            self.support_generator.fit(dataset)

    def decode(self, encoded: Encoded, samples: Samples = None) -> Decoded:
        if self.support_generator is None:
            return self.decode_queries(encoded), None
        memory, positions, padding = encoded
        support = self.support_generator(memory, padding, samples)
        queries, _ = self.pre_decoder(memory)
        refined = self.query_refiner(queries["query_pos"], support.features)
        decoded = self.forward_decoder(
            query=refined.content,
            query_pos=refined.position,
            memory=memory,
            memory_mask=padding,
            memory_pos=positions,
        )
        return decoded["hidden_states"] + refined.output, support

    def head_input(self, images: Tensor, shapes: Tensor) -> Tensor:
        states, _ = self.decode(self.encode(images, shapes))
        return states

    def run(self, images: Tensor, samples: list[DetDataSample]) -> Decoded:
        """Run everything before the head."""
        return self.decode(self.encode(images, image_shapes(images, samples)), samples)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        return self.loss_from(self.run(batch_inputs, batch_data_samples), batch_data_samples)

    def loss_from(self, decoded: Decoded, samples: list[DetDataSample]) -> dict:
        states, support = decoded
        losses = self.bbox_head.loss(states, samples)
        if self.support_generator is not None:
            losses |= self.support_generator.loss(support, samples)
        return losses

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample], rescale: bool = True
    ) -> list[DetDataSample]:
        decoded = self.run(batch_inputs, batch_data_samples)
        return self.predict_from(decoded, batch_data_samples, rescale)

    def predict_from(
        self, decoded: Decoded, samples: list[DetDataSample], rescale: bool
    ) -> list[DetDataSample]:
        states, support = decoded
        if support is not None and support.candidates is not None:
            for sample, candidates in zip(samples, support.candidates, strict=True):
                sample.candidates = candidates
        found = self.bbox_head.predict(states, samples, rescale)
        return self.add_pred_to_datasample(samples, found)
