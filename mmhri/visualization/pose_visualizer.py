"""PAPNet's attention map and joints on a picture (the paper's Figure 5)."""

from __future__ import annotations

import cv2
import numpy as np
from mmpose.structures import PoseDataSample

from mmhri.registry import VISUALIZERS
from mmhri.runtime.outputs.drawing import draw_skeleton
from mmhri.runtime.people.crops import Square
from mmhri.visualization.base import SampleVisualizer, spotlit


def draw_pose_sample(color: np.ndarray, sample: PoseDataSample) -> np.ndarray:
    """Dim a BGR picture where the attention is low, and draw the joints on it."""
    image = color.copy()
    if "pred_fields" in sample:
        attention = np.asarray(sample.pred_fields.attention[0])
        matrix = Square.around_image(color).matrix(len(attention))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        weight = cv2.warpAffine(attention, matrix, color.shape[1::-1], flags=flags)
        image = spotlit(color, weight)
    found = sample.pred_instances
    for xy, scores in zip(found.keypoints, found.keypoint_scores, strict=True):
        draw_skeleton(image, np.column_stack([xy, scores]))
    return image


@VISUALIZERS.register_module()
class InteractorVisualizer(SampleVisualizer):
    def draw(self, color: np.ndarray, sample: PoseDataSample) -> np.ndarray:
        return draw_pose_sample(color, sample)
