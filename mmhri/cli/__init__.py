"""The ``mmhri`` command. Each subcommand imports what it needs when it runs, so help is quick."""

from __future__ import annotations

import argparse
import os
from typing import Sequence

from mmhri import MAX_SIDE, __version__
from mmhri.cli import bench, convert, demo, doctor, evaluate, hoi, install, record, ros, run, teach
from mmhri.cli.failures import Parser, guarded


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="mmhri", description="Who is addressing the robot, their gestures, and what they do."
    )
    parser.add_argument("--version", action="version", version=f"mmhri {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (run, ros, demo, hoi, record, teach, convert, evaluate, bench, doctor, install):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.main)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for side in ("WIDTH", "HEIGHT"):  # OpenCV then refuses a larger picture before decoding it
        os.environ.setdefault(f"OPENCV_IO_MAX_IMAGE_{side}", str(MAX_SIDE))
    args = build_parser().parse_args(arguments)
    return guarded(lambda: args.command(args))
