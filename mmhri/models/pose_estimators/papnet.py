"""PAPNet: pre-attention on the whole picture, then pose on a crop.

Attention-Oriented Action Recognition for Real-Time Human-Robot Interaction (Song et al., ICPR
2020), https://arxiv.org/abs/2007.01065
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.model import BaseModel
from mmengine.structures import InstanceData
from mmpose.structures import PoseDataSample
from torch import Tensor

from mmhri.models.heads.joint_head import heatmap_peaks
from mmhri.registry import MODELS
from mmhri.runtime.errors import InputError
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import upper_body_box
from mmhri.runtime.people.papnet import PoseStages, presence

# ImageNet's statistics for R, G and B; then inverse depth, for which "no measurement" stays 0.
MEAN, STD = (123.675, 116.28, 103.53, 0.0), (58.395, 57.12, 57.375, 32.0)
CONFIDENCE_STEP = 1e-3  # more than engines differ by


def decode_keypoints(output: Any, width: int, height: int) -> Tensor:
    """Turn any mmpose head's output into (batch, joints, 3): crop pixels and a score."""
    if isinstance(output, tuple | list):
        if output[-1].dim() == 3:
            return _from_bins(output[0], output[1], width)
        output = output[-1]  # the last stack's
    if output.dim() == 4:
        return _from_heatmaps(output, width)
    if output.shape[-1] == 3:  # JointHead has decoded them
        return output
    xy = output[..., :2] * output.new_tensor([width, height])  # a regression head gives shares
    return torch.cat([xy, torch.ones_like(xy[..., :1])], -1)


def _from_bins(x_bins: Tensor, y_bins: Tensor, width: int) -> Tensor:
    """Decode SimCC's (batch, joints, bins) along each axis."""
    x_score, x = x_bins.max(-1)
    y_score, y = y_bins.max(-1)
    pixels_per_bin = width / x_bins.shape[-1]
    score = torch.min(x_score, y_score).clamp(0, 1)
    return torch.stack([x * pixels_per_bin, y * pixels_per_bin, score], -1)


def _from_heatmaps(heatmaps: Tensor, width: int) -> Tensor:
    peaks = heatmap_peaks(heatmaps)
    pixels_per_cell = width / heatmaps.shape[-1]
    return torch.cat([peaks[..., :2] * pixels_per_cell, peaks[..., 2:].clamp(0, 1)], -1)


@MODELS.register_module()
class PAPNet(BaseModel):
    """mmpose top-down models, trained one at a time and run by the runtime's own code.

    Args:
        pre_attention: Its head gives the attention map.
        pose: Any top-down model that is ``pose_size`` wide.
        stage: The one that is trained. While it is ``pose``, validation is given the true box.
        min_confidence: As in ``PoseStages``. One that ``FitPresenceHook`` found takes its place.
        pose_height: For a pose model that is taller than wide; the crop is padded below.
        keypoint_names: The pose model's joints, if they are not our ten.
    """

    def __init__(
        self,
        pre_attention: dict,
        pose: dict,
        stage: str = "pre_attention",
        attention_size: int = 224,
        pose_size: int = 192,
        min_confidence: float = 0.45,
        pose_height: int | None = None,
        keypoint_names: Sequence[str] | None = None,
    ) -> None:
        super().__init__()
        self.stage, self.attention_size, self.pose_size = stage, attention_size, pose_size
        self.given_confidence, self.pose_height = min_confidence, pose_height or pose_size
        self.pre_attention, self.pose = MODELS.build(pre_attention), MODELS.build(pose)
        stages = dict(pre_attention=self.pre_attention, pose=self.pose)
        if stage not in stages:
            raise InputError(f"expected stage to be one of {', '.join(stages)}, got {stage!r}")
        for name in stages.keys() - {stage}:
            stages[name].requires_grad_(False)
        self.register_buffer("fitted_confidence", torch.tensor(0.0))  # 0 until it is fitted
        mapping = keypoint_names and torch.from_numpy(joints.joint_mapping(keypoint_names))
        self.register_buffer("mapping", mapping, persistent=False)
        self.register_buffer("mean", torch.tensor(MEAN)[:, None, None], persistent=False)
        self.register_buffer("std", torch.tensor(STD)[:, None, None], persistent=False)
        self.to(memory_format=torch.channels_last)

    @property
    def min_confidence(self) -> float:
        return self.fitted_confidence.item() or self.given_confidence

    def fit_presence(self, empty_pictures: Iterable[np.ndarray], false_share: float) -> None:
        """Set the least confidence so that at most a share of some BGR pictures reaches it."""
        stages, confidences = self.stages(), []
        for color in empty_pictures:
            proposal = stages.attend(color, None)
            keypoints = stages.joints_near(color, proposal.box())
            confidences.append(proposal.peak * presence(keypoints))
        highest_refused = np.quantile(confidences, 1 - false_share, method="higher")
        self.fitted_confidence.fill_(highest_refused + CONFIDENCE_STEP)

    def _normalised(self, pixels: Tensor) -> Tensor:
        """Take (batch, 3 or 4, height, width) uint8 whose colour is BGR."""
        channels = int(pixels.shape[1])
        if channels == 3 and self.pose_height > self.pose_size:
            pixels = F.pad(pixels.float(), (0, 0, 0, self.pose_height - self.pose_size))
        images = pixels.float()[:, [2, 1, 0, 3][:channels]]
        images = (images - self.mean[:channels]) / self.std[:channels]
        return images.contiguous(memory_format=torch.channels_last)

    def _run(self, stage: Any, pixels: Tensor) -> Any:
        """Take channels last. The cast comes first: TensorRT 8.5 can only cast uint8."""
        return stage._forward(self._normalised(pixels.float().permute(0, 3, 1, 2)))

    def attention_graph(self, pixels: Tensor) -> Tensor:
        """The runtime's ``PoseStages.pre_attention``."""
        return self._run(self.pre_attention, pixels)[:, 0]

    def pose_graph(self, pixels: Tensor) -> Tensor:
        """The runtime's ``PoseStages.pose``."""
        keypoints = decode_keypoints(self._run(self.pose, pixels), self.pose_size, self.pose_height)
        return keypoints if self.mapping is None else self.mapping @ keypoints

    def stages(self) -> PoseStages:
        def on_arrays(graph: Callable[[Tensor], Tensor]) -> Callable[[np.ndarray], np.ndarray]:
            @torch.no_grad()
            def run(pixels: np.ndarray) -> np.ndarray:
                return graph(torch.from_numpy(pixels).to(self.mean.device)).float().cpu().numpy()

            return run

        return PoseStages(
            on_arrays(self.attention_graph),
            on_arrays(self.pose_graph),
            self.attention_size,
            self.pose_size,
            self.min_confidence,
        )

    def forward(
        self,
        inputs: Sequence[Tensor],
        data_samples: list[PoseDataSample] | None = None,
        mode: str = "tensor",
    ) -> Any:
        if mode == "predict":
            return predict_poses(self.stages(), inputs, data_samples or [], self.stage == "pose")
        images = self._normalised(torch.stack(list(inputs)))
        stage = getattr(self, self.stage)
        if mode == "tensor":
            return stage(images, data_samples, mode)
        features = [level.float() for level in stage.extract_feat(images)]
        # mmpose's heads pass their heatmaps to NumPy, which has no bfloat16.
        with torch.autocast(images.device.type, enabled=False):
            return stage.head.loss(features, data_samples, train_cfg=stage.train_cfg)


def as_picture(pixels: Tensor) -> np.ndarray:
    """Undo the packing of a (3, height, width) sample."""
    return np.ascontiguousarray(pixels.permute(1, 2, 0).cpu().numpy())


def pose_instances(found: np.ndarray | None) -> InstanceData:
    people = np.zeros((0, 10, 3)) if found is None else found[None]
    return InstanceData(keypoints=people[..., :2], keypoint_scores=people[..., 2])


def predict_poses(
    stages: PoseStages, pictures: Sequence[Tensor], samples: list[PoseDataSample], given_box: bool
) -> list[PoseDataSample]:
    """Set each sample's ``pred_instances`` to its interactor, or to no instance."""
    found: np.ndarray | None
    for picture, sample in zip(pictures, samples, strict=True):
        color = as_picture(picture)
        if given_box:
            truth = sample.gt_instances
            box = upper_body_box(truth.keypoints[0][truth.keypoints_visible[0] > 0])
            found = stages.joints_near(color, box)
        else:
            found = stages.find(color, sample.get("depth"))
        sample.pred_instances = pose_instances(found)
    return samples
