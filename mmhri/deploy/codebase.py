"""What our mmdeploy tasks share."""

from __future__ import annotations

from abc import abstractmethod
from copy import deepcopy
from itertools import islice
from typing import Any, Callable, Iterator, Sequence

import numpy as np
import torch
from mmdeploy.codebase.base import CODEBASE, BaseTask, MMCodebase
from mmdeploy.utils import get_backend, get_ir_config
from mmengine.model import BaseModel
from mmengine.registry import Registry
from torch import Tensor, nn

from mmhri.compat.checkpoints import load_weights
from mmhri.compat.exporter import add_task
from mmhri.deploy.graphs import split_graph
from mmhri.registry import DATASETS, MODELS
from mmhri.runtime.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on

TASKS = Registry("mmhri_tasks", scope="mmhri", locations=["mmhri.deploy"])
CODEBASES = Registry(CODEBASE.name, parent=CODEBASE, scope="mmhri", locations=["mmhri.deploy"])
EXAMPLES = 3


def register_task(task: type) -> type:
    add_task(task.__name__)
    return TASKS.register_module(module=task)


@CODEBASE.register_module("mmhri")
class MMHRI(MMCodebase):
    task_registry = TASKS

    @classmethod
    def register_deploy_modules(cls) -> None:
        """Importing ``mmhri.deploy`` has done it."""

    @classmethod
    def register_all_modules(cls) -> None:
        """The registries import their modules when first asked."""


class Traceable(nn.Module):
    """A model's graphs as one module. It ignores the keywords that mmdeploy adds."""

    # Folding would rename the weights. Engines fold for themselves when they load a graph.
    export_options = dict(do_constant_folding=False)

    def __init__(self, model: nn.Module, graphs: Callable[..., tuple], names: dict) -> None:
        super().__init__()
        self.model: Any = model
        self.graphs, self.names = graphs, names

    def forward(self, *inputs: Tensor, **ignored: Any) -> tuple:
        return self.graphs(self.model, *inputs)


class BundleModel(BaseModel):
    """Stands in for the PyTorch model in a test loop."""

    def __init__(self, bundle: Bundle, predict: Callable[[Sequence[Tensor], list], list]) -> None:
        super().__init__()
        self.bundle, self.predict = bundle, predict

    def forward(self, inputs: Sequence[Tensor], data_samples: list, mode: str = "predict") -> list:
        return self.predict(inputs, data_samples)

    def check_dataset(self, metainfo: dict) -> None:
        for kind in {"classes", "objects", "verbs"} & self.bundle.settings.keys():
            ours, theirs = self.bundle.settings[kind], list(metainfo.get(kind, []))
            if ours != theirs:
                raise InputError(f"the bundle's {kind} are {ours}, but the data's are {theirs}")


class BundleTask(BaseTask):
    """Exports a model as a bundle for the light runtime.

    Attributes:
        kind: The bundle's task.
        parts: Each graph of the bundle, with the slices of the inputs and outputs that it has.
        tolerances: How far each output may lie from PyTorch's.
    """

    kind: str
    model_type: type[nn.Module]
    parts: dict[str, tuple[slice, slice]]
    tolerances: Sequence[float]
    traceable: Traceable

    @staticmethod
    @abstractmethod
    def graphs(model: Any, *inputs: Tensor) -> tuple:
        """Run all of the graphs."""

    @abstractmethod
    def settings(self) -> dict:
        """Give what the runtime needs beside the graphs."""

    @abstractmethod
    def read_example(self, path: str) -> dict:
        """Read a file as a data set's sample."""

    @abstractmethod
    def graph_inputs(self, sample: dict) -> tuple[np.ndarray, ...]:
        """Prepare a sample as the runtime would."""

    @abstractmethod
    def predictor(self, bundle: Bundle, backend: str) -> Callable[[Sequence[Tensor], list], list]:
        """Give a function that predicts as the PyTorch model does, with the runtime's engines."""

    def build_pytorch_model(self, model_checkpoint: str | None = None, **kwargs: Any) -> Traceable:
        model = MODELS.build(deepcopy(self.model_cfg.model))
        if not isinstance(model, self.model_type):
            raise InputError(
                f"{self.model_cfg.filename}: the deploy config is for {self.model_type.__name__}, "
                f"but this is {type(model).__name__}"
            )
        names = load_weights(model, model_checkpoint) if model_checkpoint else {}
        if self.deploy_cfg.get("store_float16"):
            for weight in model.parameters():
                weight.data = weight.data.half().float() if weight.dim() > 1 else weight.data
        self.traceable = Traceable(model, self.graphs, names).eval()
        return self.traceable

    def names(self, kind: str) -> list[str]:
        """Give class names from the checkpoint, or else from the config's data."""
        return list(self.traceable.names.get(kind) or self._dataset().metainfo[kind])

    def _dataset(self) -> Any:
        return DATASETS.build(self.model_cfg.val_dataloader.dataset)

    def examples(self, paths: Sequence[str]) -> Iterator[tuple[np.ndarray, ...]]:
        """Give real inputs: the files named, or else the first validation samples."""
        if paths:
            return map(self.graph_inputs, map(self.read_example, paths))
        dataset = self._dataset()
        samples = islice(map(dataset.get_data_info, range(len(dataset))), EXAMPLES)
        return (
            self.graph_inputs(self.read_example(s["img_path"]) if "img_path" in s else s)
            for s in samples
        )

    def create_input(self, imgs: Any, *args: Any, **kwargs: Any) -> tuple[dict, list[Tensor]]:
        arrays = imgs if isinstance(imgs, tuple) else next(self.examples([str(imgs)]))
        tensors = [torch.from_numpy(array) for array in arrays]
        return dict(inputs=tensors, data_samples=None), tensors

    def bundle(self, onnx_file: str) -> Bundle:
        """Split an exported file into its graphs, and add the settings."""
        config, half = get_ir_config(self.deploy_cfg), self.deploy_cfg.get("store_float16", False)
        graphs = {
            name: split_graph(onnx_file, config["input_names"][i], config["output_names"][o], half)
            for name, (i, o) in self.parts.items()
        }
        return Bundle(self.kind, self.settings(), graphs)

    def build_backend_model(self, model_files: Sequence[str], **kwargs: Any) -> BundleModel:
        with blamed_on(model_files[0], "a bundle for this model"):
            bundle = Bundle.load(model_files[0], self.kind)
            return BundleModel(bundle, self.predictor(bundle, get_backend(self.deploy_cfg).value))

    def get_model_name(self, *args: Any, **kwargs: Any) -> str:
        return self.model_type.__name__.lower()

    def _for_the_sdk(self, *args: Any, **kwargs: Any) -> dict:
        raise NotImplementedError("bundles run on mmhri.runtime, not on mmdeploy's SDK")

    get_partition_cfg = get_preprocess = get_postprocess = _for_the_sdk
