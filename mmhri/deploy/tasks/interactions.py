"""How an interaction model becomes a bundle."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import numpy as np
from mmdeploy.utils import get_input_shape, get_ir_config
from torch import Tensor

from mmhri.deploy.codebase import PictureTask, register_task
from mmhri.evaluation.agreement import kept_triplets
from mmhri.models.detectors.pair_detector import PairDetector
from mmhri.models.heads.hoi_head import triplet_instances
from mmhri.models.pose_estimators.papnet import as_picture
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.interactions.detector import InteractionDetector, letterbox


@register_task
class InteractionDetection(PictureTask):
    kind, model_type = "hoi", PairDetector

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        width, height = get_input_shape(self.deploy_cfg)
        self.sizes = dict(pairs=(width, height))
        if len(get_ir_config(self.deploy_cfg)["input_names"]) > 2:
            self.sizes["pairs_turned"] = height, width
        self.parts = {
            name: (slice(2 * i, 2 * i + 2), slice(5 * i, 5 * i + 5))
            for i, name in enumerate(self.sizes)
        }

    @staticmethod
    def graphs(model: PairDetector, *inputs: Tensor) -> tuple:
        return sum(map(model.pairs_graph, inputs[::2], inputs[1::2]), ())

    def differences(self, expected: list, actual: list, exact: bool) -> dict:
        """Pairs may change places between engines, so each triplet is looked for among them all."""
        kept = np.concatenate(
            [
                kept_triplets(
                    [out[0] for out in ours[part]], [out[0] for out in theirs[part]], exact
                )
                for ours, theirs in zip(expected, actual)
                for _, part in self.parts.values()
            ]
        )
        return dict(triplets=(float((~kept).sum() / max(len(kept), 10)), 0 if exact else 0.2))

    def settings(self) -> dict:
        return dict(objects=self.names("objects"), verbs=self.names("verbs"), sizes=self.sizes)

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        return sum((letterbox(sample["img"], size) for size in self.sizes.values()), ())

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        detector = InteractionDetector(bundle, backend)

        def predict(pictures: Sequence[Tensor], samples: list) -> list:
            for picture, sample in zip(pictures, samples):
                outputs = detector.outputs(as_picture(picture))
                sample.pred_instances = triplet_instances(outputs, sample.ori_shape)
            return samples

        return predict
