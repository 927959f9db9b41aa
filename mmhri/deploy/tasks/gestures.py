"""How a recogniser becomes a gestures bundle."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from mmhri.deploy.codebase import BundleTask, register_task
from mmhri.models.recognizers.dense_recognizer import (
    DenseRecognizer,
    record_scores,
    score_by_windows,
)
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.gestures.skeletons import cleaned
from mmhri.runtime.sources.skeleton_file import read_skeletons

EVERY = slice(None)


@register_task
class GestureRecognition(BundleTask):
    kind, model_type = "gestures", DenseRecognizer
    parts = dict(scores=(EVERY, EVERY))
    tolerances = ((1e-4, 0.02),)

    @staticmethod
    def graphs(model: DenseRecognizer, *inputs: Tensor) -> tuple:
        return (model.scores_graph(*inputs),)

    def settings(self) -> dict:
        model = self.traceable.model
        return dict(
            classes=self.names("classes"),
            windowing=asdict(model.windowing),
            trigger=asdict(model.trigger_settings),
        )

    def read_example(self, path: str) -> dict:
        return dict(skeletons=cleaned(read_skeletons(path)[1]))

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        stream, length = sample["skeletons"], self.traceable.model.windowing.length
        ticks = len(stream) // 2 + np.arange(-length, 0)
        return (stream[ticks.clip(0)][None],)

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        model = GestureModel.from_bundle(bundle, backend)

        def graph(windows: Tensor) -> Tensor:
            each = [model.network.run(window[None]) for window in windows.numpy()]
            return torch.from_numpy(np.concatenate(each))

        def predict(streams: Sequence[Tensor], samples: list) -> list:
            for stream, sample in zip(streams, samples):
                scores = score_by_windows(graph, model.network.layout, stream.cpu())
                record_scores(sample, scores, model.network.layout, model.settings)
            return samples

        return predict
