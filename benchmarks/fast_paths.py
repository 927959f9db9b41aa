"""Count the confident triplets of plain float32 PyTorch that each fast path keeps."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmengine import Config, init_default_scope

from mmhri.annotations import read_triplets
from mmhri.apis import load_config
from mmhri.compat.checkpoints import load_weights
from mmhri.evaluation.agreement import kept_triplets
from mmhri.registry import MODELS
from mmhri.runtime.files import read_image
from mmhri.runtime.interactions.detector import letterbox

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@torch.no_grad()
def outputs_of(cfg: Config, checkpoint: str, fast: Sequence, mixed: bool, inputs: list) -> list:
    model = MODELS.build(dict(cfg.model, fast=fast)).to(DEVICE).eval()
    load_weights(model, checkpoint)
    with torch.autocast(DEVICE, torch.bfloat16, mixed):
        batches = (model.pairs_graph(*(torch.from_numpy(a).to(DEVICE) for a in i)) for i in inputs)
        return [[out[0].cpu().numpy() for out in batch] for batch in batches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument("truth", help="a file of interactions, which lists the pictures")
    parser.add_argument("images", type=Path)
    parser.add_argument("--size", type=int, nargs=2, default=(800, 608))
    parser.add_argument("--count", type=int, help="of pictures (default: all)")
    args = parser.parse_args()
    init_default_scope("mmhri")
    cfg, names = load_config(args.config), read_triplets(args.truth).files[: args.count]
    inputs = [letterbox(read_image(args.images / name), args.size) for name in names]
    reference = outputs_of(cfg, args.checkpoint, [], False, inputs)
    all_on = load_config("mmhri::ssrt/ssrt_r50-fast_8xb2-150e_vcoco.py").model.fast
    for name, fast, mixed in (
        ("The config's fast paths", cfg.model.fast, False),
        ("With bfloat16", all_on[:-1], True),
        ("With bfloat16 and torch.compile", all_on, True),
    ):
        outputs = outputs_of(cfg, args.checkpoint, fast, mixed, inputs)
        kept = np.concatenate(list(map(kept_triplets, reference, outputs)))
        print(f"{name}: keeps {kept.sum()} of {len(kept)} ({100 * kept.mean():.1f}%)", flush=True)


if __name__ == "__main__":
    main()
