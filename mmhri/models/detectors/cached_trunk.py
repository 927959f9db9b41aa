"""SSRT and QPIC for short runs, in which the trunk is frozen and sees each picture once."""

import zlib
from typing import Any

import torch
from mmdet.structures import DetDataSample
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mmhri.models.detectors.pair_detector import Encoded, image_shapes
from mmhri.models.detectors.ssrt import SSRT, Decoded
from mmhri.registry import MODELS


def _batched(memories: list[Tensor], positions: list[Tensor]) -> Encoded:
    """Batch the (places, channels) features and positions of pictures that were encoded alone."""
    memory = pad_sequence(memories, batch_first=True).float()
    lengths = torch.tensor([len(each) for each in memories])
    padding = torch.arange(memory.shape[1]) >= lengths[:, None]
    return Encoded(
        memory, pad_sequence(positions, batch_first=True).float(), padding.to(memory.device)
    )


@MODELS.register_module()
class CachedTrunkSSRT(SSRT):
    """Freezes everything up to the encoder's output, and remembers that for training pictures.

    It pays only if the augmentations repeat. Its checkpoints are those of ``SSRT``.

    Args:
        cache_mb: Pictures that no longer fit are encoded each time.
    """

    def __init__(self, cache_mb: int = 2000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.freeze(self.backbone, self.neck, self.encoder)
        self.cache: dict[tuple, tuple[Tensor, Tensor]] = {}
        self.free_bytes = cache_mb * 2**20

    def run(self, images: Tensor, samples: list[DetDataSample]) -> Decoded:
        if not self.training:
            return super().run(images, samples)
        memories, positions = zip(*map(self._remembered, images, samples), strict=True)
        return self.decode(_batched(list(memories), list(positions)), samples)

    @torch.no_grad()
    def _remembered(self, image: Tensor, sample: DetDataSample) -> tuple[Tensor, Tensor]:
        height, width = sample.img_shape
        image = image[None, :, :height, :width].contiguous()
        key = sample.img_path, height, width, zlib.crc32(image.cpu().numpy().data)
        if key in self.cache:
            return self.cache[key]
        encoded = self.encode(image, image_shapes(image, [sample]))
        memory, positions = encoded.memory[0].half(), encoded.positions[0].half()
        size = memory.nbytes + positions.nbytes
        if size <= self.free_bytes:
            self.cache[key] = memory, positions
            self.free_bytes -= size
        return memory, positions
