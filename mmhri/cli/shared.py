"""What the commands that read sources share."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Callable, ContextManager, Sequence

from mmhri.cli.failures import report

if TYPE_CHECKING:
    from mmhri.runtime.files import PathLike
    from mmhri.runtime.sources import Source


def add_backend(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        default="auto",
        metavar="B",
        help="auto (the default), onnxruntime, openvino, tensorrt or torch",
    )


def add_show(parser: ArgumentParser) -> None:
    parser.add_argument("--show", action="store_true", help="open a preview window")


def add_topics(parser: ArgumentParser) -> None:
    parser.add_argument("--color-topic", metavar="T", help="in a ROS bag that has several")
    parser.add_argument("--depth-topic", metavar="T", help="the same, or none")


def topics_of(args: Namespace) -> dict[str, str | None]:
    return dict(color_topic=args.color_topic, depth_topic=args.depth_topic)


def comma_list(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def refuse_clashes(inputs: Sequence[PathLike], outputs: Sequence[PathLike | None]) -> None:
    """Stop before an output replaces an input or another output."""
    from mmhri.runtime import InputError

    taken = {os.path.realpath(path) for path in inputs}
    for path in outputs:
        if path is None or path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            continue
        if os.path.realpath(path) in taken:
            raise InputError(f"{path}: would overwrite an input or another output")
        taken.add(os.path.realpath(path))


def until_interrupted(source: Source) -> ContextManager:
    """Ctrl-C is the usual way for a live source to end, and its outputs are then complete."""
    return suppress(KeyboardInterrupt) if source.live else nullcontext()


def for_each(sources: Sequence[Source], process: Callable[[Source], None]) -> int:
    """Process every source and give the exit status. A broken one does not stop the others.

    If none succeeds, the last error is raised, so that earlier outputs stay as they were.
    """
    from mmhri.runtime import InputError

    failures = 0
    for source in sources:
        try:
            process(source)
        except InputError as error:
            failures += 1
            if failures == len(sources) and not source.live:
                raise
            report(error)
    return int(failures > 0)
