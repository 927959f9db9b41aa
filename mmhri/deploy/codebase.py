"""What our mmdeploy tasks share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from mmdeploy.codebase.base import CODEBASE, BaseTask, MMCodebase
from mmdeploy.utils import get_backend, get_ir_config
from mmengine import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import BaseModel
from mmengine.registry import Registry
from mmengine.runner import Runner
from mmengine.visualization import Visualizer
from torch import Tensor, nn

from mmhri.compat.checkpoints import load_weights
from mmhri.deploy import precision, quantization
from mmhri.deploy.exporter import add_task
from mmhri.deploy.graphs import split_graphs
from mmhri.engine.configs import sized_for
from mmhri.engine.zoo import local_path
from mmhri.registry import DATASETS, MODELS
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.engines.onnx_runtime import folded
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, read_image

TASKS = Registry("mmhri_tasks", scope="mmhri", locations=["mmhri.deploy"])
CODEBASES = Registry(CODEBASE.name, parent=CODEBASE, scope="mmhri", locations=["mmhri.deploy"])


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

    def destroy(self) -> None:
        """mmdeploy's test tool calls this. Engines free themselves."""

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
        tolerances: How far each output may lie from PyTorch's, in float32 and in less.
        example_counts: How many samples check and calibrate each precision.
        no_labels: What the test pipeline needs in place of labels, for an input that has none.
    """

    kind: str
    model_type: type[nn.Module]
    parts: dict[str, tuple[slice, slice]]
    tolerances: Sequence[tuple[float, float]]
    traceable: Traceable
    example_counts: Mapping[str, int] = dict(float32=3, float16=16, int8=16)
    no_labels: Mapping[str, Any] = {}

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

    @property
    def precision(self) -> str:
        chosen = self.deploy_cfg.get("precision", "float32")
        if chosen not in self.example_counts:
            known = ", ".join(self.example_counts)
            raise InputError(f"expected a precision among {known}, got {chosen!r}")
        return chosen

    def differences(
        self, expected: list, actual: list, exact: bool
    ) -> dict[str, tuple[float, float]]:
        """Compare each example's outputs; give each measure of difference with its limit."""
        names = get_ir_config(self.deploy_cfg)["output_names"]
        differences = {}
        for index, name in enumerate(names[: len(expected[0])]):
            ours = np.array([outputs[index] for outputs in expected])
            theirs = np.array([outputs[index] for outputs in actual])
            exact_limit, rough_limit = self.tolerances[index]
            limit = exact_limit if exact else rough_limit
            differences[name] = self.distance(ours, theirs, exact), limit
        return differences

    def distance(self, expected: np.ndarray, actual: np.ndarray, exact: bool) -> float:
        return float(np.abs(expected - actual).max())

    def build_pytorch_model(self, model_checkpoint: str | None = None, **kwargs: Any) -> Traceable:
        if model_checkpoint:
            model_checkpoint = local_path(str(model_checkpoint))
            self.model_cfg: Config = sized_for(self.model_cfg, model_checkpoint)
        config = deepcopy(self.model_cfg.model)
        config.pop("fast", None)  # engines do the same for themselves
        model = MODELS.build(config)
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
        """The validation data or, for a config that has none, the training data."""
        loader = self.model_cfg.get("val_dataloader") or self.model_cfg.train_dataloader
        return DATASETS.build(loader.dataset)

    def samples(self, paths: Sequence[str]) -> Iterator[dict]:
        """Give real inputs: the files named, or else the first validation samples."""
        if paths:
            return map(self.read_example, paths)
        dataset, count = self._dataset(), self.example_counts[self.precision]
        first = islice(map(dataset.get_data_info, range(len(dataset))), count)
        return (self.read_example(s["img_path"]) if "img_path" in s else s for s in first)

    def examples(self, paths: Sequence[str]) -> Iterator[tuple[np.ndarray, ...]]:
        return map(self.graph_inputs, self.samples(paths))

    def create_input(self, imgs: Any, *args: Any, **kwargs: Any) -> tuple[dict, list[Tensor]]:
        """Give a batch for a backend model's ``test_step``, and the inputs to trace with.

        Args:
            imgs: A file, a BGR picture, or what ``graph_inputs`` gave.
        """
        if isinstance(imgs, tuple):
            return dict(data_samples=None), list(map(torch.from_numpy, imgs))
        sample = dict(img=imgs) if isinstance(imgs, np.ndarray) else self.read_example(str(imgs))
        if hasattr(self, "traceable"):  # a PyTorch model was built, to be exported
            return self.create_input(self.graph_inputs(sample))
        pipeline = Compose(self.model_cfg.test_dataloader.dataset.pipeline)
        batch = pseudo_collate([pipeline({**self.no_labels, **sample})])
        return batch, batch["inputs"]

    def bundle(self, onnx_file: str) -> Bundle:
        """Split an exported file into its graphs, and add the settings."""
        config, half = get_ir_config(self.deploy_cfg), self.deploy_cfg.get("store_float16", False)
        ends = [
            (config["input_names"][i], config["output_names"][o]) for i, o in self.parts.values()
        ]
        graphs = dict(zip(self.parts, split_graphs(onnx_file, ends, half), strict=True))
        return Bundle(self.kind, dict(self.settings(), precision="float32"), graphs)

    def lowered(self, bundle: Bundle, examples: list[tuple[np.ndarray, ...]]) -> Bundle:
        """Give a float32 bundle the deploy config's precision, as calibrated on some examples."""
        settings, graphs = dict(bundle.settings, precision=self.precision), {}
        signed = get_backend(self.deploy_cfg).value == "tensorrt"
        for name, (part, _) in self.parts.items():
            graph, inputs = bundle.graphs[name], [example[part] for example in examples]
            if self.precision == "int8":
                layers = self.deploy_cfg.int8_layers
                graphs[name] = quantization.int8_convolutions(graph, layers, inputs, signed)
                settings.update(cpu_only=not signed)
            else:
                model = onnx.load_from_string(folded(graph))
                precision.as_float16(model, inputs)
                graphs[name] = model.SerializeToString()
        return Bundle(self.kind, settings, graphs)

    def build_backend_model(
        self,
        model_files: Sequence[str],
        data_preprocessor_updater: Callable | None = None,
        backend: str | None = None,
        **kwargs: Any,
    ) -> BundleModel:
        """Take one bundle. Its graphs do their own preprocessing."""
        if Path(model_files[0]).suffix.lower() == ".onnx":
            raise InputError(
                f"{model_files[0]}: an ONNX file has no class names or settings; "
                "give the bundle that tools/deploy.py writes"
            )
        backend = backend or get_backend(self.deploy_cfg).value
        with blamed_on(model_files[0], "a bundle for this model"):
            bundle = Bundle.load(local_path(str(model_files[0])), self.kind)
            self.backend_model = BundleModel(bundle, self.predictor(bundle, backend))
        return self.backend_model

    def build_test_runner(self, model: BundleModel, *args: Any, **kwargs: Any) -> Runner:
        runner = super().build_test_runner(model, *args, **kwargs)
        model.check_dataset(runner.test_dataloader.dataset.metainfo)  # it has no custom hooks
        return runner

    def get_visualizer(self, name: str, save_dir: str) -> Visualizer:
        if self.visualizer is None:
            return Visualizer.get_instance(name)
        visualizer = super().get_visualizer(name, save_dir)
        if hasattr(self, "backend_model"):
            visualizer.dataset_meta = self.backend_model.bundle.settings  # for its class names
        return visualizer

    def get_model_name(self, *args: Any, **kwargs: Any) -> str:
        return self.model_type.__name__.lower()

    def _for_the_sdk(self, *args: Any, **kwargs: Any) -> dict:
        raise NotImplementedError("bundles run on mmhri.runtime, not on mmdeploy's SDK")

    get_partition_cfg = get_preprocess = get_postprocess = _for_the_sdk


class PictureTask(BundleTask):
    def read_example(self, path: str) -> dict:
        return dict(img=read_image(path))
