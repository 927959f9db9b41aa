"""Which object-action pairs a picture is likely to show.

Each module takes the encoder's (batch, channels) pooled features, the samples and the vocabulary.
It scores the vocabulary's slots as (batch, slots), and the generator takes the best K.
"""

from collections.abc import Sequence

import torch
from mmdet.structures import DetDataSample
from PIL import Image
from torch import Tensor, nn
from torchvision.ops import MLP

from mmhri.models.necks.vocabulary import Vocabulary
from mmhri.registry import MODELS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import read_image

Samples = Sequence[DetDataSample] | None  # None in an exported graph
PRIOR_LOGIT = -4.5  # a picture shows about one pair in a hundred


def given(samples: Samples) -> Sequence[DetDataSample]:
    if samples is None:
        raise InputError("this ablation reads more than the picture, so it cannot be exported")
    return samples


@MODELS.register_module()
class OASampler(nn.Module):
    """The paper's: three layers on the pooled encoder features.

    Args:
        dropout: The share of those features that is dropped in training. A sampler that has
            memorised its training pictures teaches the decoder to trust it too far.
    """

    def __init__(self, slots: int, embed_dims: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.layers = MLP(embed_dims, [embed_dims, embed_dims, slots])
        nn.init.constant_(self.layers[-2].bias, PRIOR_LOGIT)

    def forward(self, pooled: Tensor, samples: Samples, vocabulary: Vocabulary) -> Tensor:
        return self.layers(self.dropout(pooled))


@MODELS.register_module()
class OracleCandidates(nn.Module):
    """The true pairs, as an upper bound. Where there are fewer than K, they repeat."""

    def __init__(self, slots: int, embed_dims: int) -> None:
        super().__init__()

    def forward(self, pooled: Tensor, samples: Samples, vocabulary: Vocabulary) -> Tensor:
        return vocabulary.shown_in(given(samples)).log()


@MODELS.register_module()
class RetrievedCandidates(nn.Module):
    """The pairs whose sentences CLIP finds nearest to the picture."""

    def __init__(self, slots: int, embed_dims: int) -> None:
        super().__init__()
        self.cache: dict[str, Tensor] = {}

    def forward(self, pooled: Tensor, samples: Samples, vocabulary: Vocabulary) -> Tensor:
        paths = [sample.img_path for sample in given(samples)]
        for path in set(paths) - self.cache.keys():
            picture = Image.fromarray(read_image(path)[..., ::-1])
            self.cache[path] = vocabulary.sentences.pictures([picture])[0]
        pictures = torch.stack([self.cache[path] for path in paths]).to(pooled.device)
        return pictures @ vocabulary.vectors.T
