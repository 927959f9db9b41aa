"""SSRT's support feature generator (the paper's Section 3.2)."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.model import BaseModule
from PIL import Image
from torch import Tensor, nn
from torchvision.ops import MLP

from mmhri.models.task_modules.sentences import sentence
from mmhri.models.task_modules.spatial_statistics import fit_gaussians, layouts, spatial_maps
from mmhri.registry import MODELS, TASK_UTILS, build_optional
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import existing


@MODELS.register_module()
class ProductAggregation(nn.Module):
    def forward(self, semantic: Tensor, spatial: Tensor) -> Tensor:
        return semantic * spatial


@MODELS.register_module()
class ConcatAggregation(nn.Module):
    def __init__(self, embed_dims: int = 256) -> None:
        super().__init__()
        self.projection = nn.Linear(2 * embed_dims, embed_dims)

    def forward(self, semantic: Tensor, spatial: Tensor) -> Tensor:
        return self.projection(torch.cat([semantic, spatial], -1))


@MODELS.register_module()
class SpatialMapEncoder(BaseModule):
    """Draws each pair's boxes as a map, and encodes it with two convolutions and a projection.

    The boxes are sampled in training. In testing they are the mean, so that results repeat.
    """

    def __init__(self, slots: int, embed_dims: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(2, 16, 5, stride=2, padding=2), nn.ReLU(), nn.MaxPool2d(2),
            nn.Conv2d(16, 32, 5, stride=2, padding=2), nn.ReLU(), nn.MaxPool2d(2),
            nn.Flatten(), nn.Linear(32 * 4 * 4, embed_dims),
        )  # fmt: skip
        nn.init.ones_(
            self.layers[-1].get_parameter("bias")
        )  # as a gate on the semantic features, it starts open
        self.register_buffer("means", torch.zeros(slots, 6))
        self.register_buffer("factors", torch.zeros(slots, 6, 6))

    def fit(self, dataset: Any, pairs: list[tuple[int, int]]) -> None:
        slot_of = {pair: slot for slot, pair in enumerate(pairs)}
        samples, slots = [], []
        for info in map(dataset.get_data_info, range(len(dataset))):
            with Image.open(existing(info["img_path"])) as picture:  # reads only the header
                rows = layouts(info["human_boxes"], info["object_boxes"], picture.size)
            for row, verb in zip(*np.nonzero(info["verbs"] * info["has_object"][:, None])):
                samples.append(rows[row])
                slots.append(slot_of[info["labels"][row], verb])
        fits = fit_gaussians(
            np.reshape(samples, (-1, 6)), np.array(slots, int), np.array(pairs)[:, 1]
        )
        for buffer, values in zip((self.means, self.factors), fits):
            buffer[: len(pairs)] = torch.from_numpy(values)

    def forward(self, slots: Tensor) -> Tensor:
        """Turn (N) pairs into (N, channels)."""
        layout = self.means[slots]
        if self.training:
            layout = layout + (self.factors[slots] * torch.randn_like(layout)[:, None]).sum(-1)
        return self.layers(spatial_maps(layout))


@MODELS.register_module()
class SupportFeatureGenerator(BaseModule):
    """Picks the likeliest object-action pairs of a picture, and describes each.

    The vocabulary comes from the training data and is stored in the checkpoint with its sentence
    vectors, so inference needs no CLIP.

    Args:
        sentences: A callable that turns sentences into vectors of its ``channels``.
        spatial, aggregation: Leave both out for semantic features alone.
        slots: Room for this many pairs.
        top_k: The paper's K.
    """

    def __init__(
        self,
        sentences: dict,
        loss: dict,
        spatial: dict | None = None,
        aggregation: dict | None = None,
        slots: int = 600,
        top_k: int = 4,
        embed_dims: int = 256,
    ) -> None:
        super().__init__()
        self.top_k, self.sentences = top_k, TASK_UTILS.build(sentences)
        self.sampler = MLP(embed_dims, [embed_dims, embed_dims, slots])
        nn.init.constant_(self.sampler[-2].bias, -4.5)  # a picture shows few of the pairs
        self.semantic = nn.Linear(self.sentences.channels, embed_dims)
        nn.init.normal_(self.semantic.weight)  # unit vectors in, unit variance out
        self.spatial = build_optional(spatial, slots=slots, embed_dims=embed_dims)
        self.aggregation = build_optional(aggregation)
        self.criterion = MODELS.build(loss)
        self.register_buffer("pairs", torch.zeros(slots, 2, dtype=torch.long))  # object, verb
        self.register_buffer("used", torch.zeros(slots))
        self.register_buffer("vectors", torch.zeros(slots, self.sentences.channels))

    def fit(self, dataset: Any) -> None:
        names = dataset.metainfo
        pairs, count = names["pairs"], len(names["pairs"])
        if count > len(self.pairs):
            raise InputError(
                f"support_generator.slots is {len(self.pairs)}, but the data has {count} pairs"
            )
        said = [sentence(names["objects"][label], names["verbs"][verb]) for label, verb in pairs]
        self.pairs[:count], self.vectors[:count] = torch.tensor(pairs), self.sentences(said)
        self.used.copy_(torch.arange(len(self.used)) < count)
        if self.spatial is not None:
            self.spatial.fit(dataset, pairs)

    def forward(self, memory: Tensor, padding: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Give (batch, K, channels) support features and the sampler's (batch, slots) logits.

        Args:
            memory: (batch, places, channels) from the encoder.
            padding: (batch, places), true where there is no picture.
        """
        real = (
            torch.ones_like(memory[..., :1]) if padding is None else (~padding)[..., None].float()
        )
        logits = self.sampler((memory * real).sum(1) / real.sum(1))
        chosen = (logits - 1e4 * (1 - self.used)).topk(self.top_k).indices
        features = self.semantic(self.vectors[chosen])
        if self.spatial is not None and self.aggregation is not None:
            features = self.aggregation(features, self.spatial(chosen.flatten()).view_as(features))
        return features, logits

    def loss(self, logits: Tensor, samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        labels, verbs = self.pairs.T
        shown = [
            ((truth.labels[:, None] == labels) & (truth.verbs[:, verbs] > 0)).any(0)
            for truth in (sample.gt_instances for sample in samples)
        ]
        return dict(loss_oa=self.criterion(logits, torch.stack(shown) * self.used, self.used))
