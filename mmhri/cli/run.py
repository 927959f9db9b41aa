"""Follow the interactor and report their gestures."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from mmhri.cli.pipeline_options import add_pipeline_options, obey_standard_input, pipeline_of
from mmhri.cli.shared import add_show, add_source_options, for_each, guard_outputs, source_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a camera index, realsense, URL, video, image, bag, folder, skeleton file or pose log",
    )
    add(
        "--events", default="-", metavar="F", help="JSON Lines of events (default: standard output)"
    )
    add("--poses", metavar="F", help="JSON Lines with the pose in every frame")
    add("--video", metavar="F", help="an annotated .mp4")
    add("--control", action="store_true", help="take new settings as JSON lines on standard input")
    add_show(parser)
    add_pipeline_options(parser)
    add_source_options(parser)


def main(args: Namespace) -> int:
    from mmhri.cli.reporter import Reporter
    from mmhri.runtime import open_source

    sources = [open_source(name, **source_options(args)) for name in args.sources]
    live = any(source.live for source in sources)
    inputs = [*args.sources, args.gestures, args.pose_model, args.hoi_model]
    guard_outputs(inputs, live, events=args.events, poses=args.poses, video=args.video)
    pipeline = pipeline_of(args)
    if args.control:
        obey_standard_input(pipeline)
    with ExitStack() as outputs:
        return for_each(sources, Reporter(pipeline, args, live, outputs).process)
