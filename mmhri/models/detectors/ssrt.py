"""SSRT: mmdet's DETR with two necks between its encoder and decoder. Without them it is QPIC."""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple, Sequence

import torch
from mmdet.models.detectors import DETR
from mmdet.structures import DetDataSample
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mmhri.models.detectors.detr_weights import copy_class_rows, detr_state
from mmhri.models.necks.candidates import Samples
from mmhri.models.necks.support_features import Support
from mmhri.registry import MODELS, TASK_UTILS, build_optional
from mmhri.runtime.errors import InputError


class Encoded(NamedTuple):
    """(batch, places, channels) features and positions; (batch, places) true where padded."""

    memory: Tensor
    positions: Tensor
    padding: Tensor | None


class _NoAttention(nn.Module):
    def forward(self, query: Tensor, **kwargs: Any) -> Tensor:
        return query


@MODELS.register_module()
class SSRT(DETR):
    """Detects a set of human-object pairs with their verbs.

    Args:
        pretrained: A DETR on the Hugging Face hub, or a folder that holds one.
        decoder_self_attention: The paper's decoder has none.
        trunk_cache_mb: Above 0, freeze everything up to the encoder's output and remember it for
            this many megabytes of training pictures. It pays only if augmentations repeat.
        fast: Changes from ``task_modules.fast_paths``, applied in order.
    """

    def __init__(
        self,
        support_generator: dict | None = None,
        query_refiner: dict | None = None,
        pretrained: str | None = None,
        decoder_self_attention: bool = True,
        trunk_cache_mb: int = 0,
        fast: Sequence[dict] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if (support_generator is None) != (query_refiner is None):
            raise InputError("expected both of support_generator and query_refiner, or neither")
        self.support_generator = build_optional(support_generator)
        self.query_refiner = build_optional(query_refiner)
        if not decoder_self_attention:
            for layer in self.decoder.layers:
                layer.self_attn, layer.norms[0] = _NoAttention(), nn.Identity()
        self.pretrained, self.cache_room = pretrained, trunk_cache_mb << 20
        self.cache: dict[tuple, tuple[Tensor, Tensor]] = {}
        self.frozen = [self.backbone, self.neck, self.encoder] if trunk_cache_mb else []
        for part in self.frozen:
            part.requires_grad_(False)
        self.register_buffer("fitted", torch.tensor(False))
        for change in fast:
            TASK_UTILS.build(change)(self)

    def train(self, mode: bool = True) -> SSRT:
        super().train(mode)
        for part in self.frozen:
            part.eval()
        return self

    def init_weights(self) -> None:
        super().init_weights()
        if self.pretrained:
            self.load_state_dict(detr_state(self.pretrained), strict=False)

    def check_dataset(self, metainfo: dict) -> None:
        for kind, expected in zip(("objects", "verbs"), self.bbox_head.possible.shape):
            if expected != len(metainfo[kind]):
                raise InputError(
                    f"model.bbox_head.num_{kind} is {expected}, "
                    f"but the data has {len(metainfo[kind])} {kind}"
                )

    def fit_dataset(self, dataset: Any) -> None:
        names = dataset.metainfo
        if self.pretrained and not self.fitted:  # a loaded checkpoint keeps its classifier
            copy_class_rows(self.pretrained, self.bbox_head.object_classifier, names["objects"])
        self.bbox_head.fit(names)
        if self.support_generator is not None:
            self.support_generator.fit(dataset)
        self.fitted.fill_(True)

    def encode(self, images: Tensor, shapes: Tensor) -> Encoded:
        """Take normalised images, and the (batch, 2) heights and widths that are not padding."""
        return self._encode_grid(self.extract_feat(images)[-1], images, shapes)

    def _encode_grid(self, features: Tensor, images: Tensor, shapes: Tensor) -> Encoded:
        # A place is padding when the pixel at its top left corner is, as in DETR.
        outside = [
            torch.arange(int(places), device=images.device).float() * (int(pixels) / int(places))
            >= shapes[:, axis, None]
            for axis, (pixels, places) in enumerate(zip(images.shape[2:], features.shape[2:]))
        ]
        padding = outside[0][:, :, None] | outside[1][:, None, :]
        features, positions = (
            grid.flatten(2).transpose(1, 2)
            for grid in (features, self.positional_encoding(padding))
        )
        memory = self.encoder(features, positions, padding.flatten(1))
        return Encoded(memory, positions, padding.flatten(1))

    def _encode_batch(self, images: Tensor, samples: list[DetDataSample]) -> Encoded:
        if not (self.frozen and self.training):
            return self.encode(images, images.new_tensor([sample.img_shape for sample in samples]))
        memories, positions = zip(*map(self._remembered, images, samples))
        padding = [memory.new_zeros(len(memory), dtype=torch.bool) for memory in memories]
        return Encoded(
            pad_sequence(list(memories), batch_first=True).float(),
            pad_sequence(list(positions), batch_first=True).float(),
            pad_sequence(padding, batch_first=True, padding_value=True),
        )

    @torch.no_grad()
    def _remembered(self, image: Tensor, sample: DetDataSample) -> tuple[Tensor, Tensor]:
        height, width = sample.img_shape
        image = image[None, :, :height, :width].contiguous()
        key = sample.img_path, height, width, zlib.crc32(image.cpu().numpy().data)
        if key in self.cache:
            return self.cache[key]
        image = image.contiguous(memory_format=torch.channels_last)
        encoded = self.encode(image, image.new_tensor([sample.img_shape]))
        entry = encoded.memory[0].half(), encoded.positions[0].half()
        if 2 * entry[0].nbytes <= self.cache_room:
            self.cache[key], self.cache_room = entry, self.cache_room - 2 * entry[0].nbytes
        return entry

    def decode(self, encoded: Encoded, samples: Samples = None) -> tuple[Tensor, Support | None]:
        """Give (layers, batch, queries, channels) states, and what refined the queries."""
        memory, positions, padding = encoded
        inputs, support = self.pre_decoder(memory)[0], None
        if self.support_generator is not None and self.query_refiner is not None:
            support = self.support_generator(memory, padding, samples)
            inputs["query_pos"] = self.query_refiner(inputs["query_pos"], support.features)
        decoded = self.forward_decoder(**inputs, memory_mask=padding, memory_pos=positions)
        return decoded["hidden_states"], support

    def head_input(self, images: Tensor, shapes: Tensor) -> Tensor:
        """Give the head's hidden states from pictures alone."""
        return self.decode(self.encode(images, shapes))[0]

    def _run(self, images: Tensor, samples: list[DetDataSample]) -> tuple[Tensor, Support | None]:
        return self.decode(self._encode_batch(images, samples), samples)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        states, support = self._run(batch_inputs, batch_data_samples)
        losses = self.bbox_head.loss(states, batch_data_samples)
        if self.support_generator is not None:
            losses.update(self.support_generator.loss(support, batch_data_samples))
        return losses

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample], rescale: bool = True
    ) -> list[DetDataSample]:
        states, support = self._run(batch_inputs, batch_data_samples)
        if support is not None and support.candidates is not None:
            for sample, candidates in zip(batch_data_samples, support.candidates):
                sample.candidates = candidates
        found = self.bbox_head.predict(states, batch_data_samples, rescale)
        return self.add_pred_to_datasample(batch_data_samples, found)

    def _forward(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> tuple:
        shapes = batch_inputs.new_tensor([sample.img_shape for sample in batch_data_samples])
        return self.bbox_head.decode(self._run(batch_inputs, batch_data_samples)[0], shapes)

    def pairs_graph(self, pixels: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        """From what the runtime's ``letterbox`` gives to what its ``select_triplets`` takes."""
        preprocessor = self.data_preprocessor
        images = pixels.float().permute(0, 3, 1, 2)
        images = images[:, [2, 1, 0]] if preprocessor._channel_conversion else images
        rows, columns = (
            (torch.arange(int(side), device=pixels.device).float() < shapes[:, axis, None]).float()
            for axis, side in enumerate(pixels.shape[1:3])
        )
        inside = rows[:, None, :, None] * columns[:, None, None, :]
        images = (images - preprocessor.mean) / preprocessor.std * inside
        return self.bbox_head.decode(self.head_input(images, shapes), shapes)
