"""What the training data says about where each object-action pair's boxes lie."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from mmengine.model import BaseModule
from PIL import Image
from torch import Tensor, nn

from mmhri.models.task_modules.spatial_statistics import (
    correlated,
    fit_gaussians,
    layouts,
    spatial_maps,
)
from mmhri.registry import MODELS
from mmhri.runtime.files import existing


class SpatialFeatures(BaseModule):
    """Turns (N) slots into (N, channels).

    Args:
        distribution: ``bivariate`` or ``multivariate``, as in the paper's Table 3e.
    """

    channels: int

    def __init__(self, slots: int, distribution: str = "bivariate") -> None:
        super().__init__()
        self.correlated = correlated(distribution)
        self.register_buffer("means", torch.zeros(slots, 6))
        self.register_buffer("factors", torch.zeros(slots, 6, 6))

    def fit(self, dataset: Any, pairs: list[tuple[int, int]]) -> None:
        slot_of = {pair: slot for slot, pair in enumerate(pairs)}
        samples, slots = [], []
        for info in map(dataset.get_data_info, range(len(dataset))):
            with Image.open(existing(info["img_path"])) as picture:  # reads only the header
                rows = layouts(info["human_boxes"], info["object_boxes"], picture.size)
            for row, verb in np.argwhere(info["verbs"]):
                samples.append(rows[row])
                slots.append(slot_of[info["labels"][row], verb])
        verbs = np.array(pairs)[:, 1]
        fits = fit_gaussians(
            np.reshape(samples, (-1, 6)), np.array(slots, int), verbs, self.correlated
        )
        for buffer, values in zip((self.means, self.factors), fits, strict=True):
            buffer[: len(pairs)] = torch.from_numpy(values)


@MODELS.register_module()
class SpatialMapEncoder(SpatialFeatures):
    """Draws each pair's boxes as a map, and encodes it with two convolutions and a projection.

    The boxes are sampled in training. In testing they are the mean, so that results repeat.
    """

    def __init__(self, channels: int = 256, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channels, projection = channels, nn.Linear(32 * 4 * 4, channels)
        nn.init.ones_(projection.bias)  # as a gate on the semantic features, it starts open
        self.layers = nn.Sequential(
            nn.Conv2d(2, 16, 5, stride=2, padding=2), nn.ReLU(), nn.MaxPool2d(2),
            nn.Conv2d(16, 32, 5, stride=2, padding=2), nn.ReLU(), nn.MaxPool2d(2),
            nn.Flatten(), projection,
        )  # fmt: skip

    def forward(self, slots: Tensor) -> Tensor:
        layout = self.means[slots]
        if self.training:
            layout = layout + (self.factors[slots] * torch.randn_like(layout)[:, None]).sum(-1)
        return self.layers(spatial_maps(layout))


@MODELS.register_module()
class SpatialParameters(SpatialFeatures):
    """The distribution's means, variances and covariances themselves."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        free = torch.from_numpy(np.flatnonzero(np.tril(self.correlated)))
        self.register_buffer("free", free, persistent=False)
        self.channels = 6 + len(free)

    def forward(self, slots: Tensor) -> Tensor:
        covariances = self.factors[slots] @ self.factors[slots].transpose(1, 2)
        return torch.cat([self.means[slots], covariances.flatten(1)[:, self.free]], 1)
