"""Pose models on single pictures, in PyTorch. For video and for speed, use ``mmhri.runtime``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from mmengine.structures import PixelData
from mmpose.structures import PoseDataSample

from mmhri.apis.inferencer import PictureInferencer
from mmhri.models.pose_estimators.papnet import PAPNet, pose_instances
from mmhri.models.pose_estimators.people_net import PeopleNet
from mmhri.registry import INFERENCERS
from mmhri.runtime import Frame
from mmhri.runtime.people.tracking import Tracker
from mmhri.visualization.pose_visualizer import draw_pose_sample


@INFERENCERS.register_module()
class InteractorPoseInferencer(PictureInferencer):
    """Its ``predictions`` are each picture's ``keypoints`` and ``keypoints_3d``, as in ``Pose``.

    A PAPNet's drawing also shows its attention map.
    """

    shipped = "configs/people/people_mobile_robust.py", "pose_default.mmhri"
    model_types = PAPNet, PeopleNet

    def forward(self, inputs: Sequence[Frame], **kwargs: Any) -> list[PoseDataSample]:
        samples, stages = [], self.model.stages()
        for frame in inputs:
            pose = Tracker(stages).update(replace(frame, still=True))
            sample = PoseDataSample(pred_instances=pose_instances(pose.keypoints if pose else None))
            if pose is not None and pose.keypoints_3d is not None:
                sample.pred_instances.keypoints_3d = pose.keypoints_3d[None]
            if isinstance(self.model, PAPNet):
                attention = stages.attend(frame.color, frame.depth).attention
                sample.pred_fields = PixelData(attention=torch.from_numpy(attention)[None])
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
