"""PAPNet on single pictures, in PyTorch. For video and for speed, use ``mmhri.runtime``."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import torch
from mmengine import Config
from mmengine.structures import PixelData
from mmpose.structures import PoseDataSample

from mmhri.apis.inferencer import PictureInferencer
from mmhri.compat.checkpoints import read_state
from mmhri.models.pose_estimators.papnet import pose_instances
from mmhri.registry import INFERENCERS
from mmhri.runtime import Frame
from mmhri.runtime.people.lifting import lift, torso_depth
from mmhri.visualization.pose_visualizer import draw_pose_sample


@INFERENCERS.register_module()
class InteractorPoseInferencer(PictureInferencer):
    """Its ``predictions`` are each picture's ``keypoints`` and ``keypoints_3d``, as in ``Pose``."""

    shipped = "configs/papnet/papnet_mobile_verifier_1xb64-4e.py", "pose_default.mmhri"

    def fitted(self, cfg: Config, weights: str) -> Config:
        """The verifier is optional, so weights without one leave it out."""
        if not any(name.startswith("verifier.") for name in read_state(weights)):
            cfg = cfg.copy()
            cfg.model = dict(cfg.model, stage="pre_attention", verifier=None)
        return cfg

    def forward(self, inputs: Sequence[Frame], **kwargs: Any) -> list[PoseDataSample]:
        samples, stages = [], self.model.stages()
        for frame in inputs:
            proposal = stages.attend(frame.color, frame.depth)
            found = stages.person_in(frame.color, frame.depth, proposal, careful=True)
            attention = torch.from_numpy(proposal.attention)
            sample = PoseDataSample(pred_instances=pose_instances(found))
            sample.pred_fields = PixelData(attention=attention[None])
            if found is not None and frame.depth is not None and frame.intrinsics is not None:
                torso = torso_depth(found[:, :2], frame.depth)
                if torso is not None:
                    xyz = lift(found[:, :2], frame.depth, frame.intrinsics, torso)
                    sample.pred_instances.keypoints_3d = xyz[None]
            samples.append(sample)
        return samples

    def draw(self, color: np.ndarray, sample: PoseDataSample) -> np.ndarray:
        return draw_pose_sample(color, sample)

    def plain(self, sample: PoseDataSample) -> dict:
        found = sample.pred_instances
        keypoints = np.dstack([found.keypoints, found.keypoint_scores])
        return dict(
            keypoints=keypoints[0] if len(found) else None,
            keypoints_3d=found.keypoints_3d[0] if "keypoints_3d" in found else None,
        )
