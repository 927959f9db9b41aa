"""Heads."""

from mmhri.models.heads import (
    attention_head,
    dense_head,
    hoi_head,
    joint_head,
    pair_head,
    verifier_head,
)

__all__ = ["attention_head", "dense_head", "hoi_head", "joint_head", "pair_head", "verifier_head"]
