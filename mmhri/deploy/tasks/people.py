"""How ``PeopleNet`` becomes a pose bundle."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
from torch import Tensor

from mmhri.deploy.codebase import BundleTask, PictureTask, register_task
from mmhri.deploy.quantization import int8_throughout
from mmhri.models.pose_estimators.people_net import PeopleNet, predict_interactors
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.frames import Frame
from mmhri.runtime.people.crops import Square, brightened, warp
from mmhri.runtime.people.joints import body_size
from mmhri.runtime.people.tracking import Tracker

CONFIDENT = 0.5
MOVED = 0.03  # of an input's side
CROP_SLACK = 0.15  # body sizes; the finder's joints only place a crop, which has that much room


@register_task
class PeoplePose(PictureTask):
    kind, model_type = "pose", PeopleNet
    parts = dict(people=(slice(0, 1), slice(0, 2)), pose=(slice(1, 2), slice(2, 4)))
    tolerances = ((1e-3, 0), (0.5, 0), (0.05, 0), (1e-3, 0))  # in float32 only
    example_counts = dict(BundleTask.example_counts, int8=96)

    @staticmethod
    def graphs(model: PeopleNet, *inputs: Tensor) -> tuple:
        return (*model.finder_graph(inputs[0]), *model.pose_graph(inputs[1]))

    def settings(self) -> dict:
        return dict(people=asdict(self.traceable.model.settings))

    def differences(self, expected: list, actual: list, exact: bool) -> dict:
        """A lower precision changes every number, so it is judged by what the tracker notices."""
        if exact:
            return super().differences(expected, actual, exact)
        cells, rough_xy, keypoints, scores = map(np.concatenate, zip(*expected, strict=True))
        errors = [
            np.abs(np.concatenate(theirs) - ours)
            for theirs, ours in zip(
                zip(*actual, strict=True), (cells, rough_xy, keypoints, scores), strict=True
            )
        ]
        settings = self.traceable.model.settings
        people, seen = cells[..., 0] > settings.min_score, keypoints[..., 2] > CONFIDENT

        def mean(values: np.ndarray) -> float:
            return float(values.sum() / max(values.size, 20))  # a few examples prove little

        def share_moved(error: np.ndarray, pixels: np.ndarray | float) -> float:
            return mean(np.hypot(error[..., 0], error[..., 1]) > pixels)

        sizes = np.array([body_size(xy) for xy in rough_xy[people]]).reshape(-1, 1)
        slack = np.maximum(CROP_SLACK * sizes, MOVED * settings.scene_size)
        return {
            "finder's scores": (mean(errors[0][people]), 0.08),
            "finder's joints": (share_moved(errors[1][people], slack), 0.15),
            "confident joints": (share_moved(errors[2][seen], MOVED * settings.pose_size), 0.08),
            "joint scores": (mean(errors[2][..., 2]), 0.08),
            "person's scores": (mean(errors[3]), 0.08),
        }

    def lowered(self, bundle: Bundle, examples: list[tuple[np.ndarray, ...]]) -> Bundle:
        """INT8 pays on some CPUs only, so it goes beside float32."""
        if self.precision != "int8":
            return super().lowered(bundle, examples)
        graphs = dict(bundle.graphs)
        for name, (part, _) in self.parts.items():
            inputs = [example[part] for example in examples]
            graphs[name + INT8] = int8_throughout(graphs[name], self.deploy_cfg.int8_layers, inputs)
        return replace(bundle, graphs=graphs)

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        """Give the scene, and the crop of the surest person in it, or else of all of it."""
        color, stages = sample["img"], self.traceable.model.stages()
        whole, found = Square.around_image(color), stages.find_people(Frame(color, 0.0))
        square = Square.around_torso(found[0].keypoints[:, :2]) if found else whole
        views = (whole, stages.settings.scene_size), (square, stages.settings.pose_size)
        return tuple(brightened(warp(color, v.matrix(size), size))[None] for v, size in views)

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        tracker = Tracker.from_bundle(bundle, backend)
        return lambda inputs, samples: predict_interactors(tracker, inputs, samples)
