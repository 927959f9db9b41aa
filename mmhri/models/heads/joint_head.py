"""The default pose head, and decoding of heatmaps inside the graph."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from mmhri.registry import MODELS

STRIDE = 4
PEAK_RADIUS = 3.5  # cells


def heatmap_peaks(heatmaps: Tensor) -> Tensor:
    """Turn (batch, joints, rows, columns) into (batch, joints, 3): x and y in cells, and height.

    The position is the centroid of what stands above a third of the peak, near the peak.
    """
    xs, ys = (torch.arange(int(heatmaps.shape[i]), device=heatmaps.device).float() for i in (3, 2))
    columns, rows = heatmaps.amax(2), heatmaps.amax(3)
    height = rows.amax(-1, keepdim=True)
    near_x, near_y = (
        ((cells - profile.argmax(-1, keepdim=True).to(cells.dtype)).abs() < PEAK_RADIUS).float()
        for cells, profile in ((xs, columns), (ys, rows))
    )
    above = F.relu(heatmaps / height.abs().clamp(min=1e-6)[..., None] - 1 / 3) + 1e-6
    mass_x = (near_y[:, :, None] @ above)[:, :, 0] * near_x
    mass_y = (above @ near_x[..., None])[..., 0] * near_y
    x, y = ((mass * cells).sum(-1) / mass.sum(-1) for mass, cells in ((mass_x, xs), (mass_y, ys)))
    return torch.stack([x, y, height[..., 0]], -1)


@MODELS.register_module()
class JointHead(BaseModule):
    """A softmax heatmap for each joint, and a learnt score that the joint is seen and right.

    Cross-entropy over positions learns much faster than squared error, and a score of its own lets
    a joint outside the camera's frame have a sharp guess and a low score.

    Args:
        sigma: The target's spread, in heatmap cells.
        tolerance: A joint is right within this share of the crop's side.
    """

    def __init__(
        self, in_channels: int, num_joints: int = 10, sigma: float = 1.3, tolerance: float = 0.08
    ) -> None:
        super().__init__()
        self.sigma, self.tolerance = sigma, tolerance
        self.position = nn.Conv2d(in_channels, 4 * num_joints, 1)
        self.local_score = nn.Conv2d(in_channels, num_joints, 1)
        self.global_score = nn.Linear(in_channels, num_joints)
        self.sharpness_score = nn.Parameter(torch.ones(num_joints))

    def _raw(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give (batch, joints, cells) logits, (batch, joints, 2) pixels, and score logits."""
        logits = F.pixel_shuffle(self.position(features), 2).contiguous()
        heatmaps = logits.detach().flatten(2).softmax(-1).view_as(logits)
        peaks = heatmap_peaks(heatmaps)
        local = (4 * F.avg_pool2d(heatmaps, 2) * self.local_score(features)).sum((2, 3))
        sharpness = self.sharpness_score * (peaks[..., 2].log() + 4)
        score = local + sharpness + self.global_score(features.mean((2, 3)))
        return logits.flatten(2), STRIDE * peaks[..., :2], score

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        """Give (batch, joints, 3): x and y in the crop's pixels, and the score."""
        _, xy, score = self._raw(levels[-1])
        return torch.cat([xy, score.sigmoid()[..., None]], -1)

    def loss(
        self, levels: Sequence[Tensor], samples: Sequence[PoseDataSample], train_cfg: dict
    ) -> dict[str, Tensor]:
        labels = torch.cat([sample.gt_instance_labels.keypoint_labels for sample in samples])
        labelled = torch.cat([sample.gt_instance_labels.keypoint_weights for sample in samples])
        logits, xy, score = self._raw(levels[-1])
        side = 2 * levels[-1].shape[-1]
        cells = torch.arange(side, device=labels.device)
        spread = (-((cells - labels[..., :2, None] / STRIDE) ** 2) / (2 * self.sigma**2)).softmax(
            -1
        )
        target = (spread[:, :, 1, :, None] * spread[:, :, 0, None, :]).flatten(2)
        entropy = -(target * logits.log_softmax(-1)).sum(-1)
        right = (xy - labels[..., :2]).norm(dim=-1) < self.tolerance * STRIDE * side
        count = labelled.sum().clamp(min=1)
        return dict(
            loss_position=(entropy * labelled).sum() / count,
            loss_score=F.binary_cross_entropy_with_logits(score, labels[..., 2] * right),
            hits=(right * labelled).sum() / count,
        )
