"""What the commands that read sources share."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Callable,
    ContextManager,
    Iterable,
    Iterator,
    Sequence,
    TypeVar,
)

from mmhri.cli.failures import report

if TYPE_CHECKING:
    from mmhri.runtime.files import PathLike
    from mmhri.runtime.sources import Source

Item = TypeVar("Item")
BAR_DELAY = 0.5  # seconds; a shorter job shows no bar
NAMED = 5  # files in a message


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
    add("--fps", type=float, metavar="N", help="the frame rate of frames that hold no times")
    add("--color-topic", metavar="T", help="in a ROS bag that has several")
    add("--depth-topic", metavar="T", help="the same, or none")


def source_options(args: Namespace) -> dict[str, Any]:
    """Give the keyword arguments of ``open_source``."""
    return {name: getattr(args, name) for name in ("color_topic", "depth_topic", "rotate", "fps")}


def comma_list(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def guard_outputs(inputs: Sequence[PathLike | None], live: bool = False, **outputs: Any) -> None:
    """Stop before an output replaces an input, another output, or a file of another kind.

    Args:
        inputs: Every file and folder that the command reads. Other names do no harm.
        live: A source is live, so JSON Lines are added to their file.
        outputs: For each kind in ``outputs.kinds.KINDS``, a path, a list of paths, or None.
    """
    from mmhri.runtime.outputs.guard import check_outputs

    listed = [
        (kind, path)
        for kind, given in outputs.items()
        for path in (given if isinstance(given, list) else [given])
        if path
    ]
    check_outputs([path for path in inputs if path], listed, live)


def pictures_of(names: Sequence[str]) -> list[str]:
    """Replace each folder of pictures by its pictures, and say what else was in it."""
    from mmhri.runtime.files import is_picture, visible_in
    from mmhri.runtime.sources.rgbd_folder import COLOR_FOLDERS, NOTE_SUFFIXES, subfolder

    listed = []
    for name in names:
        has_layout = os.path.isdir(name) and subfolder(Path(name), COLOR_FOLDERS)
        entries = visible_in(name) if os.path.isdir(name) and not has_layout else []
        pictures = [os.path.join(name, path.name) for path in entries if is_picture(path)]
        others = [
            path.name
            for path in entries
            if not is_picture(path) and path.suffix.lower() not in NOTE_SUFFIXES
        ]
        if pictures and others:
            more = f" and {len(others) - NAMED} more" if len(others) > NAMED else ""
            say(f"{name}: left out, as not pictures: {', '.join(others[:NAMED])}{more}")
        listed += pictures or [name]
    return listed


def say(text: str) -> None:
    """Print a line on standard error, clear of any progress bar."""
    from tqdm import tqdm

    tqdm.write(text, file=sys.stderr)


def progress(
    items: Iterable[Item], title: str, unit: str, total: int | None = None
) -> Iterator[Item]:
    """Give the items. On a terminal, a bar shows how long the rest will take."""
    from tqdm import tqdm

    # With ``disable=None``, tqdm keeps its bars out of logs.
    bar = tqdm(items, title, total, leave=False, unit=f" {unit}", delay=BAR_DELAY, disable=None)
    return iter(bar)


def with_progress(source: Source, idle: float | None = None) -> Iterator[Any]:
    """Give what ``source.frames(idle)`` gives, with a progress bar if the source has an end."""
    if source.live or not sys.stderr.isatty():
        return source.frames(idle)
    return progress(source.frames(), Path(source.name).name, "frames", source.count())


def until_interrupted(source: Source) -> ContextManager:
    """Ctrl-C is the usual way for a live source to end, and its outputs are then complete."""
    return suppress(KeyboardInterrupt) if source.live else nullcontext()


def for_each(sources: Sequence[Source], process: Callable[[Source], None]) -> int:
    """Process every source and give the exit status. A broken one does not stop the others.

    If none succeeds, the last error is raised, so that earlier outputs stay as they were.
    """
    from mmhri.runtime import InputError

    failures = 0
    for source in progress(sources, "all", "sources") if len(sources) > 1 else sources:
        try:
            process(source)
        except InputError as error:
            # The pipeline's checks do not know which source they look at.
            named = (
                error
                if str(error).startswith((source.name, str(Path(source.name))))
                else InputError(f"{source.name}: {error}")
            )
            failures += 1
            if failures == len(sources):
                raise named from None
            report(named)
    return int(failures > 0)
