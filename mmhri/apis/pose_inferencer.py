"""PAPNet on single pictures, in PyTorch. For video and for speed, use ``mmhri.runtime``."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np
import torch
from mmengine import Config
from mmengine.infer import BaseInferencer
from mmengine.structures import PixelData
from mmpose.structures import PoseDataSample

from mmhri.apis.runs import MIM, load_config
from mmhri.compat.checkpoints import load_weights
from mmhri.models.pose_estimators.papnet import pose_instances
from mmhri.registry import INFERENCERS
from mmhri.runtime import Frame, InputError
from mmhri.runtime.bundle import SHIPPED
from mmhri.runtime.files import pictures_in, read_image, write_image
from mmhri.runtime.lifting import lift, torso_depth
from mmhri.runtime.papnet import PoseStages
from mmhri.visualization.pose_visualizer import draw_pose_sample

DEFAULT_CONFIG = MIM / "configs/papnet/papnet_mobile_1xb64-32e.py"


@INFERENCERS.register_module()
class InteractorPoseInferencer(BaseInferencer):
    """Takes a path, a folder, a BGR array or a ``Frame``, or a list of them.

    Calling it gives ``predictions``: for each picture ``keypoints`` and ``keypoints_3d`` as in a
    ``Pose``, or None. With ``return_vis=True`` or an ``out_dir`` it also draws them.

    Args:
        model, weights: A config and its checkpoint. By default, the shipped model.
    """

    visualize_kwargs = {"return_vis", "out_dir"}

    def __init__(
        self,
        model: str | Config | None = None,
        weights: str | None = None,
        device: str | None = None,
    ) -> None:
        if model is not None and weights is None:
            raise InputError("expected weights beside the config")
        cfg = model if isinstance(model, Config) else load_config(model or DEFAULT_CONFIG)
        super().__init__(cfg, device=device, scope="mmhri", show_progress=False)
        load_weights(self.model, weights or str(SHIPPED / "pose_default.mmhri"))
        self.stages: PoseStages = self.model.stages()

    def _load_weights_to_model(self, *args: Any, **kwargs: Any) -> None:
        """Upstream would unpickle them; ``__init__`` loads them safely."""

    def _init_pipeline(self, cfg: Config) -> Any:
        def as_frame(given: Any) -> Frame:
            if isinstance(given, Frame):
                return given
            return Frame(given if isinstance(given, np.ndarray) else read_image(given))

        return as_frame

    def _init_collate(self, cfg: Config) -> Any:
        return list

    def _inputs_to_list(self, inputs: Any) -> list:
        if isinstance(inputs, (str, Path)) and Path(inputs).is_dir():
            return pictures_in(inputs)
        return list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]

    def forward(self, inputs: Sequence[Frame], **kwargs: Any) -> list[PoseDataSample]:
        samples = []
        for frame in inputs:
            found = self.stages.find(frame.color, frame.depth)
            attention = torch.from_numpy(self.stages.attention_map(frame.color, frame.depth))
            sample = PoseDataSample(pred_instances=pose_instances(found))
            sample.pred_fields = PixelData(attention=attention[None])
            if found is not None and frame.depth is not None and frame.intrinsics is not None:
                torso = torso_depth(found[:, :2], frame.depth)
                if torso is not None:
                    xyz = lift(found[:, :2], frame.depth, frame.intrinsics, torso)
                    sample.pred_instances.keypoints_3d = xyz[None]
            samples.append(sample)
        return samples

    def visualize(
        self, inputs: list, preds: list, return_vis: bool = False, out_dir: str = ""
    ) -> list[np.ndarray]:
        kept = []
        for index, (given, sample) in enumerate(
            zip(inputs, preds) if return_vis or out_dir else ()
        ):
            drawn = draw_pose_sample(self.pipeline(given).color, sample)
            kept += [drawn] * return_vis
            if out_dir:
                stem = f"_{Path(given).stem}" if isinstance(given, (str, Path)) else ""
                write_image(Path(out_dir, f"{index:06d}{stem}.jpg"), drawn)
        return kept

    def postprocess(
        self, preds: list, visualization: list, return_datasamples: bool = False
    ) -> dict:
        def plain(sample: PoseDataSample) -> dict:
            found = sample.pred_instances
            keypoints = np.dstack([found.keypoints, found.keypoint_scores])
            return dict(
                keypoints=keypoints[0] if len(found) else None,
                keypoints_3d=found.keypoints_3d[0] if "keypoints_3d" in found else None,
            )

        predictions = preds if return_datasamples else [plain(sample) for sample in preds]
        return dict(predictions=predictions, visualization=visualization)
