"""The arguments that tools/train.py and tools/test.py share with OpenMMLab's own."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from mmengine import Config, DictAction

from mmhri.apis import load_config


def config_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("config", help="a config file, or mmhri::<folder>/<name>.py")
    parser.add_argument(
        "--work-dir", help="gets logs and checkpoints (default: work_dirs/<config>)"
    )
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    parser.add_argument("--local_rank", "--local-rank", type=int, default=0)
    return parser


def config_from(args: Namespace) -> Config:
    os.environ.setdefault("LOCAL_RANK", str(args.local_rank))
    cfg = load_config(args.config, args.cfg_options)
    cfg.launcher, cfg.work_dir = args.launcher, args.work_dir or cfg.get("work_dir")
    return cfg
