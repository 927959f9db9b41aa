"""What a frozen backbone sees inside boxes."""

from __future__ import annotations

import torch
from torch import Tensor, nn

STRIDE = 32  # pixels to a place of a ResNet's last stage


def pooled(grid: Tensor, boxes: Tensor) -> Tensor:
    """Average (batch, channels, rows, columns) features over (batch, N, 4) pixel corners.

    It is a product with each place's share of the box, since RoIAlign is in few engines.
    """

    def shares(low: Tensor, high: Tensor, places: int) -> Tensor:
        edges = STRIDE * torch.arange(places, device=boxes.device).float()
        inside = (torch.min(high, edges + STRIDE) - torch.max(low, edges)).clamp(min=0)
        return inside / (inside.sum(-1, keepdim=True) + 1e-3)

    left, top, right, bottom = boxes.split(1, -1)
    rows, columns = shares(top, bottom, int(grid.shape[2])), shares(left, right, int(grid.shape[3]))
    return (rows[..., None] * columns[:, :, None]).flatten(2) @ grid.flatten(2).transpose(1, 2)


class RegionFeatures(nn.Module):
    """Reduces pooled features to their principal components, which a few pictures can learn from.

    Until it is fitted, it gives zeros.
    """

    mean: Tensor
    basis: Tensor

    def __init__(self, channels: int, components: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("basis", torch.zeros(channels, components))

    def fit(self, features: Tensor) -> None:
        """Take (N, channels). Components are whitened halfway, and have unit size on average."""
        roots = features.sqrt()
        centred = roots - self.mean.copy_(roots.mean(0))
        variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
        strongest = slice(-self.basis.shape[1], None)
        spreads = (variances[strongest].clamp(min=0) + 1e-6).sqrt()
        self.basis.copy_(axes[:, strongest] / (spreads * spreads.mean()).sqrt())

    def forward(self, features: Tensor) -> Tensor:
        return (features.sqrt() - self.mean) @ self.basis
