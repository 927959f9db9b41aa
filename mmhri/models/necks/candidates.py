"""Which object-action pairs a picture is likely to show.

Each module scores the vocabulary's slots as (batch, slots), and the generator takes the best K.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Optional, Sequence

import torch
from mmdet.structures import DetDataSample
from PIL import Image
from torch import Tensor, nn
from torchvision.ops import MLP

from mmhri.registry import MODELS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import read_image

if TYPE_CHECKING:
    from mmhri.models.necks.support_features import SupportFeatureGenerator

Samples = Optional[Sequence[DetDataSample]]


def given(samples: Samples) -> Sequence[DetDataSample]:
    if samples is None:
        raise InputError("this ablation reads more than the picture, so it cannot be exported")
    return samples


@MODELS.register_module()
class OASampler(nn.Module):
    """The paper's: three layers on the pooled encoder features."""

    def __init__(self, slots: int, embed_dims: int) -> None:
        super().__init__()
        self.layers = MLP(embed_dims, [embed_dims, embed_dims, slots])
        nn.init.constant_(self.layers[-2].bias, -4.5)  # a picture shows few of the pairs

    def forward(self, pooled: Tensor, samples: Samples, owner: SupportFeatureGenerator) -> Tensor:
        return self.layers(pooled)


@MODELS.register_module()
class OracleCandidates(nn.Module):
    """The true pairs, as an upper bound. Where there are fewer than K, they repeat."""

    def __init__(self, slots: int, embed_dims: int) -> None:
        super().__init__()

    def forward(self, pooled: Tensor, samples: Samples, owner: SupportFeatureGenerator) -> Tensor:
        return owner.shown(given(samples)).log()


@MODELS.register_module()
class RetrievedCandidates(nn.Module):
    """The pairs whose sentences CLIP finds nearest to the picture."""

    def __init__(self, slots: int, embed_dims: int) -> None:
        super().__init__()
        self.cache: dict[str, Tensor] = {}

    def forward(self, pooled: Tensor, samples: Samples, owner: SupportFeatureGenerator) -> Tensor:
        paths = [sample.img_path for sample in given(samples)]
        for path in set(paths) - self.cache.keys():
            picture = Image.fromarray(read_image(path)[..., ::-1])
            self.cache[path] = owner.sentences.pictures([picture])[0]
        return torch.stack([self.cache[path] for path in paths]).to(pooled.device) @ owner.vectors.T
