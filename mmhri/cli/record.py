"""Save a camera's frames, and prompt for gestures so that their spans are known."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from mmhri.cli.shared import (
    add_show,
    add_source_options,
    comma_list,
    guard_outputs,
    say,
    source_options,
    with_progress,
)

LAST_REST = 1.0  # seconds that are recorded after the last gesture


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
    add_source_options(parser)


class _Span(NamedTuple):
    """A row of the spans file, in which ``.`` is the folder that holds it."""

    recording: str
    start: float
    end: float
    label: str


def _script(args: Namespace) -> list[_Span]:
    from mmhri.runtime import InputError

    if not (args.repeats > 0 and args.countdown > 0 and args.hold > 0):
        raise InputError("expected --repeats, --countdown and --hold above 0")
    for label in args.gestures:
        if label[0] in "=+-@":
            raise InputError(f"{label}: a spreadsheet would take this label for a formula")
    turn = args.countdown + args.hold
    prompts = enumerate(args.gestures * args.repeats)
    return [_Span(".", i * turn + args.countdown, (i + 1) * turn, label) for i, label in prompts]


def _prompt(remaining: list[_Span], time: float) -> str:
    if not remaining:
        return "Recording. Ctrl-C stops."
    label, wait = remaining[0].label, math.ceil(remaining[0].start - time)
    return f"Rest. {label} in {wait}" if wait > 0 else f"NOW: {label}"


def main(args: Namespace) -> int:
    from mmhri.annotations.spans import write_spans
    from mmhri.runtime import Frame, InputError, open_source
    from mmhri.runtime.outputs.drawing import ACCENT, draw_label
    from mmhri.runtime.outputs.preview import preview
    from mmhri.runtime.sources.rgbd_folder import save_frame

    if args.out.exists() and any(args.out.iterdir()):
        raise InputError(f"{args.out}: is not empty")
    guard_outputs([args.source], recording=args.out)
    source, script = open_source(args.source, **source_options(args)), _script(args)
    end = args.seconds or (script[-1].end + LAST_REST if script else math.inf)
    done = saved = 0  # spans and frames
    said, latest = "", -math.inf
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        show = args.show and stack.enter_context(preview(source.name))
        for frame in with_progress(source):
            if not isinstance(frame, Frame):
                raise InputError(f"{source.name}: has skeletons and no pictures")
            if frame.time <= latest:
                continue  # it would take an earlier frame's name
            save_frame(args.out, frame)
            saved, latest = saved + 1, frame.time
            while done < len(script) and frame.time >= script[done].end:
                done += 1
                write_spans(args.out / "spans.csv", script[:done])
            prompt = _prompt(script[done:], frame.time)
            if prompt != said:
                say(prompt)
                said = prompt
            if show:
                drawn = frame.color.copy()
                draw_label(drawn, prompt, (8, 8), ACCENT, 2.0)
                show(drawn)
            if frame.time >= end:
                break
    say(f"{args.out}: frames: {saved}, spans: {done}")
    return 0
