"""Save a trained pair head without DETR's weights, as the default interaction model ships."""

import argparse
import sys

from mmengine import init_default_scope

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.compat.checkpoints import load_weights, save_weights
from mmhri.registry import MODELS
from mmhri.runtime.engines.bundle import Bundle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument(
        "bundle", help="its INT8 export, whose ranges a user has no data to measure"
    )
    parser.add_argument("out", help="a .safetensors file")
    args = parser.parse_args()
    init_default_scope("mmhri")
    model = MODELS.build(load_config(args.config).model)
    names = load_weights(model, args.checkpoint)
    ranges = Bundle.load(args.bundle, "hoi").settings["int8_ranges"]
    state = {k: v if "object_classifier" in k else v.half() for k, v in model.own_state().items()}
    save_weights(args.out, state, dict(names, int8_ranges=ranges))


if __name__ == "__main__":
    sys.exit(guarded(main))
