"""What every interaction model here shares: DETR's trunk and decoder, under a head of triplets.

End-to-End Object Detection with Transformers (Carion et al., ECCV 2020),
https://arxiv.org/abs/2005.12872
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from mmdet.models.detectors import DETR
from mmdet.structures import DetDataSample
from torch import Tensor, nn

from mmhri.models.detectors.detr_weights import copy_class_rows, detr_state
from mmhri.registry import TASK_UTILS
from mmhri.runtime.errors import InputError


class Encoded(NamedTuple):
    """(batch, places, channels) features and positions; (batch, places) true where padded."""

    memory: Tensor
    positions: Tensor
    padding: Tensor | None


def image_shapes(images: Tensor, samples: Sequence[DetDataSample]) -> Tensor:
    """Give the (batch, 2) height and width of each picture without its padding."""
    return images.new_tensor([sample.img_shape for sample in samples])


def _in_picture(cells: int, pixels: int, lengths: Tensor) -> Tensor:
    """Give (batch, cells) along one axis: true where a cell's first pixel is not padding."""
    first_pixels = torch.arange(int(cells), device=lengths.device).float()
    first_pixels = first_pixels * (int(pixels) / int(cells))
    return first_pixels < lengths[:, None]


class PairDetector(DETR):
    """Finds human-object pairs and their verbs. A subclass supplies ``head_input``.

    Args:
        pretrained: A DETR on the Hugging Face hub, or a folder that holds one.
        fast: Changes from ``task_modules.fast_paths``, applied in order.
    """

    def __init__(
        self, pretrained: str | None = None, fast: Sequence[dict] = (), **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.pretrained = pretrained
        self.frozen: list[nn.Module] = []
        self.register_buffer("fitted", torch.tensor(False))
        for change in fast:
            TASK_UTILS.build(change)(self)

    def freeze(self, *parts: nn.Module) -> None:
        """Stop parts from learning, and keep them in evaluation mode."""
        self.frozen += parts
        for part in parts:
            part.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in self.frozen:
            part.eval()
        return self

    def init_weights(self) -> None:
        super().init_weights()
        self.load_pretrained()

    def load_pretrained(self) -> None:
        if self.pretrained:
            self.load_state_dict(detr_state(self.pretrained), strict=False)

    def check_dataset(self, metainfo: dict) -> None:
        for kind, expected in zip(("objects", "verbs"), self.bbox_head.possible.shape, strict=True):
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
        self.fitted.fill_(True)

    def encode(self, images: Tensor, shapes: Tensor) -> Encoded:
        """Take normalised images, and the (batch, 2) heights and widths that are not padding."""
        return self.encode_grid(self.extract_feat(images)[-1], images, shapes)

    def encode_grid(self, grid: Tensor, images: Tensor, shapes: Tensor) -> Encoded:
        """Run the encoder on the neck's (batch, channels, rows, columns) features."""
        rows = _in_picture(grid.shape[2], images.shape[2], shapes[:, 0])
        columns = _in_picture(grid.shape[3], images.shape[3], shapes[:, 1])
        padding = ~(rows[:, :, None] & columns[:, None, :])  # (batch, rows, columns)
        # (batch, channels, rows, columns) -> (batch, places, channels)
        features = grid.flatten(2).transpose(1, 2)
        positions = self.positional_encoding(padding).flatten(2).transpose(1, 2)
        padding = padding.flatten(1)
        return Encoded(self.encoder(features, positions, padding), positions, padding)

    def decode_queries(self, encoded: Encoded) -> Tensor:
        """Give the (layers, batch, queries, channels) states of DETR's own queries."""
        memory, positions, padding = encoded
        queries, _ = self.pre_decoder(memory)
        decoded = self.forward_decoder(**queries, memory_mask=padding, memory_pos=positions)
        return decoded["hidden_states"]

    def head_input(self, images: Tensor, shapes: Tensor) -> Tensor:
        """Give the (layers, batch, queries, channels) that the head reads, from pictures alone."""
        raise NotImplementedError

    def loss(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> dict:
        states = self.head_input(batch_inputs, image_shapes(batch_inputs, batch_data_samples))
        return self.bbox_head.loss(states, batch_data_samples)

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample], rescale: bool = True
    ) -> list[DetDataSample]:
        states = self.head_input(batch_inputs, image_shapes(batch_inputs, batch_data_samples))
        found = self.bbox_head.predict(states, batch_data_samples, rescale)
        return self.add_pred_to_datasample(batch_data_samples, found)

    def _forward(self, batch_inputs: Tensor, batch_data_samples: list[DetDataSample]) -> tuple:
        shapes = image_shapes(batch_inputs, batch_data_samples)
        return self.bbox_head.decode(self.head_input(batch_inputs, shapes), shapes)

    def normalised(self, pixels: Tensor, shapes: Tensor) -> Tensor:
        """Do the data preprocessor's work on what the runtime's ``letterbox`` gives."""
        preprocessor = self.data_preprocessor
        _, height, width, _ = pixels.shape
        images = pixels.float().permute(0, 3, 1, 2)  # (batch, channels, height, width)
        if preprocessor._channel_conversion:
            images = images[:, [2, 1, 0]]  # BGR to RGB
        rows = _in_picture(height, height, shapes[:, 0]).float()
        columns = _in_picture(width, width, shapes[:, 1]).float()
        inside = rows[:, None, :, None] * columns[:, None, None, :]  # padding is 0, as in training
        return (images - preprocessor.mean) / preprocessor.std * inside

    def pairs_graph(self, pixels: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        """From what the runtime's ``letterbox`` gives to what its ``select_triplets`` takes."""
        images = self.normalised(pixels, shapes)
        return self.bbox_head.decode(self.head_input(images, shapes), shapes)
