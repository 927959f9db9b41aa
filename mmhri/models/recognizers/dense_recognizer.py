"""A recogniser that scores every tick of a stream, and carries its own trigger settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from mmaction.models.recognizers import BaseRecognizer
from mmaction.structures import ActionDataSample
from torch import Tensor

from mmhri.registry import MODELS, build_optional
from mmhri.runtime.errors import InputError
from mmhri.runtime.gestures.triggers import TriggerSettings
from mmhri.runtime.gestures.windows import Windowing

WINDOWS_AT_ONCE = 256
USUAL_CAP = 16  # AID's shortest gestures last 12 to 25 frames
BACKLOG = 3  # one pass serves a frame from a camera as slow as 7.5 frames a second


@MODELS.register_module()
class DenseRecognizer(BaseRecognizer):
    """A backbone and a dense head, run over sliding windows or, if causal, over the whole stream.

    Args:
        trigger: The arguments of ``TriggerSettings``. ``caps`` may be one number for all classes.
            Without it, each class's cap starts as its shortest duration in the training data.
        windowing: The arguments of ``Windowing``. A causal backbone has a ``context`` instead.
        gsa_head: The paper's intermediate supervision: names the window's actions from GSA's mask.
    """

    def __init__(
        self,
        backbone: dict,
        cls_head: dict,
        trigger: dict,
        windowing: dict | None = None,
        gsa_head: dict | None = None,
    ) -> None:
        preprocessor = dict(type="mmaction.ActionDataPreprocessor")
        super().__init__(backbone, cls_head, data_preprocessor=preprocessor)
        self.gsa_head = build_optional(gsa_head)
        self.context: int = getattr(self.backbone, "context", 0)
        causal = dict(length=self.context + 1 + BACKLOG, backlog=BACKLOG)
        self.windowing = Windowing(**(windowing or causal))
        self.trigger = dict(trigger)
        self.register_buffer("threshold", torch.tensor(trigger["threshold"]))
        caps = torch.tensor(trigger.get("caps", USUAL_CAP))
        if caps.numel() not in (1, self.cls_head.num_classes) or (caps < 1).any():
            raise InputError(f"expected one cap of 1 or more, or one a class, got {caps.tolist()}")
        self.register_buffer("caps", caps.expand(self.cls_head.num_classes).clone())

    @property
    def trigger_settings(self) -> TriggerSettings:
        """The config's settings, with the fitted threshold. Caps in the config beat fitted ones."""
        caps = np.broadcast_to(self.trigger.get("caps", self.caps.tolist()), self.caps.shape)
        fitted = dict(threshold=round(self.threshold.item(), 4), caps=caps.tolist())
        return TriggerSettings(**self.trigger | fitted)

    def store_trigger(self, settings: TriggerSettings) -> None:
        self.threshold.fill_(settings.threshold)
        self.caps.copy_(torch.tensor(settings.caps))

    def check_dataset(self, metainfo: dict) -> None:
        expected, actual = self.cls_head.num_classes, len(metainfo["classes"])
        if expected != actual:
            raise InputError(
                f"model.cls_head.num_classes is {expected}, but the data has {actual} classes"
            )

    def fit_dataset(self, dataset: Any) -> None:
        shortest: dict[int, int] = {}
        for part in getattr(dataset, "datasets", [dataset]):
            for stream in part.streams:
                for label, (start, end, _, _) in zip(stream["labels"].tolist(), stream["spans"]):
                    ticks = max(round(end - start) + 1, 2)
                    shortest[label] = min(ticks, shortest.get(label, ticks))
        for label, ticks in shortest.items():
            self.caps[label] = ticks

    def extract_feat(self, inputs: Tensor, **kwargs: Any) -> tuple[Tensor, dict]:
        return self.backbone(inputs), {}

    def _forward(self, inputs: Tensor, **kwargs: Any) -> Tensor:
        """Give (batch, T - context, classes) logits for (batch, T, joints, 4) skeletons."""
        return self.cls_head(self.backbone(inputs), int(inputs.shape[1]) - self.context)

    def scores_graph(self, windows: Tensor) -> Tensor:
        """The runtime's ``GestureRecognizer.network``."""
        return self._forward(windows)[:, self.windowing.kept].sigmoid()

    def loss(self, inputs: Tensor, data_samples: Sequence[ActionDataSample], **kwargs: Any) -> dict:
        targets = torch.stack([sample.gt_label for sample in data_samples])
        if self.gsa_head is None:
            return self.cls_head.loss(self._forward(inputs).float(), targets)
        features, mask = self.backbone.with_gsa_mask(inputs)
        whole = self.gsa_head.loss(self.gsa_head(mask, 1), targets.amax(1, keepdim=True))
        dense = self.cls_head.loss(self.cls_head(features, targets.shape[1]), targets)
        return dict(dense, loss_gsa=whole["loss_action"])

    def score_stream(self, stream: Tensor) -> Tensor:
        """Give (T, classes) scores for a whole (T, joints, 4) stream."""
        if self.context:
            past = stream[:1].expand(self.context, -1, -1)
            return self._forward(torch.cat([past, stream])[None])[0].sigmoid()
        return score_by_windows(self.scores_graph, self.windowing, stream)

    def predict(
        self, inputs: Tensor, data_samples: list[ActionDataSample], **kwargs: Any
    ) -> list[ActionDataSample]:
        for stream, sample in zip(inputs, data_samples):
            scores = self.score_stream(stream[: sample.length])
            record_scores(sample, scores, self.windowing, self.trigger_settings)
        return data_samples


def score_by_windows(
    graph: Callable[[Tensor], Tensor], windowing: Windowing, stream: Tensor
) -> Tensor:
    windows = torch.from_numpy(windowing.cover(stream.cpu().numpy())).to(stream.device)
    scores = torch.cat([graph(batch) for batch in windows.split(WINDOWS_AT_ONCE)])
    return scores[:, windowing.backlog :].flatten(0, 1)[windowing.lookahead :][: len(stream)]


def record_scores(
    sample: ActionDataSample, scores: Tensor, windowing: Windowing, settings: TriggerSettings
) -> None:
    """Give a sample what ``TriggerMetric`` reads."""
    sample.pred_score = scores
    scored_at = windowing.scored_at(np.arange(len(scores)))
    sample.set_metainfo(dict(scored_at=scored_at, trigger=asdict(settings)))
