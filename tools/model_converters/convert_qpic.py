"""Convert a checkpoint that QPIC's authors released. It then tests as QPIC, or starts an SSRT."""

import argparse
import sys

from mmengine import DictAction, init_default_scope

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.cli.shared import guard_outputs
from mmhri.compat.checkpoints import load_state, read_checkpoint, save_weights
from mmhri.models.detectors.qpic_weights import qpic_state
from mmhri.registry import DATASETS, MODELS
from mmhri.runtime.files import blamed_on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "config", help="the QPIC config that fits; its training data gives the classes"
    )
    parser.add_argument("checkpoint")
    parser.add_argument("out", help="a .safetensors file")
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    args = parser.parse_args()
    guard_outputs([args.config, args.checkpoint], checkpoint=args.out)
    cfg = load_config(args.config, args.cfg_options)
    init_default_scope("mmhri")
    dataset = DATASETS.build(cfg.train_dataloader.dataset)
    model = MODELS.build(dict(cfg.model, pretrained=None))
    with blamed_on(args.checkpoint, "one of QPIC's checkpoints"):
        theirs = read_checkpoint(args.checkpoint)["model"]
        load_state(model, qpic_state(theirs, dataset.metainfo["objects"]))
    model.fit_dataset(dataset)
    save_weights(args.out, model.state_dict(), dataset.metainfo)


if __name__ == "__main__":
    sys.exit(guarded(main))
