"""Find who is doing what with which object."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Sequence

from mmhri.cli.shared import add_backend, for_each, refuse_clashes

if TYPE_CHECKING:
    from mmhri.runtime.sources import Source


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="an image, a folder of images or a video")
    add("--model", required=True, metavar="M", help="an SSRT or QPIC bundle from tools/deploy.py")
    add("--json", default="-", metavar="F", help="JSON Lines (default: standard output)")
    add("--show-dir", type=Path, metavar="DIR", help="gets each source with its interactions drawn")
    add("--threshold", type=float, default=0.3, metavar="T", help="the lowest score (default: 0.3)")
    add_backend(parser)


def _expanded(names: Sequence[str]) -> list[str]:
    """Replace each folder that has pictures by its pictures."""
    from mmhri.runtime.files import pictures_in

    listed = []
    for name in names:
        pictures = pictures_in(name) if os.path.isdir(name) else []
        listed += [os.path.join(name, picture.name) for picture in pictures] or [name]
    return listed


def _drawing_paths(sources: Sequence[Source], folder: Path) -> dict[str, str]:
    """Name each source's drawing after it, numbering those whose names are taken."""
    from mmhri.runtime.files import IMAGE_SUFFIXES

    paths: dict[str, str] = {}
    taken: set[str] = set()
    for source in sources:
        given = Path("live" if source.live else source.name)
        suffix = given.suffix if given.suffix.lower() in IMAGE_SUFFIXES else ".mp4"
        name, number = given.stem + suffix, len(paths)
        while name.lower() in taken:
            name, number = f"{given.stem}-{number}{suffix}", number + 1
        taken.add(name.lower())
        paths[source.name] = str(folder / name)
    return paths


def main(args: Namespace) -> int:
    from mmhri.runtime import Frame, InputError, open_source, outputs
    from mmhri.runtime.bundle import Bundle
    from mmhri.runtime.drawing import draw_interactions
    from mmhri.runtime.engines import check_backend
    from mmhri.runtime.files import blamed_on, write_image
    from mmhri.runtime.interactions import InteractionDetector

    if not 0 <= args.threshold <= 1:
        raise InputError(f"expected --threshold between 0 and 1, got {args.threshold}")
    check_backend(args.backend)
    names = _expanded(args.sources)
    sources = [open_source(name) for name in names]
    drawings = _drawing_paths(sources, args.show_dir) if args.show_dir else {}
    refuse_clashes([*names, args.model], [args.json, *drawings.values()])
    with blamed_on(args.model, "a hoi bundle"):
        detector = InteractionDetector(Bundle.load(args.model, "hoi"), args.backend)

    def process(source: Source) -> None:
        drawing = drawings.get(source.name, "")
        with ExitStack() as stack:
            video = drawing.endswith(".mp4") and stack.enter_context(outputs.video_file(drawing))
            for index, frame in enumerate(source):
                if not isinstance(frame, Frame):
                    raise InputError(f"{source.name}: has skeletons and no pictures")
                found = detector(frame.color, args.threshold)
                write(outputs.hoi_record(source.name, index, found))
                if video:
                    video.write(draw_interactions(frame.color, found), frame.time)
                elif drawing:
                    write_image(drawing, draw_interactions(frame.color, found))

    with outputs.json_lines(args.json, any(source.live for source in sources)) as write:
        return for_each(sources, process)
