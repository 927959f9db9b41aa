"""AGANet's two stages and two attentions, looking only at the past.

AGANet is from "Attention-Oriented Action Recognition for Real-Time Human-Robot Interaction"
(Song et al., 2020), https://arxiv.org/abs/2007.01065.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS
from mmhri.runtime.gestures import hand_features
from mmhri.runtime.gestures.scorers import Streaming
from mmhri.runtime.people.joints import LEFT_HIP, LEFT_SHOULDER, SEEN

JOINTS, JOINT_FEATURES = 10, 11
VELOCITY_TICKS = 2
VELOCITY_GAIN = 4  # brings a brisk hand's change over those ticks to about 1
LSTA_TICKS = 5
STEM_TICKS = VELOCITY_TICKS + LSTA_TICKS - 1  # how far back the layers before the time blocks see
SPINE_IN_SHOULDERS = 1.3  # a spine's usual length in shoulder widths
NOW, THEN = (..., slice(VELOCITY_TICKS, None)), (..., slice(None, -VELOCITY_TICKS))


def body_features(skeletons: Tensor) -> Tensor:
    """Describe joints so that neither the person's place nor their size matters.

    Takes (batch, T, 10, 4) in metres or pixels, and gives (batch, 10, 11, T - 2): position about
    the neck and its velocity, the neck's own velocity, whether there is depth, and whether the
    joint is seen. Lengths are in body sizes, and a missing joint is all zeros.
    """
    # (batch, joint, coordinate, time): time last vectorises best.
    xyz, confidence = skeletons.permute(0, 2, 3, 1).split([3, 1], 2)
    known = (confidence > 0).to(xyz.dtype)
    left, right = xyz[:, LEFT_SHOULDER : LEFT_SHOULDER + 2].split(1, 1)
    neck = (left + right) / 2
    centred = (xyz - neck) * known
    spine = centred[:, LEFT_HIP:].mean(1, keepdim=True).norm(dim=2, keepdim=True)
    across = (left - right).norm(dim=2, keepdim=True)
    size = torch.max(spine, SPINE_IN_SHOULDERS * across).clamp(min=1e-3)
    position = (centred / size).clamp(-3, 3)
    known_now = known[NOW]
    velocity = (position[NOW] - position[THEN]) * (VELOCITY_GAIN * known_now * known[THEN])
    travel = (VELOCITY_GAIN * (neck[NOW] - neck[THEN]) / size[NOW]).clamp(-2, 2)
    has_depth = (neck[NOW][:, :, 2:] > 0).to(xyz.dtype)
    shared = torch.cat([travel, has_depth], 2) * known_now
    seen = (confidence[NOW] > SEEN).to(xyz.dtype)
    return torch.cat([position[NOW], velocity, shared, seen], 2)


class _HandStem(nn.Module):
    """(batch, T, 2, columns) hands to (batch, 2 * width, T - 2), from their features and change."""

    gains: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        gains = torch.ones(hand_features.COLUMNS, 1)
        gains[hand_features.OFFSET] = 4  # a hand is about a quarter of a body size from its wrist
        self.register_buffer("gains", gains, persistent=False)
        self.conv = nn.Conv1d(4 * hand_features.COLUMNS, 2 * width, 1, groups=2)

    def forward(self, hands: Tensor) -> Tensor:
        features = hands.permute(0, 2, 3, 1) * self.gains  # (batch, hand, column, time)
        now, then = features[NOW], features[THEN]
        seen_both_times = now[:, :, -1:] * then[:, :, -1:]
        change = (now - then) * seen_both_times
        return F.relu(self.conv(torch.cat([now, change], 2).flatten(1, 2)))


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
        hand_width: Features for each hand. With 0, the hands are not used.
    """

    def __init__(
        self,
        width: int = 80,
        joint_width: int = 16,
        dilations: Sequence[int] = (1, 2, 4, 8, 16, 16),
        gsa_after: int = 3,
        gsa_ticks: int = 48,
        dropout: float = 0.05,
        hand_width: int = 0,
    ) -> None:
        super().__init__()
        joint_channels = JOINTS * joint_width
        self.width, self.summary_width = width, width // 4
        self.sd1 = nn.Conv1d(JOINTS * JOINT_FEATURES, joint_channels, 1, groups=JOINTS)
        self.lsta = nn.Conv1d(joint_channels, JOINTS, LSTA_TICKS)
        self.hand_stem = _HandStem(hand_width) if hand_width else None
        self.sd2 = nn.Sequential(
            nn.Conv1d(joint_channels + 2 * hand_width, width, 1, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
        )
        blocks = [_TimeBlock(width, dilation, dropout) for dilation in dilations]
        self.early = nn.Sequential(*blocks[:gsa_after])
        self.late = nn.Sequential(*blocks[gsa_after:])
        self.gsa_summary = nn.Conv1d(width, self.summary_width, 1)
        self.gsa_mask = nn.Conv1d(2 * self.summary_width, width, 1)
        self.gsa_ticks = min(gsa_ticks, 2 * sum(dilations[gsa_after:]) + 1)
        self.reaches = [block.reach for block in blocks]
        self.context = STEM_TICKS + sum(self.reaches)

    def _local(self, skeletons: Tensor) -> Tensor:
        return F.relu(self.sd1(body_features(skeletons).flatten(1, 2)))

    def joint_attention(self, skeletons: Tensor) -> Tensor:
        """Give LSTA's (batch, T, joints) mask, as for a stream that starts here."""
        past = skeletons[:, :1].expand(-1, STEM_TICKS, -1, -1)
        return self.lsta(self._local(torch.cat([past, skeletons], 1))).sigmoid().transpose(1, 2)

    def _stem(self, skeletons: Tensor, hands: Tensor | None) -> Tensor:
        """The space-dominant stage: (batch, width, T - STEM_TICKS) features."""
        local = self._local(skeletons)
        mask = self.lsta(local).sigmoid()  # (batch, joint, time)
        by_joint = local[..., LSTA_TICKS - 1 :].unflatten(1, (JOINTS, -1))
        features = (by_joint * (1 + mask[:, :, None])).flatten(1, 2)
        if self.hand_stem is not None:
            if hands is None:
                hands = skeletons.new_zeros((*skeletons.shape[:2], 2, hand_features.COLUMNS))
            features = torch.cat([features, self.hand_stem(hands[:, LSTA_TICKS - 1 :])], 1)
        return self.sd2(features)

    def _attended(self, late: Tensor, summaries: Tensor) -> Tensor:
        """Apply GSA's mask, which pools ``gsa_ticks`` summaries for each tick."""
        # TensorRT 8.5 pools only in two or three dimensions.
        as_picture, kernel = summaries[:, :, None], (1, self.gsa_ticks)
        pooled = [F.max_pool2d(as_picture, kernel, 1), F.avg_pool2d(as_picture, kernel, 1)]
        return late * (1 + self.gsa_mask(torch.cat(pooled, 1).flatten(2)).sigmoid())

    def forward(self, skeletons: Tensor, hands: Tensor | None = None) -> Tensor:
        early = self.early(self._stem(skeletons, hands))
        late = self.late(early)
        pooled_ticks = int(late.shape[-1]) + self.gsa_ticks - 1
        return self._attended(late, self.gsa_summary(early[..., -pooled_ticks:]))

    def streaming(self, block: int) -> Streaming:
        """Lay out ``step``'s table. Its memory is each time block's input, then GSA's summary."""
        return Streaming(
            past=max(*self.reaches, self.gsa_ticks - 1, STEM_TICKS),
            block=block,
            hand_columns=0 if self.hand_stem is None else 2 * hand_features.COLUMNS,
            memory_columns=len(self.reaches) * self.width + self.summary_width,
            depth=max(len(self.reaches), len(self.early) + 1),
        )

    def step(self, table: Tensor, block: int) -> tuple[Tensor, Tensor]:
        """Give the last ticks' (1, width, block) features and their (1, columns, block) memory."""
        layout = self.streaming(block)
        inputs = table[..., : layout.input_columns][:, layout.past - STEM_TICKS :]
        ticks, skeleton_columns = STEM_TICKS + block, layout.input_columns - layout.hand_columns
        skeletons = inputs[..., :skeleton_columns].reshape(1, ticks, JOINTS, 4)
        hands = None
        if self.hand_stem is not None:
            hands = inputs[..., skeleton_columns:].reshape(1, ticks, 2, hand_features.COLUMNS)
        memory: list[Tensor] = []

        def with_past(new: Tensor, reach: int) -> Tensor:
            first = layout.input_columns + len(memory) * self.width
            columns = table[..., first : first + int(new.shape[1])]  # first, as it copies less
            past = columns[:, layout.past - reach : layout.past]
            memory.append(new)
            return torch.cat([past.transpose(1, 2), new], 2)

        stages = [self._stem(skeletons, hands)]
        for time_block, reach in zip([*self.early, *self.late], self.reaches, strict=True):
            stages.append(time_block(with_past(stages[-1], reach)))
        summaries = with_past(self.gsa_summary(stages[len(self.early)]), self.gsa_ticks - 1)
        return self._attended(stages[-1], summaries), torch.cat(memory, 1)
