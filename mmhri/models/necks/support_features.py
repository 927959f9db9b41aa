"""SSRT's support feature generator (Section 3.2 of https://arxiv.org/abs/2204.00746)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.structures import DetDataSample
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.models.necks.candidates import Samples, given
from mmhri.models.necks.vocabulary import Vocabulary
from mmhri.registry import MODELS, TASK_UTILS, build_optional
from mmhri.runtime.errors import InputError

UNUSED_LOGIT = -1e4  # below any real score, and finite in float16


class Support(NamedTuple):
    """(batch, K, channels) features, their (batch, K, 2) pairs, and (batch, slots) scores."""

    features: Tensor
    candidates: Tensor | None = None
    logits: Tensor | None = None


@MODELS.register_module()
class ProductAggregation(nn.Module):
    def __init__(self, embed_dims: int, spatial_dims: int) -> None:
        super().__init__()
        if embed_dims != spatial_dims:
            raise InputError(f"a product needs {embed_dims} spatial features, got {spatial_dims}")

    def forward(self, semantic: Tensor, spatial: Tensor) -> Tensor:
        return semantic * spatial


@MODELS.register_module()
class ConcatAggregation(nn.Module):
    def __init__(self, embed_dims: int, spatial_dims: int) -> None:
        super().__init__()
        self.projection = nn.Linear(embed_dims + spatial_dims, embed_dims)

    def forward(self, semantic: Tensor, spatial: Tensor) -> Tensor:
        return self.projection(torch.cat([semantic, spatial], -1))


def _projection(channels: int, embed_dims: int) -> nn.Linear:
    layer = nn.Linear(channels, embed_dims)
    nn.init.normal_(layer.weight)  # unit vectors in, unit variance out
    return layer


def _spread(vectors: Tensor) -> Tensor:
    """Centre (pairs, channels) vectors, and scale them to a mean length of 1.

    CLIP's vectors for "a person is ..." are nearly parallel, which hides what tells them apart.
    """
    centred = vectors - vectors.mean(0)
    length = centred.norm(dim=1).mean()
    return centred / length if length > 1e-4 else vectors  # every pair may have one sentence


@MODELS.register_module()
class SupportFeatureGenerator(BaseModule):
    """Picks the likeliest object-action pairs of a picture, and describes each.

    The vocabulary comes from the training data and is stored in the checkpoint with its sentence
    vectors, so inference needs no CLIP.

    Args:
        phrasing: Turns a pair into a sentence.
        sentences: Turns sentences into vectors of its ``channels``.
        loss: For candidates that are learnt.
        spatial, aggregation: Leave both out for semantic features alone.
        slots: Room for this many pairs.
        top_k: The paper's K.
        noise: In training, draw the K pairs at this softmax temperature, rather than take the best.
    """

    def __init__(
        self,
        candidates: dict,
        phrasing: dict,
        sentences: dict,
        loss: dict | None = None,
        spatial: dict | None = None,
        aggregation: dict | None = None,
        slots: int = 600,
        top_k: int = 4,
        noise: float = 0.0,
        embed_dims: int = 256,
    ) -> None:
        super().__init__()
        slots = max(slots, top_k)
        self.top_k, self.noise = top_k, noise
        self.phrasing = TASK_UTILS.build(phrasing)
        self.sentences = TASK_UTILS.build(sentences)
        self.sampler = build_optional(candidates, slots=slots, embed_dims=embed_dims)
        self.semantic = _projection(self.sentences.channels, embed_dims)
        self.spatial = build_optional(spatial, slots=slots)
        self.criterion = build_optional(loss)
        if self.spatial is not None:
            sizes = dict(embed_dims=embed_dims, spatial_dims=self.spatial.channels)
            self.aggregation = build_optional(aggregation, **sizes)
        self.register_buffer("pairs", torch.zeros(slots, 2, dtype=torch.long))  # object, verb
        self.register_buffer("used", torch.zeros(slots))
        self.register_buffer("vectors", torch.zeros(slots, self.sentences.channels))

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.pairs, self.used, self.vectors, self.sentences)

    def fit(self, dataset: Any) -> None:
        names = dataset.metainfo
        pairs, count = names["pairs"], len(names["pairs"])
        if count > len(self.pairs):
            raise InputError(
                f"support_generator.slots is {len(self.pairs)}, but the data has {count} pairs"
            )
        self.pairs[:count] = torch.tensor(pairs)
        self.vectors[:count] = _spread(self.pair_vectors(names))
        self.used.copy_(torch.arange(len(self.used)) < count)
        if self.spatial is not None:
            self.spatial.fit(dataset, pairs)

    def pair_vectors(self, names: dict) -> Tensor:
        """Give (pairs, channels) for the ``pairs`` of a data set's ``objects`` and ``verbs``."""
        objects, verbs = names["objects"], names["verbs"]
        return self.sentences([self.phrasing(objects[o], verbs[v]) for o, v in names["pairs"]])

    def forward(
        self, memory: Tensor, padding: Tensor | None = None, samples: Samples = None
    ) -> Support:
        """Take the encoder's (batch, places, channels), and (batch, places) true where padded."""
        real = torch.ones_like(memory[..., 0]) if padding is None else 1 - padding.float()
        pooled = (memory * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        logits = self.sampler(pooled, samples, self.vocabulary)
        chosen = self._best_slots(logits.detach().float())  # (batch, K)
        features = self.semantic(self.vectors[chosen])
        if self.spatial is not None:
            spatial = self.spatial(chosen.flatten()).unflatten(0, (-1, self.top_k))
            features = self.aggregation(features, spatial)
        return Support(features, self.pairs[chosen], logits)

    def _best_slots(self, logits: Tensor) -> Tensor:
        """Where fewer than K slots can be picked, the best one repeats."""
        if self.training and self.noise:
            gumbel = -torch.empty_like(logits).exponential_().log()
            logits = logits + self.noise * gumbel
        scores, slots = (logits + UNUSED_LOGIT * (1 - self.used)).topk(self.top_k)
        return torch.where(scores > UNUSED_LOGIT / 2, slots, slots[:, :1])

    def loss(self, support: Support, samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        if self.criterion is None:
            return {}
        shown = self.vocabulary.shown_in(samples)
        return dict(loss_oa=self.criterion(support.logits, shown, self.used))


@MODELS.register_module()
class CaptionFeatures(BaseModule):
    """The paper's Table 3b: the support features are ``top_k`` of the picture's own captions."""

    def __init__(self, sentences: dict, top_k: int = 5, embed_dims: int = 256) -> None:
        super().__init__()
        self.top_k, self.sentences = top_k, TASK_UTILS.build(sentences)
        self.semantic = _projection(self.sentences.channels, embed_dims)
        self.cache: dict[str, Tensor] = {}

    def fit(self, dataset: Any) -> None:
        """Captions are encoded as they come."""

    def forward(self, memory: Tensor, padding: Tensor | None, samples: Samples) -> Support:
        for sample in given(samples):
            if not sample.get("captions"):
                raise InputError(f"{sample.img_path}: has no caption in the data set's captions")
            if sample.img_path not in self.cache:
                self.cache[sample.img_path] = self.sentences(
                    (sample.captions * self.top_k)[: self.top_k]
                )
        vectors = torch.stack([self.cache[sample.img_path] for sample in given(samples)])
        return Support(self.semantic(vectors.to(memory.device)))

    def loss(self, support: Support, samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        return {}
