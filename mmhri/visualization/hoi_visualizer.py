"""Interactions on a picture, and where the decoder looked for the best (the paper's Figure 5)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from mmdet.structures import DetDataSample

from mmhri.datasets.hoi import predicted_triplets, true_triplets
from mmhri.registry import VISUALIZERS
from mmhri.runtime.interactions.detector import THRESHOLD, Interaction, named
from mmhri.runtime.outputs.drawing import draw_interactions
from mmhri.visualization.base import SampleVisualizer, spotlit

Names = Mapping[str, Sequence[str]]


def interactions_of(sample: DetDataSample, names: Names) -> list[Interaction]:
    """Give a sample's predictions or, if it has none, its truth."""
    if "pred_instances" in sample:
        return named(predicted_triplets(sample.pred_instances), names["objects"], names["verbs"])
    return named(true_triplets(sample.gt_instances), names["objects"], names["verbs"])


def draw_hoi_sample(color: np.ndarray, sample: DetDataSample, names: Names) -> np.ndarray:
    """Draw on a BGR picture. If the sample has ``attention``, a second panel shows it."""
    found = interactions_of(sample, names)
    drawn = draw_interactions(color, found)
    if "attention" not in sample or not found:
        return drawn
    weight = cv2.resize(sample.attention.numpy(), color.shape[1::-1])
    weight = np.sqrt(weight / weight.max())
    return np.hstack([drawn, draw_interactions(spotlit(color, weight), found[:1])])


@VISUALIZERS.register_module()
class InteractionVisualizer(SampleVisualizer):
    def draw(self, color: np.ndarray, sample: DetDataSample) -> np.ndarray:
        if "pred_instances" in sample:
            sample = sample.clone()
            sample.pred_instances = sample.pred_instances[sample.pred_instances.scores > THRESHOLD]
        return draw_hoi_sample(color, sample, self.dataset_meta)
