"""Find who is doing what with which object."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Callable, Sequence

from mmhri.cli.shared import (
    add_backend,
    add_source_options,
    comma_list,
    for_each,
    guard_outputs,
    pictures_of,
    source_options,
    until_interrupted,
    with_progress,
)

if TYPE_CHECKING:
    from mmhri.runtime.sources import Source

FEW_PICTURES = 5  # up to here, OpenVINO loses more time in starting than it gains in running


def add_detr(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--detr",
        metavar="DIR",
        help="a folder with facebook/detr-resnet-50, so that the default model needs no download",
    )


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
    add("--verbs", type=comma_list, metavar="A,B", help="score these phrases with SigLIP instead")
    add("--training-set", type=Path, metavar="F", help="also save the results as model-made labels")
    add("--export", metavar="BUNDLE", help="save the default model for a robot with this --backend")
    for more in (add_detr, add_source_options, add_backend):
        more(parser)


def _is_picture(source: Source) -> bool:
    from mmhri.runtime.files import IMAGE_SUFFIXES

    return not source.live and Path(source.name).suffix.lower() in IMAGE_SUFFIXES


def _drawing_paths(sources: Sequence[Source], folder: Path) -> dict[str, str]:
    """Name each source's drawing after it, numbering those whose names are taken."""
    from mmhri.runtime.outputs.pictures import drawing_suffix

    paths: dict[str, str] = {}
    taken: set[str] = set()
    for source in sources:
        stem = "live" if source.live else Path(source.name).stem
        suffix = drawing_suffix(source.name) if _is_picture(source) else ".mp4"
        name, number = stem + suffix, len(paths)
        while name.lower() in taken:
            name, number = f"{stem}-{number}{suffix}", number + 1
        taken.add(name.lower())
        paths[source.name] = str(folder / name)
    return paths


def _export(args: Namespace) -> None:
    """The back end is the robot's, so it need not be on this machine."""
    from mmhri.runtime.engines import BACKENDS, check_backend
    from mmhri.runtime.engines.bundle import Bundle
    from mmhri.runtime.interactions.default_model import default_bundle
    from mmhri.runtime.interactions.detector import runs_on_gpu

    if args.backend not in BACKENDS:
        check_backend(args.backend)
    if args.model == "default":
        default_bundle(runs_on_gpu(args.backend), args.detr).save(args.export)
    else:
        Bundle.load(args.model, "hoi").save(args.export)


def _detector(args: Namespace, sources: Sequence[Source]) -> Callable:
    from mmhri.runtime.errors import require
    from mmhri.runtime.interactions.detector import load_detector

    for module in ("torch", "transformers", "mmengine") if args.verbs else ():
        require(module, "all", "--verbs")
    few = len(sources) <= FEW_PICTURES and all(map(_is_picture, sources))
    detector = load_detector(args.model, args.backend, detr=args.detr, few_pictures=few)
    if not args.verbs:
        return detector
    from mmhri.apis.open_verbs import OpenVerbDetector

    return OpenVerbDetector(detector, args.verbs)


def _check(args: Namespace) -> None:
    from mmhri.runtime import InputError

    if not 0 <= args.threshold <= 1:
        raise InputError(f"expected --threshold between 0 and 1, got {args.threshold}")
    if not (args.sources or args.export):
        raise InputError("expected a SOURCE")
    if args.verbs == []:
        raise InputError("expected at least one phrase after --verbs")


def main(args: Namespace) -> int:
    from mmhri.runtime import Frame, InputError, open_source
    from mmhri.runtime.outputs.drawing import draw_interactions
    from mmhri.runtime.outputs.json_lines import json_lines
    from mmhri.runtime.outputs.pictures import write_drawing
    from mmhri.runtime.outputs.records import hoi_record, training_record
    from mmhri.runtime.outputs.video import video_file

    _check(args)
    names = pictures_of(args.sources)
    sources = [open_source(name, **source_options(args)) for name in names]
    if args.training_set and args.rotate:
        raise InputError("--training-set names pictures as they are saved, so it takes no --rotate")
    for source in sources:
        if args.training_set and not _is_picture(source):
            raise InputError(f"{source.name}: a training set is made of images")
    live = any(source.live for source in sources)
    drawings = _drawing_paths(sources, args.show_dir) if args.show_dir else {}
    guard_outputs(
        [*args.sources, *names, args.model, args.detr],
        live,
        interactions=args.json,
        training_set=args.training_set,
        hoi_bundle=args.export,
        drawings=list(drawings.values()),
    )
    if args.export:
        _export(args)
    if not sources:
        return 0
    detect = _detector(args, sources)

    def process(source: Source) -> None:
        drawing = drawings.get(source.name)
        with ExitStack() as stack:
            video = None
            if drawing and not _is_picture(source):
                video = stack.enter_context(video_file(drawing, source.live))
            stack.enter_context(until_interrupted(source))
            for index, frame in enumerate(with_progress(source)):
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
                    write_drawing(drawing, draw_interactions(frame.color, found))

    with ExitStack() as files:
        write = files.enter_context(json_lines(args.json, live))
        label = args.training_set and files.enter_context(json_lines(args.training_set))
        return for_each(sources, process)
