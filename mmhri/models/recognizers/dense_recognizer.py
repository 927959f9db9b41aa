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

from mmhri.datasets.streams import UNKNOWN
from mmhri.registry import MODELS, build_optional
from mmhri.runtime.errors import InputError
from mmhri.runtime.gestures.scorers import Streaming
from mmhri.runtime.gestures.triggers import TriggerSettings
from mmhri.runtime.gestures.windows import Windowing

WINDOWS_AT_ONCE = 256
USUAL_CAP = 16  # AID's shortest gestures last 12 to 25 frames
BLOCK = 8  # ticks that one pass of a causal network can score, in much the same time as one
ARM_WEIGHT = 0.3  # of the loss that names the arm


@MODELS.register_module()
class DenseRecognizer(BaseRecognizer):
    """A backbone and a dense head, run over sliding windows or, if causal, over the whole stream.

    Args:
        trigger: The arguments of ``TriggerSettings``. ``caps`` may be one number for all classes.
            Without it, each class's cap starts as its shortest duration in the training data.
        windowing: The arguments of ``Windowing``. A causal backbone has a ``context`` instead.
        gsa_head: The paper's intermediate supervision: names the window's actions from GSA's mask.
        arm_head: Says whether the left and the right arm are at work on a gesture.
        data_preprocessor: By default MMAction2's, which stacks ``PackStream``'s samples.
    """

    def __init__(
        self,
        backbone: dict,
        cls_head: dict,
        trigger: dict,
        windowing: dict | None = None,
        gsa_head: dict | None = None,
        arm_head: dict | None = None,
        data_preprocessor: dict | None = None,
    ) -> None:
        preprocessor = data_preprocessor or dict(type="mmaction.ActionDataPreprocessor")
        super().__init__(backbone, cls_head, data_preprocessor=preprocessor)
        self.gsa_head = build_optional(gsa_head)
        self.arm_head = build_optional(arm_head)
        self.context: int = getattr(self.backbone, "context", 0)
        causal = dict(length=self.context + BLOCK, backlog=BLOCK - 1)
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
                labelled = zip(stream["labels"].tolist(), stream["spans"], strict=True)
                for label, (start, end, _, _) in labelled:
                    ticks = max(round(end - start) + 1, 2)
                    shortest[label] = min(ticks, shortest.get(label, ticks))
        for label, ticks in shortest.items():
            self.caps[label] = ticks

    def extract_feat(self, inputs: Tensor, **kwargs: Any) -> tuple[Tensor, dict]:
        return self.backbone(inputs), {}

    def _features(self, skeletons: Tensor, hands: Tensor | None) -> Tensor:
        return self.backbone(skeletons, hands) if self.context else self.backbone(skeletons)

    def _forward(self, inputs: Tensor, hands: Tensor | None = None, **kwargs: Any) -> Tensor:
        """Give (batch, T - context, classes) logits for (batch, T, joints, 4) skeletons."""
        return self.cls_head(self._features(inputs, hands), int(inputs.shape[1]) - self.context)

    def scores_graph(self, windows: Tensor) -> Tensor:
        """The network of the runtime's ``WindowScorer``."""
        return self._forward(windows)[:, self.windowing.kept].sigmoid()

    @property
    def streaming(self) -> Streaming:
        return self.backbone.streaming(BLOCK)

    def stream_graph(self, table: Tensor) -> Tensor:
        """The network of the runtime's ``StreamScorer``, for a causal backbone."""
        features, memory = self.backbone.step(table, BLOCK)
        heads = [head for head in (self.cls_head, self.arm_head) if head is not None]
        scores = [head(features, BLOCK).sigmoid() for head in heads]
        return torch.cat([*scores, memory.transpose(1, 2)], 2)

    def loss(
        self,
        inputs: Tensor,
        data_samples: Sequence[ActionDataSample] | None,
        targets: Tensor | None = None,
        hands: Tensor | None = None,
        arm_targets: Tensor | None = None,
    ) -> dict:
        """Take ``PackStream``'s data samples, or ``PackWindow``'s tensors."""
        if targets is None:
            targets = torch.stack([sample.gt_label for sample in data_samples or ()])
        ticks = targets.shape[1]
        if self.gsa_head is not None:
            features, mask = self.backbone.with_gsa_mask(inputs)
            whole = self.gsa_head.loss(self.gsa_head(mask, 1), targets.amax(1, keepdim=True))
            dense = self.cls_head.loss(self.cls_head(features, ticks), targets)
            return dict(dense, loss_gsa=whole["loss_action"])
        features = self._features(inputs, hands)
        losses = self.cls_head.loss(self.cls_head(features, ticks).float(), targets)
        if self.arm_head is not None:
            if arm_targets is None:
                arm_targets = targets.new_full((len(targets), ticks, 2), UNKNOWN)
            arms = self.arm_head.loss(self.arm_head(features, ticks).float(), arm_targets)
            losses["loss_arms"] = ARM_WEIGHT * arms["loss_action"]
        return losses

    def score_stream(self, stream: Tensor, hands: np.ndarray | None = None) -> Tensor:
        """Give (T, classes) scores for a (T, joints, 4) stream, and its hands if it has any."""
        if not self.context:
            return score_by_windows(self.scores_graph, self.windowing, stream)
        ticks = np.arange(-self.context, len(stream)).clip(0)  # the first pose was always held
        hand_ticks = None if hands is None else stream.new_tensor(hands[ticks])[None]
        return self._forward(stream[ticks][None], hand_ticks)[0].sigmoid()

    def predict(
        self, inputs: Tensor, data_samples: list[ActionDataSample], **kwargs: Any
    ) -> list[ActionDataSample]:
        for stream, sample in zip(inputs, data_samples, strict=True):
            scores = self.score_stream(stream[: sample.length], sample.get("hands"))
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
