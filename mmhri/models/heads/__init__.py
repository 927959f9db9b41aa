"""Heads."""

from mmhri.models.heads import (
    attention_head,
    body_head,
    dense_head,
    finder_head,
    hoi_head,
    joint_head,
    pair_head,
)

__all__ = [
    "attention_head",
    "body_head",
    "dense_head",
    "finder_head",
    "hoi_head",
    "joint_head",
    "pair_head",
]
