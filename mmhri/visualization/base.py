"""What the visualisers share."""

from __future__ import annotations

from typing import Any

import numpy as np
from mmengine.visualization import Visualizer

from mmhri.runtime.outputs.pictures import write_drawing


def spotlit(color: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Dim a picture where a map of its size, in 0 to 1, is low."""
    return (color * (0.35 + 0.65 * weight[..., None])).astype(np.uint8)


class SampleVisualizer(Visualizer):
    def draw(self, color: Any, sample: Any) -> np.ndarray:
        """Draw a sample on its BGR picture, which is None for a stream of skeletons."""
        raise NotImplementedError

    def add_datasample(
        self,
        name: str,
        image: np.ndarray | None,
        data_sample: Any,
        show: bool = False,
        wait_time: float = 0,
        out_file: str | None = None,
        step: int = 0,
        **kwargs: Any,
    ) -> None:
        """``image`` is RGB, as for every OpenMMLab visualiser."""
        color = None if image is None else np.ascontiguousarray(image[..., ::-1])
        drawn = self.draw(color, data_sample)
        self.set_image(drawn[..., ::-1])
        if show:
            self.show(win_name=name, wait_time=wait_time)
        if out_file is not None:
            write_drawing(out_file, drawn)
        else:
            self.add_image(name, self.get_image(), step)
