"""Save a camera's frames, and prompt for gestures so that their spans are known."""

from __future__ import annotations

import math
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from pathlib import Path

from mmhri.cli.shared import add_show, add_topics, comma_list, topics_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a camera index, realsense, a URL or any other source")
    add("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder")
    add("--gestures", type=comma_list, default=[], metavar="A,B", help="prompt for these in turn")
    add("--repeats", type=int, default=5, metavar="N", help="of each gesture (default: 5)")
    add("--countdown", type=float, default=3, metavar="S", help="seconds of rest (default: 3)")
    add("--hold", type=float, default=3, metavar="S", help="seconds for a gesture (default: 3)")
    add("--seconds", type=float, metavar="S", help="stop after this (default: the last prompt)")
    add_show(parser)
    add_topics(parser)


def _script(args: Namespace) -> list[tuple[str, float, float, str]]:
    """Give the rows of the spans file, in which ``.`` is the folder that holds it."""
    from mmhri.runtime import InputError

    if not (args.repeats > 0 and args.countdown > 0 and args.hold > 0):
        raise InputError("expected --repeats, --countdown and --hold above 0")
    for label in (label for label in args.gestures if label[0] in "=+-@"):
        raise InputError(f"{label}: a spreadsheet would take this label for a formula")
    turn = args.countdown + args.hold
    prompts = enumerate(args.gestures * args.repeats)
    return [(".", i * turn + args.countdown, (i + 1) * turn, label) for i, label in prompts]


def main(args: Namespace) -> int:
    from mmhri.annotations.spans import write_spans
    from mmhri.runtime import Frame, InputError, open_source
    from mmhri.runtime.outputs.drawing import ACCENT, draw_label
    from mmhri.runtime.outputs.preview import preview
    from mmhri.runtime.sources.rgbd_folder import save_frame

    if args.out.exists() and any(args.out.iterdir()):
        raise InputError(f"{args.out}: is not empty")
    source, script = open_source(args.source, **topics_of(args)), _script(args)
    end = args.seconds or (script[-1][2] + 1 if script else math.inf)
    done, saved, said, latest = 0, 0, "", -math.inf
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        show = args.show and stack.enter_context(preview(source.name))
        for frame in source:
            if not isinstance(frame, Frame):
                raise InputError(f"{source.name}: has skeletons and no pictures")
            if frame.time <= latest:
                continue  # it would take an earlier frame's name
            save_frame(args.out, frame)
            saved, latest = saved + 1, frame.time
            while done < len(script) and frame.time >= script[done][2]:
                done += 1
                write_spans(args.out / "spans.csv", script[:done])
            prompt = "Recording. Ctrl-C stops."
            if done < len(script):
                wait, label = math.ceil(script[done][1] - frame.time), script[done][3]
                prompt = f"Rest. {label} in {wait}" if wait > 0 else f"NOW: {label}"
            if prompt != said:
                print(said := prompt, file=sys.stderr)
            if show:
                drawn = frame.color.copy()
                draw_label(drawn, prompt, (8, 8), ACCENT, 2.0)
                show(drawn)
            if frame.time >= end:
                break
    print(f"{args.out}: frames: {saved}, spans: {done}", file=sys.stderr)
    return 0
