"""AGANet's two stages and two attentions, looking only at the past."""

from __future__ import annotations

from typing import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS
from mmhri.runtime.people.joints import HIPS, SEEN, SHOULDERS

VELOCITY_TICKS = 2
LSTA_TICKS = 5
JOINT_FEATURES = 11


def body_features(skeletons: Tensor) -> Tensor:
    """Describe joints so that neither the person's place nor their size matters.

    Takes (batch, T, 10, 4) in metres or pixels, and gives (batch, 10, 11, T - 2): position about
    the neck and its velocity, the neck's own velocity, whether there is depth, and whether the
    joint is seen. Lengths are in body sizes, and a missing joint is all zeros.
    """
    xyz, confidence = skeletons.permute(0, 2, 3, 1).split([3, 1], 2)  # time last vectorises best
    known = (confidence > 0).to(xyz.dtype)
    left, right = xyz[:, SHOULDERS[0] : SHOULDERS[1] + 1].split(1, 1)
    neck = (left + right) / 2
    centred = (xyz - neck) * known
    spine = centred[:, HIPS[0] :].mean(1, keepdim=True).norm(dim=2, keepdim=True)
    size = torch.max(spine, 1.3 * (left - right).norm(dim=2, keepdim=True)).clamp(min=1e-3)
    position = (centred / size).clamp(-3, 3)
    now, then = (..., slice(VELOCITY_TICKS, None)), (..., slice(None, -VELOCITY_TICKS))
    velocity = (position[now] - position[then]) * (4 * known[now] * known[then])
    travel = (4 * (neck[now] - neck[then]) / size[now]).clamp(-2, 2)
    shared = torch.cat([travel, (neck[now][:, :, 2:] > 0).to(xyz.dtype)], 2) * known[now]
    seen = (confidence[now] > SEEN).to(xyz.dtype)
    return torch.cat([position[now], velocity, shared, seen], 2)


class _TimeBlock(nn.Module):
    """A residual convolution over three past ticks. It is unpadded, so its output is shorter."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.reach = 2 * dilation
        self.conv = nn.Conv1d(width, width, 3, dilation=dilation, bias=False)
        self.norm, self.dropout = nn.BatchNorm1d(width), nn.Dropout1d(dropout)

    def forward(self, features: Tensor) -> Tensor:
        return features[..., self.reach :] + self.dropout(F.relu(self.norm(self.conv(features))))


@MODELS.register_module()
class CausalAGANet(BaseModule):
    """(batch, context + T, 10, 4) skeletons to (batch, width, T) features.

    No layer pads, so a tick's features are the same in a stream as in any longer window.

    Args:
        dilations: One time-dominant block each. GSA reads the first ``gsa_after`` of them.
        gsa_ticks: How far back GSA pools.
    """

    def __init__(
        self,
        width: int = 80,
        joint_width: int = 16,
        dilations: Sequence[int] = (1, 2, 4, 8, 16, 16),
        gsa_after: int = 3,
        gsa_ticks: int = 48,
        dropout: float = 0.05,
    ) -> None:
        super().__init__()
        joint_channels = 10 * joint_width
        self.sd1 = nn.Conv1d(10 * JOINT_FEATURES, joint_channels, 1, groups=10)
        self.lsta = nn.Conv1d(joint_channels, 10, LSTA_TICKS)
        self.sd2 = nn.Sequential(
            nn.Conv1d(joint_channels, width, 1, bias=False), nn.BatchNorm1d(width), nn.ReLU()
        )
        blocks = [_TimeBlock(width, dilation, dropout) for dilation in dilations]
        self.early, self.late = (
            nn.Sequential(*blocks[:gsa_after]),
            nn.Sequential(*blocks[gsa_after:]),
        )
        self.gsa_summary = nn.Conv1d(width, width // 4, 1)
        self.gsa_mask = nn.Conv1d(2 * (width // 4), width, 1)
        self.gsa_ticks = min(gsa_ticks, 2 * sum(dilations[gsa_after:]) + 1)
        self.context = VELOCITY_TICKS + LSTA_TICKS - 1 + 2 * sum(dilations)

    def _local(self, skeletons: Tensor) -> Tensor:
        return F.relu(self.sd1(body_features(skeletons).flatten(1, 2)))

    def joint_attention(self, skeletons: Tensor) -> Tensor:
        """Give LSTA's (batch, T, joints) mask, as for a stream that starts here."""
        past = skeletons[:, :1].expand(-1, VELOCITY_TICKS + LSTA_TICKS - 1, -1, -1)
        return self.lsta(self._local(torch.cat([past, skeletons], 1))).sigmoid().transpose(1, 2)

    def forward(self, skeletons: Tensor) -> Tensor:
        local = self._local(skeletons)
        mask = self.lsta(local).sigmoid()  # (batch, joint, time)
        local = local[..., LSTA_TICKS - 1 :].unflatten(1, (10, -1)) * (1 + mask[:, :, None])
        early = self.early(self.sd2(local.flatten(1, 2)))
        late = self.late(early)
        past = self.gsa_summary(early[..., -(int(late.shape[-1]) + self.gsa_ticks - 1) :])
        # TensorRT 8.5 pools only in two or three dimensions.
        pooled = [
            pool(past[:, :, None], (1, self.gsa_ticks), 1) for pool in (F.max_pool2d, F.avg_pool2d)
        ]
        return late * (1 + self.gsa_mask(torch.cat(pooled, 1).flatten(2)).sigmoid())
