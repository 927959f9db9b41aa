"""How PAPNet becomes a pose bundle."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from mmhri.deploy.codebase import BundleTask, PictureTask, register_task
from mmhri.deploy.quantization import int8_throughout
from mmhri.models.pose_estimators.papnet import PAPNet, predict_poses
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.people.crops import Square, warp, warp_rgbd
from mmhri.runtime.people.papnet import PoseStages


@register_task
class InteractorPose(PictureTask):
    kind, model_type = "pose", PAPNet
    parts = dict(pre_attention=(slice(0, 1), slice(0, 1)), pose=(slice(1, 2), slice(1, 2)))
    tolerances = ((1e-3, 0.03), (0.05, 1.0))  # of the map; pixels
    example_counts = dict(BundleTask.example_counts, int8=64)

    def distance(self, expected: np.ndarray, actual: np.ndarray, exact: bool) -> float:
        """In a lower precision a guessed joint may hop between two peaks, so the worst pass."""
        return float(np.percentile(np.abs(expected - actual), 100 if exact else 95))

    def differences(self, expected: list, actual: list, exact: bool) -> dict:
        """INT8 changes every number, so it is judged by what the tracker would notice."""
        if exact or self.precision != "int8":
            return super().differences(expected, actual, exact)
        maps, joints = map(np.concatenate, zip(*expected, strict=True))
        rough_maps, rough_joints = map(np.concatenate, zip(*actual, strict=True))
        lit = np.maximum(maps, rough_maps).sum() + 0.01 * maps.size  # an empty map is all noise
        shift = np.abs(joints - rough_joints)  # (examples, joints, x y and score)
        sure = joints[..., 2] > 0.5
        moved = np.hypot(shift[..., 0], shift[..., 1]) > 0.03 * self.traceable.model.pose_size
        return {
            "attention maps": (float(np.abs(maps - rough_maps).sum() / lit), 0.4),
            "confident joints": (float(moved[sure].sum() / max(sure.sum(), 20)), 0.15),
            "joint scores": (float(shift[..., 2].mean()), 0.15),
        }

    @staticmethod
    def graphs(model: PAPNet, *inputs: Tensor) -> tuple:
        scene, crop = inputs
        return model.attention_graph(scene), model.pose_graph(crop)

    def lowered(self, bundle: Bundle, examples: list[tuple[np.ndarray, ...]]) -> Bundle:
        """INT8 pays on some CPUs only, so it goes beside float32."""
        if self.precision != "int8":
            return super().lowered(bundle, examples)
        graphs = dict(bundle.graphs)
        for name in ("pre_attention", "pose"):
            inputs = [example[self.parts[name][0]] for example in examples]
            graphs[name + INT8] = int8_throughout(graphs[name], self.deploy_cfg.int8_layers, inputs)
        return replace(bundle, graphs=graphs)

    def settings(self) -> dict:
        names = ("attention_size", "pose_size", "min_confidence")
        return {name: getattr(self.traceable.model, name) for name in names}

    def samples(self, paths: Sequence[str]) -> Iterator[dict]:
        """Every other picture gets a generated depth, or INT8's ranges would clip RGB-D frames."""
        rng, stages = np.random.default_rng(0), self.traceable.model.stages()
        for index, sample in enumerate(super().samples(paths)):
            if index % 2 == 0:
                left, top, right, _ = stages.attend(sample["img"], None).box().clip(0).astype(int)
                person = np.exp(rng.uniform(*np.log([0.6, 5])))
                depth = np.full(sample["img"].shape[:2], person * rng.uniform(1.2, 3), np.float32)
                depth[top:, left:right] = person
                sample = dict(sample, depth=depth)
            yield sample

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        color, depth, stages = sample["img"], sample.get("depth"), self.traceable.model.stages()
        proposal = stages.attend(color, depth)
        whole, square = proposal.view, Square.around_box(proposal.box())
        scene = warp_rgbd(color, depth, whole.matrix(stages.attention_size), stages.attention_size)
        return scene[None], warp(color, square.matrix(stages.pose_size), stages.pose_size)[None]

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        stages = PoseStages.from_bundle(bundle, backend)
        return lambda inputs, samples: predict_poses(stages, inputs, samples, given_box=False)
