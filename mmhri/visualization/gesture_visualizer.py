"""A stream's scores, accumulators and triggers, over its labelled spans."""

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from mmaction.structures import ActionDataSample

from mmhri.registry import VISUALIZERS
from mmhri.runtime.gestures.triggers import TriggerSettings
from mmhri.visualization.base import SampleVisualizer
from mmhri.visualization.gesture_plots import timeline_figure


@VISUALIZERS.register_module()
class GestureVisualizer(SampleVisualizer):
    def draw(self, color: np.ndarray | None, sample: ActionDataSample) -> np.ndarray:
        figure = timeline_figure(
            sample.pred_score.float().cpu().numpy(),
            TriggerSettings(**sample.trigger),
            self.dataset_meta["classes"],
            sample.spans[:, :2],
        )
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR)
