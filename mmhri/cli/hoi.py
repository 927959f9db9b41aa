"""Find who is doing what with which object."""

from __future__ import annotations

import os
import shutil
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Callable, Sequence

from mmhri.cli.hoi_model import add_detr, hoi_bundle
from mmhri.cli.shared import (
    add_backend,
    add_topics,
    comma_list,
    for_each,
    refuse_clashes,
    topics_of,
    until_interrupted,
)

if TYPE_CHECKING:
    from mmhri.runtime.sources import Source


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="an image, a folder of them, a video or a camera",
    )
    add("--model", default="default", metavar="M", help="default, or a bundle from tools/deploy.py")
    add("--json", default="-", metavar="F", help="JSON Lines (default: standard output)")
    add("--show-dir", type=Path, metavar="DIR", help="gets each source with its interactions drawn")
    add("--threshold", type=float, default=0.3, metavar="T", help="the lowest score (default: 0.3)")
    add("--verbs", type=comma_list, metavar="A,B", help="score these phrases with CLIP instead")
    add("--training-set", type=Path, metavar="F", help="also save the results as model-made labels")
    add("--export", metavar="BUNDLE", help="save the default model for a robot with this --backend")
    for more in (add_detr, add_topics, add_backend):
        more(parser)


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


def _detector(args: Namespace) -> Callable:
    from mmhri.runtime.engines import check_backend
    from mmhri.runtime.engines.bundle import Bundle
    from mmhri.runtime.errors import require
    from mmhri.runtime.files import blamed_on
    from mmhri.runtime.interactions.detector import InteractionDetector

    check_backend(args.backend)
    if args.verbs:
        require("open_clip", "all", "--verbs")
    path = hoi_bundle(args.model, args.backend, args.detr)
    with blamed_on(path, "a hoi bundle"):
        detector = InteractionDetector(Bundle.load(path, "hoi"), args.backend)
    if not args.verbs:
        return detector
    from mmhri.apis.open_verbs import OpenVerbDetector

    return OpenVerbDetector(detector, args.verbs)


def main(args: Namespace) -> int:
    from mmhri.runtime import Frame, InputError, open_source
    from mmhri.runtime.files import IMAGE_SUFFIXES, atomic, write_image
    from mmhri.runtime.outputs.drawing import draw_interactions
    from mmhri.runtime.outputs.json_lines import json_lines
    from mmhri.runtime.outputs.records import hoi_record, training_record
    from mmhri.runtime.outputs.video import video_file

    if not 0 <= args.threshold <= 1:
        raise InputError(f"expected --threshold between 0 and 1, got {args.threshold}")
    if not (args.sources or args.export):
        raise InputError("expected a SOURCE")
    names = _expanded(args.sources)
    sources = [open_source(name, **topics_of(args)) for name in names]
    for source in sources if args.training_set else ():
        if Path(source.name).suffix.lower() not in IMAGE_SUFFIXES:
            raise InputError(f"{source.name}: a training set is made of images")
    drawings = _drawing_paths(sources, args.show_dir) if args.show_dir else {}
    written = [args.json, args.training_set, args.export, *drawings.values()]
    refuse_clashes([*names, args.model], written)
    if args.export:
        with atomic(args.export) as scratch:
            shutil.copyfile(hoi_bundle(args.model, args.backend, args.detr), scratch)
    if not sources:
        return 0
    detect = _detector(args)

    def process(source: Source) -> None:
        drawing = drawings.get(source.name, "")
        with ExitStack() as stack:
            video = drawing.endswith(".mp4") and stack.enter_context(video_file(drawing))
            stack.enter_context(until_interrupted(source))
            for index, frame in enumerate(source):
                if not isinstance(frame, Frame):
                    raise InputError(f"{source.name}: has skeletons and no pictures")
                found = detect(frame.color, args.threshold)
                write(hoi_record(source.name, index, found))
                if label:
                    name = Path(os.path.relpath(source.name, args.training_set.parent)).as_posix()
                    label(training_record(name, found, "model"))
                if video:
                    video.write(draw_interactions(frame.color, found), frame.time)
                elif drawing:
                    write_image(drawing, draw_interactions(frame.color, found))

    with ExitStack() as files:
        write = files.enter_context(json_lines(args.json, any(s.live for s in sources)))
        label = args.training_set and files.enter_context(json_lines(args.training_set))
        return for_each(sources, process)
