"""How the hand network joins a pose bundle."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from mmhri.deploy.codebase import BundleTask, PictureTask, register_task
from mmhri.deploy.quantization import int8_throughout
from mmhri.models.pose_estimators.hand_net import HandNet, hand_predictions
from mmhri.registry import DATASETS
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands import GRAPH, HandReader, cut_crop


@register_task
class HandShapes(PictureTask):
    """Adds the hand stage to the deploy config's ``pose_bundle``, in place of any that it has."""

    kind, model_type = "pose", HandNet
    parts = {GRAPH: (slice(0, 1), slice(0, 3))}
    tolerances = ((1e-3, 0.03), (0.05, 1.5), (1e-3, 0.03))  # presence; pixels; features
    example_counts = dict(BundleTask.example_counts, int8=256)

    @staticmethod
    def graphs(model: HandNet, *inputs: Tensor) -> tuple:
        return model.graph(*inputs)

    def distance(self, expected: np.ndarray, actual: np.ndarray, exact: bool) -> float:
        """In a lower precision a doubtful crop may tip either way, so the mean is judged."""
        errors = np.abs(expected - actual)
        return float(errors.max() if exact else errors.mean())

    def settings(self) -> dict:
        model = self.traceable.model
        return {GRAPH: dict(model.reader, size=model.size)}

    def samples(self, paths: Sequence[str]) -> Iterator[dict]:
        """Give the pictures named, each a crop around a hand, or else validation crops."""
        if paths:
            return super().samples(paths)
        dataset = DATASETS.build(self.model_cfg.val_dataloader.dataset)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            chosen = torch.randperm(len(dataset))[: self.example_counts[self.precision]]
            crops = dataset.__getitems__(chosen.tolist())["inputs"]
        return (dict(img=crop) for crop in as_pictures(crops))

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        color = sample["img"]
        return (cut_crop(color, Square.around_image(color), self.traceable.model.size)[None],)

    def bundle(self, onnx_file: str) -> Bundle:
        pose, hands = Bundle.load(self.deploy_cfg.pose_bundle, "pose"), super().bundle(onnx_file)
        kept = {name: graph for name, graph in pose.graphs.items() if name != GRAPH + INT8}
        return Bundle("pose", pose.settings | self.settings(), {**kept, **hands.graphs})

    def lowered(self, bundle: Bundle, examples: list[tuple[np.ndarray, ...]]) -> Bundle:
        """Only the hand graph changes. INT8 pays on some CPUs only, so it goes beside float32."""
        if self.precision == "int8":
            int8 = int8_throughout(bundle.graphs[GRAPH], self.deploy_cfg.int8_layers, examples)
            return replace(bundle, graphs={**bundle.graphs, GRAPH + INT8: int8})
        lowered = super().lowered(bundle, examples).graphs[GRAPH]
        return replace(bundle, graphs={**bundle.graphs, GRAPH: lowered})

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        reader = HandReader.from_bundle(bundle, backend)
        if reader is None:
            raise InputError("has no hand stage")

        def predict(crops: Tensor, targets: dict) -> list[dict]:
            answers = [reader.network.quick(crop[None]) for crop in as_pictures(crops)]
            outputs = (np.concatenate(output) for output in zip(*answers, strict=True))
            return hand_predictions(*map(torch.from_numpy, outputs))

        return predict


def as_pictures(crops: Tensor) -> np.ndarray:
    """Turn the pipeline's (batch, 3, height, width) floats into what the runtime would cut."""
    return crops.permute(0, 2, 3, 1).round().to(torch.uint8).contiguous().cpu().numpy()
