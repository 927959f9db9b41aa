"""PAPNet's attention map and joints on a picture (the paper's Figure 5)."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from mmengine.visualization import Visualizer
from mmpose.structures import PoseDataSample

from mmhri.registry import VISUALIZERS
from mmhri.runtime.crops import Square
from mmhri.runtime.drawing import draw_skeleton
from mmhri.runtime.files import write_image


def draw_pose_sample(color: np.ndarray, sample: PoseDataSample) -> np.ndarray:
    """Dim a BGR picture where the attention is low, and draw the joints on it."""
    image = color.copy()
    if "pred_fields" in sample:
        attention = np.asarray(sample.pred_fields.attention[0])
        matrix = Square.around_image(color).matrix(len(attention))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        weight = cv2.warpAffine(attention, matrix, color.shape[1::-1], flags=flags)
        image = (color * (0.35 + 0.65 * weight[..., None])).astype(np.uint8)
    found = sample.pred_instances
    for xy, scores in zip(found.keypoints, found.keypoint_scores):
        draw_skeleton(image, np.column_stack([xy, scores]))
    return image


@VISUALIZERS.register_module()
class InteractorVisualizer(Visualizer):
    def add_datasample(
        self,
        name: str,
        image: np.ndarray,
        data_sample: PoseDataSample,
        show: bool = False,
        out_file: str | None = None,
        step: int = 0,
        **kwargs: Any,
    ) -> None:
        """``image`` is RGB, as for every OpenMMLab visualiser."""
        drawn = draw_pose_sample(np.ascontiguousarray(image[..., ::-1]), data_sample)
        self.set_image(drawn[..., ::-1])
        if show:
            self.show(win_name=name)
        if out_file is not None:
            write_image(out_file, drawn)
        else:
            self.add_image(name, self.get_image(), step)
