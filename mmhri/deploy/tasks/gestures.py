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
from mmhri.runtime.gestures.hand_features import NO_HANDS
from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.gestures.scorers import StreamScorer
from mmhri.runtime.gestures.skeletons import cleaned
from mmhri.runtime.gestures.windows import Windowing
from mmhri.runtime.sources.skeleton_file import read_track

EVERY = slice(None)


@register_task
class GestureRecognition(BundleTask):
    kind, model_type = "gestures", DenseRecognizer
    parts = dict(scores=(EVERY, EVERY))
    tolerances = ((1e-4, 0.02),)
    no_labels = dict(name="", spans=np.zeros((0, 4)), labels=np.zeros(0, int))

    @staticmethod
    def graphs(model: DenseRecognizer, *inputs: Tensor) -> tuple:
        graph = model.stream_graph if model.context else model.scores_graph
        return (graph(*inputs),)

    def settings(self) -> dict:
        model = self.traceable.model
        settings = dict(classes=self.names("classes"), trigger=asdict(model.trigger_settings))
        if model.context:
            return dict(settings, streaming=asdict(model.streaming))
        return dict(settings, windowing=asdict(model.windowing))

    def distance(self, expected: np.ndarray, actual: np.ndarray, exact: bool) -> float:
        """A streaming graph's memory is not bounded as scores are, so its error is relative."""
        return float((np.abs(expected - actual) / np.maximum(np.abs(expected), 1)).max())

    def read_example(self, path: str) -> dict:
        track = read_track(path)
        return dict(skeletons=cleaned(track.skeletons), hands=track.hands)

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        """Give what the graph takes halfway through a stream."""
        model, skeletons = self.traceable.model, sample["skeletons"]
        ticks = (len(skeletons) // 2 + np.arange(-model.windowing.length, 0)).clip(0)
        if not model.context:
            return (skeletons[ticks][None],)
        tables = []

        @torch.no_grad()
        def network(table: np.ndarray) -> np.ndarray:
            tables.append(table.copy())
            return model.stream_graph(torch.from_numpy(table)).numpy()

        hands = _hands_or_none_seen(sample["hands"], len(skeletons))
        StreamScorer(network, model.streaming).update(skeletons[ticks], hands[ticks], 1)
        return (tables[-1],)

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        model = GestureModel.from_bundle(bundle, backend)
        layout = model.network.layout

        def graph(windows: Tensor) -> Tensor:
            each = [model.network.run(window[None]) for window in windows.numpy()]
            return torch.from_numpy(np.concatenate(each))

        def predict(streams: Sequence[Tensor], samples: list) -> list:
            for stream, sample in zip(streams, samples, strict=True):
                if isinstance(layout, Windowing):
                    scores, windowing = score_by_windows(graph, layout, stream.cpu()), layout
                else:
                    hands = _hands_or_none_seen(sample.get("hands"), len(stream))
                    outputs = model.scorer().update(stream.cpu().numpy(), hands, 1)
                    scores, windowing = torch.tensor(outputs)[:, : len(model.classes)], Windowing(1)
                record_scores(sample, scores, windowing, model.settings)
            return samples

        return predict


def _hands_or_none_seen(hands: np.ndarray | None, length: int) -> np.ndarray:
    return np.broadcast_to(NO_HANDS, (length, *NO_HANDS.shape)) if hands is None else hands
