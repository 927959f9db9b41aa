"""Starting from a checkpoint that QPIC's authors released."""

from __future__ import annotations

from collections.abc import Sequence

from mmdet.datasets import CocoDataset
from torch import Tensor

from mmhri.annotations.table import positions
from mmhri.models.detectors.detr_weights import renamed
from mmhri.runtime.errors import InputError
from mmhri.runtime.interactions.detector import NOTHING

RENAMES = (
    (r"^backbone\.0\.body\.", "backbone."),
    (r"^input_proj\.", "neck.convs.0.conv."),
    (r"^query_embed\.", "query_embedding."),
    (r"^transformer\.decoder\.norm\.", "decoder.post_norm."),
    (r"^transformer\.", ""),
    (r"\.norm([123])\.", lambda found: f".norms.{int(found[1]) - 1}."),
    (r"self_attn\.", "self_attn.attn."),
    (r"multihead_attn\.", "cross_attn.attn."),
    (r"\.linear1\.", ".ffn.layers.0.0."),
    (r"\.linear2\.", ".ffn.layers.1."),
    (r"^obj_class_embed", "bbox_head.object_classifier"),
    (r"^verb_class_embed", "bbox_head.verb_classifier"),
    (r"^sub_bbox_embed\.layers\.(\d)", lambda found: f"bbox_head.human_box.{3 * int(found[1])}"),
    (r"^obj_bbox_embed\.layers\.(\d)", lambda found: f"bbox_head.object_box.{3 * int(found[1])}"),
)


def qpic_state(theirs: dict[str, Tensor], objects: Sequence[str]) -> dict[str, Tensor]:
    """Give the weights under our names.

    QPIC keeps objects in COCO's order, then V-COCO's missing object. Its verbs are in the order of
    the official files, as ours are.
    """
    state = {renamed(name, RENAMES): weight for name, weight in theirs.items()}
    rows = len(state["bbox_head.object_classifier.bias"])
    order = positions(objects, [*CocoDataset.METAINFO["classes"], NOTHING][: rows - 1])
    if (order < 0).any():
        raise InputError(f"has no class for the data's object {objects[int(order.argmin())]!r}")
    for name in ("bbox_head.object_classifier.weight", "bbox_head.object_classifier.bias"):
        state[name] = state[name][[*order.tolist(), -1]]
    return state
