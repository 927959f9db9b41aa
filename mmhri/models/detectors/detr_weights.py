"""Starting from a DETR that was saved by ``transformers``, such as facebook/detr-resnet-50."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from torch import Tensor

from mmhri.annotations.table import plain_name
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import existing, read_json

RENAMES = (
    (r"^model\.", ""),
    (r"^backbone\.conv_encoder\.model\.", "backbone."),
    (r"^input_projection\.", "neck.convs.0.conv."),
    (r"^query_position_embeddings\.", "query_embedding."),
    (r"^decoder\.layernorm\.", "decoder.post_norm."),
    (r"self_attn_layer_norm", "norms.0"),
    (r"encoder_attn_layer_norm", "norms.1"),
    (r"^(encoder.*)final_layer_norm", r"\1norms.1"),
    (r"final_layer_norm", "norms.2"),
    (r"self_attn\.", "self_attn.attn."),
    (r"encoder_attn\.", "cross_attn.attn."),
    (r"\.fc1\.", ".ffn.layers.0.0."),
    (r"\.fc2\.", ".ffn.layers.1."),
)


def renamed(name: str, renames: Sequence[tuple[str, Any]]) -> str:
    for pattern, replacement in renames:
        name = re.sub(pattern, replacement, name)
    return name


def _fetch(source: str, name: str) -> Path:
    """``source`` is a folder, or a model's name on the Hugging Face hub."""
    if Path(source).is_dir():
        return existing(Path(source, name))
    try:
        return Path(try_to_load_from_cache(source, name) or hf_hub_download(source, name))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source}: is no folder, and its {name} could not be downloaded from the Hugging Face "
            f"hub ({type(error).__name__})"
        ) from error


def detr_state(source: str) -> dict[str, Tensor]:
    """Give DETR's weights under our names, with its box MLP in both of our box heads."""
    state = {}
    for name, weight in load_file(_fetch(source, "model.safetensors")).items():
        name = renamed(name, RENAMES)
        box = re.fullmatch(r"bbox_predictor\.layers\.(\d)\.(\w+)", name)
        if box:
            for head in ("human_box", "object_box"):
                state[f"bbox_head.{head}.{3 * int(box[1])}.{box[2]}"] = weight
        elif not name.startswith("class_labels_classifier"):
            state[name] = weight
    for name in [name for name in state if ".q_proj." in name]:
        parts = [state.pop(name.replace(".q_proj.", f".{which}_proj.")) for which in "qkv"]
        state[name.replace(".q_proj.", ".in_proj_")] = torch.cat(parts)
    return state


@torch.no_grad()
def copy_class_rows(source: str, classifier: torch.nn.Linear, objects: list[str]) -> None:
    """Copy DETR's background row, and its row for each of ``objects`` that it knows by name."""
    state = load_file(_fetch(source, "model.safetensors"))
    known = {
        name: int(row) for row, name in read_json(_fetch(source, "config.json"))["id2label"].items()
    }
    rows = [known.get(plain_name(name)) for name in objects]
    for ours, theirs in [*enumerate(rows), (-1, -1)]:
        if theirs is not None:
            classifier.weight[ours] = state["class_labels_classifier.weight"][theirs]
            classifier.bias[ours] = state["class_labels_classifier.bias"][theirs]
