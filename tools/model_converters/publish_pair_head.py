"""Save a trained pair head without DETR's weights, as the default interaction model ships."""

import argparse
import sys
from pathlib import Path

from mmengine import init_default_scope

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.cli.shared import guard_outputs
from mmhri.datasets.detr_views import calibration_pictures
from mmhri.deploy.default_hoi import publish_graphs, publish_head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument("out", type=Path, help="a .safetensors file")
    parser.add_argument(
        "--graphs", metavar="F", help="also save the graphs: only a change of the code needs it"
    )
    args = parser.parse_args()
    guard_outputs([args.config, args.checkpoint], checkpoint=[args.out, args.graphs])
    init_default_scope("mmhri")
    config = load_config(args.config)
    publish_head(config, args.checkpoint, args.out)
    if args.graphs:
        publish_graphs(config, args.out, args.graphs, calibration_pictures(Path(config.data_root)))


if __name__ == "__main__":
    sys.exit(guarded(main))
