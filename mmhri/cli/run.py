"""Follow the interactor and report their gestures."""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from mmhri.cli.hoi_model import add_detr, hoi_bundle
from mmhri.cli.shared import (
    add_backend,
    add_show,
    add_topics,
    for_each,
    refuse_clashes,
    topics_of,
    until_interrupted,
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a camera index, realsense, URL, video, image, bag, RGB-D folder or skeleton file",
    )
    add(
        "--events", default="-", metavar="F", help="JSON Lines of events (default: standard output)"
    )
    add("--poses", metavar="F", help="JSON Lines with the pose in every frame")
    add("--video", metavar="F", help="an annotated .mp4")
    add("--gestures", default="default", metavar="MODEL", help="default, msrc12 or a bundle")
    add("--pose-model", default="default", metavar="MODEL", help="default or a bundle")
    add("--mirrored", action="store_true", help="the source shows a mirror image")
    add("--hoi", action="store_true", help="also report when interactions start and end")
    add("--hoi-model", metavar="MODEL", help="a bundle for --hoi, in place of the default model")
    for more in (add_detr, add_show, add_topics, add_backend):
        more(parser)


def main(args: Namespace) -> int:
    from mmhri.runtime import Pipeline
    from mmhri.runtime.engines import check_backend
    from mmhri.runtime.outputs.drawing import Annotator
    from mmhri.runtime.outputs.json_lines import json_lines
    from mmhri.runtime.outputs.preview import preview
    from mmhri.runtime.outputs.records import event_record, pose_record
    from mmhri.runtime.outputs.video import video_file
    from mmhri.runtime.sources import Source, open_source

    sources = [open_source(name, **topics_of(args)) for name in args.sources]
    inputs = [*args.sources, args.gestures, args.pose_model, args.hoi_model or "default"]
    refuse_clashes(inputs, [args.events, args.poses, args.video])
    check_backend(args.backend)
    hoi = hoi_bundle(inputs[-1], args.backend, args.detr) if args.hoi or args.hoi_model else None
    pipeline = Pipeline(args.gestures, args.pose_model, args.backend, args.mirrored, hoi=hoi)
    live = any(source.live for source in sources)
    with ExitStack() as stack:
        write_event = stack.enter_context(json_lines(args.events, live))
        write_pose = args.poses and stack.enter_context(json_lines(args.poses, live))
        video = args.video and stack.enter_context(video_file(args.video))
        show = args.show and stack.enter_context(preview("mmhri"))

        def report(source: Source, events: list) -> int:
            for event in events:
                write_event(event_record(source.name, event))
            return len(events)

        def process(source: Source) -> None:
            pipeline.reset(source.live)
            annotator, events, start = Annotator(), 0, time.perf_counter()
            with until_interrupted(source):
                for frame in source:
                    result = pipeline.update(frame)
                    events += report(source, result.events)
                    if write_pose:
                        write_pose(pose_record(source.name, result))
                    if video or show:
                        drawn = annotator.update(frame, result)
                    if video:
                        video.write(drawn, frame.time)
                    if show:
                        show(drawn)
            events += report(source, pipeline.finish())
            rate = pipeline.frames / (time.perf_counter() - start)
            summary = f"frames: {pipeline.frames} ({rate:.0f} a second), events: {events}"
            print(f"{source.name}: {summary}", file=sys.stderr)

        return for_each(sources, process)
