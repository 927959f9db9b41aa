"""Loading checkpoints without running code from them, which mmengine's own loader would."""

from __future__ import annotations

import json
import pickle
from argparse import Namespace
from typing import Any

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.logging import HistoryBuffer
from mmengine.runner.checkpoint import CheckpointLoader
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from mmhri.runtime.engines.bundle import INT8, SUFFIX, Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, blamed_on, existing


def _statistic(owner: Any, name: str) -> Any:
    """Stand in for ``getattr``, with which mmengine pickles its log buffers' methods."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise pickle.UnpicklingError(f"it asks for {name} of {owner}")
    return getattr(HistoryBuffer, name)


def _allowed() -> list:
    """List what a checkpoint may hold beside tensors: NumPy's arrays and mmengine's records."""
    rebuilders = [np.zeros(1).__reduce__()[0], np.float64(0).__reduce__()[0]]
    # NumPy 2 renamed the module that these are pickled under.
    renamed = [(f, f"numpy.core.multiarray.{f.__name__}") for f in rebuilders]  # type: ignore
    dtypes = [type(np.dtype(code)) for code in "?BbhilqfdeU"]  # booleans, numbers and text
    plain: list = [np.ndarray, np.dtype, ConfigDict, HistoryBuffer, Namespace]
    plain.append((_statistic, "builtins.getattr"))
    return [*rebuilders, *renamed, *dtypes, *plain]


def _from_bundle(path: str) -> dict:
    """Exported graphs keep their weights under PyTorch's names, so a bundle can be fine-tuned."""
    import onnx

    bundle = Bundle.load(path)
    state = {
        weight.name.removeprefix("model."): torch.tensor(onnx.numpy_helper.to_array(weight))
        for name, graph in bundle.graphs.items()
        if not name.endswith(INT8)
        for weight in onnx.load_from_string(graph).graph.initializer
        if weight.name.startswith("model.")
    }
    if "trigger" in bundle.settings:  # these two are no part of the graph
        state.update(
            {k: torch.tensor(bundle.settings["trigger"][k]) for k in ("threshold", "caps")}
        )
    return dict(state_dict=state, meta=dict(dataset_meta=bundle.settings))


def read_checkpoint(path: str, map_location: Any = "cpu") -> dict:
    """Read a PyTorch checkpoint, a safetensors file or a bundle."""
    suffix = existing(path).suffix.lower()
    if suffix == SUFFIX:
        return _from_bundle(path)
    try:
        if suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                meta = json.loads((file.metadata() or {}).get("meta", "{}"))
            return dict(state_dict=load_file(path), meta=meta)
        with torch.serialization.safe_globals(_allowed()):
            checkpoint = torch.load(path, map_location, weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(f"{path}: not a checkpoint of plain weights; it was not loaded") from error
    except (RuntimeError, EOFError, IndexError, KeyError, SafetensorError) as error:
        raise InputError(f"{path}: not a checkpoint, or a damaged one") from error
    with blamed_on(path, "a checkpoint"):
        checkpoint.get("meta", {}).pop("config", None)  # resuming would run it as Python
    return checkpoint


def read_state(path: str) -> dict:
    checkpoint = read_checkpoint(path)
    return checkpoint.get("state_dict", checkpoint)


def class_names(path: str) -> dict:
    return read_checkpoint(path).get("meta", {}).get("dataset_meta", {})


def load_state(model: torch.nn.Module, state: dict) -> None:
    """Load weights that must fit the model. Only buffers may be missing."""
    for name, weight in model.state_dict().items():
        if name in state and state[name].shape != weight.shape:
            raise InputError(
                f"does not fit the config: for {name}, expected {tuple(weight.shape)} "
                f"and got {tuple(state[name].shape)}"
            )
    missing = set(model.load_state_dict(state, strict=False).missing_keys)
    for name, _ in model.named_parameters():
        if name in missing:
            raise InputError(f"does not fit the config: it lacks {name}")


def load_weights(model: torch.nn.Module, path: str) -> dict:
    """Load a checkpoint, and give its data set's class names."""
    checkpoint = read_checkpoint(path)
    with blamed_on(path, "a checkpoint"):
        load_state(model, checkpoint.get("state_dict", checkpoint))
    return checkpoint.get("meta", {}).get("dataset_meta", {})


def save_weights(path: PathLike, state: dict[str, torch.Tensor], names: dict) -> None:
    """Write a safetensors file that ``read_checkpoint`` reads with its class names."""
    with atomic(path) as scratch:
        tensors = {name: weight.contiguous() for name, weight in state.items()}
        scratch.write_bytes(save(tensors, dict(meta=json.dumps(dict(dataset_meta=names)))))


def _refuse_remote(path: str, map_location: Any = None) -> dict:
    raise InputError(f"{path}: download the checkpoint first, so that it can be loaded safely")


def use_safe_loader() -> None:
    """Make mmengine load every checkpoint in this process with ``read_checkpoint``."""
    CheckpointLoader.register_scheme("", read_checkpoint, force=True)
    CheckpointLoader.register_scheme(["http://", "https://"], _refuse_remote, force=True)
