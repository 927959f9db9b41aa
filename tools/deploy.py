"""Convert a checkpoint to a bundle through mmdeploy, and check it against PyTorch."""

import argparse
import sys

from mmengine import DictAction

from mmhri.apis import export_bundle, load_config
from mmhri.cli.failures import guarded
from mmhri.cli.shared import guard_outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("deploy_config", help="a config in deploy/")
    add("config", help="the model's config")
    add("checkpoint")
    add(
        "inputs",
        nargs="*",
        help="pictures or skeleton files to check on (default: validation data)",
    )
    add("--out", required=True, metavar="BUNDLE", help="the .mmhri file to write")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    add("--deploy-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    args = parser.parse_args()
    guard_outputs([args.deploy_config, args.config, args.checkpoint, *args.inputs], bundle=args.out)
    deploy_cfg = load_config(args.deploy_config, args.deploy_options)
    model_cfg = load_config(args.config, args.cfg_options)
    differences = export_bundle(deploy_cfg, model_cfg, args.checkpoint, args.out, args.inputs)
    listed = ", ".join(f"{name} {value:.1e}" for name, value in differences.items())
    print(f"Wrote {args.out}. Largest differences from PyTorch: {listed}")


if __name__ == "__main__":
    sys.exit(guarded(main))
