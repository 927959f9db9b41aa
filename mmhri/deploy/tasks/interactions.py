"""How an interaction model becomes a bundle."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from mmdeploy.utils import get_input_shape
from torch import Tensor
from torch.overrides import TorchFunctionMode

from mmhri.deploy.codebase import PictureTask, register_task
from mmhri.deploy.quantization import int8_throughout
from mmhri.evaluation.agreement import kept_triplets
from mmhri.models.detectors.pair_detector import PairDetector
from mmhri.models.heads.hoi_head import triplet_instances
from mmhri.models.pose_estimators.papnet import as_picture
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.interactions.detector import InteractionDetector, letterbox

GRAPH = "pairs"
LOST_TRIPLETS = 0.2  # the share of confident triplets that a lower precision may change
FEWEST_TRIPLETS = 10  # with fewer to judge by, one changed triplet is not a large share


def _cumsum_as_product(values: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    length = int(values.shape[dim])
    up_to = torch.from_numpy(np.tri(length, dtype=np.float32).T)  # (summed place, result's place)
    sums = (values.float().transpose(dim, -1) @ up_to).transpose(dim, -1)
    return sums.to(dtype or values.dtype)


class WithoutCumSum(TorchFunctionMode):
    """Traces running sums, which DETR's position encoding takes, as products with a triangle.

    Before 10.8, TensorRT imports CumSum as a loop, and a CUDA graph cannot capture a loop.
    """

    def __torch_function__(
        self, func: Callable, types: Any, args: Sequence = (), kwargs: dict | None = None
    ) -> Any:
        chosen = _cumsum_as_product if func in (torch.cumsum, Tensor.cumsum) else func
        return chosen(*args, **kwargs or {})


@register_task
class InteractionDetection(PictureTask):
    """Beside what every task reads, a deploy config may have these.

    ``close_views``: the runtime also shows the model views around people. ``int8_throughout``: a
    pattern for the nodes whose inputs and outputs are all INT8, which only CPUs run.
    """

    kind, model_type = "hoi", PairDetector
    parts = {GRAPH: (slice(None), slice(None))}

    @property
    def size(self) -> tuple[int, int]:
        width, height = get_input_shape(self.deploy_cfg)
        return width, height

    @staticmethod
    def graphs(model: PairDetector, *inputs: Tensor) -> tuple:
        with WithoutCumSum():
            return model.pairs_graph(*inputs)

    def differences(self, expected: list, actual: list, exact: bool) -> dict:
        """Pairs may change places between engines, so each triplet is looked for among them all."""
        kept = np.concatenate(
            [
                kept_triplets([batch[0] for batch in ours], [batch[0] for batch in theirs], exact)
                for ours, theirs in zip(expected, actual, strict=True)
            ]
        )
        lost = float((~kept).sum() / max(len(kept), FEWEST_TRIPLETS))
        return dict(triplets=(lost, 0 if exact else LOST_TRIPLETS))

    def lowered(self, bundle: Bundle, examples: list[tuple[np.ndarray, ...]]) -> Bundle:
        pattern = self.deploy_cfg.get("int8_throughout")
        if self.precision != "int8" or not pattern:
            return super().lowered(bundle, examples)
        return replace(
            bundle,
            settings=dict(bundle.settings, precision="int8", cpu_only=True),
            graphs={
                GRAPH: int8_throughout(bundle.graphs[GRAPH], pattern, examples, seven_bits=False)
            },
        )

    def settings(self) -> dict:
        return dict(
            objects=self.names("objects"),
            verbs=self.names("verbs"),
            sizes={GRAPH: self.size},
            close_views=self.deploy_cfg.get("close_views", False),
        )

    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        return letterbox(sample["img"], self.size)

    def predictor(self, bundle: Bundle, backend: str) -> Callable:
        detector = InteractionDetector(bundle, backend)

        def predict(pictures: Sequence[Tensor], samples: list) -> list:
            for picture, sample in zip(pictures, samples, strict=True):
                outputs = detector.outputs(as_picture(picture))
                sample.pred_instances = triplet_instances(outputs, sample.ori_shape)
            return samples

        return predict
