"""What the commands that read sources share."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any, Callable, ContextManager, Iterator, Sequence

from mmhri.cli.failures import report

if TYPE_CHECKING:
    from mmhri.runtime.files import PathLike
    from mmhri.runtime.sources import Source


def add_backend(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        default="auto",
        metavar="B",
        help="auto (the default), onnxruntime, openvino, cuda or tensorrt",
    )


def add_show(parser: ArgumentParser) -> None:
    parser.add_argument("--show", action="store_true", help="open a preview window")


def add_source_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--rotate",
        type=int,
        choices=(0, 90, 180, 270),
        default=0,
        metavar="DEGREES",
        help="turn the pictures clockwise by 90, 180 or 270, for a camera that is not upright",
    )
    add("--color-topic", metavar="T", help="in a ROS bag that has several")
    add("--depth-topic", metavar="T", help="the same, or none")


def source_options(args: Namespace) -> dict[str, Any]:
    """Give the keyword arguments of ``open_source``."""
    return dict(color_topic=args.color_topic, depth_topic=args.depth_topic, rotate=args.rotate)


add_topics, topics_of = add_source_options, source_options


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


def guard_outputs(inputs: Sequence[PathLike | None], live: bool = False, **outputs: Any) -> None:
    """Stop before an output replaces an input, another output, or a file of another kind.

    Args:
        inputs: Every file and folder that the command reads. Other names do no harm.
        live: A source is live, so JSON Lines are added to their file.
        outputs: For each kind in ``outputs.kinds.KINDS``, a path, a list of paths, or None.
    """
    listed = [each if isinstance(each, list) else [each] for each in outputs.values()]
    refuse_clashes([path for path in inputs if path], [path for each in listed for path in each])


def say(text: str) -> None:
    """Print a line on standard error, clear of any progress bar."""
    from tqdm import tqdm

    tqdm.write(text, file=sys.stderr)


def with_progress(source: Source) -> Iterator[Any]:
    """Give a source's frames. On a terminal, a bar shows how long the rest will take."""
    from tqdm import tqdm

    if source.live or not sys.stderr.isatty():
        return iter(source)
    return iter(tqdm(source, source.name, source.count(), leave=False, unit=" frames", delay=0.5))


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
