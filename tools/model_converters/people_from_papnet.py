"""Make starting weights for PeopleNet from a PAPNet on MobileNetV4 trunks.

The finder starts from the pre-attention stage, and the pose stage from its own predecessor.
"""

from __future__ import annotations

import argparse

from mmengine.registry import init_default_scope

from mmhri.compat.checkpoints import read_state, save_weights
from mmhri.engine.configs import load_config
from mmhri.registry import MODELS
from mmhri.runtime.people import joints


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="PeopleNet's")
    parser.add_argument("papnet", help="a checkpoint or a bundle")
    parser.add_argument("out", help="a .safetensors file")
    args = parser.parse_args()
    init_default_scope("mmhri")
    state = MODELS.build(load_config(args.config).model).state_dict()
    papnet = read_state(args.papnet)
    for name, weight in papnet.items():
        ours = name.replace("pre_attention.", "finder.")
        if ours in state and state[ours].shape == weight.shape:
            state[ours] = weight.float()
    # PAPNet's head splits each cell into four, whose mean is the cell's own heatmap.
    count = len(joints.NAMES)
    for kind in ("weight", "bias"):
        quarters = papnet[f"pose.head.position.{kind}"].unflatten(0, (count, 4))
        state[f"pose.head.local.{kind}"][:count] = quarters.float().mean(1)
    save_weights(args.out, state, {})


if __name__ == "__main__":
    main()
