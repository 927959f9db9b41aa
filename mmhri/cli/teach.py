"""Train a recogniser for your own gestures."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmhri.cli.shared import add_backend, add_source_options, guard_outputs, say, source_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        type=Path,
        metavar="DATA",
        help="a folder of clips for each label, or recordings with spans",
    )
    add("--out", required=True, type=Path, metavar="MODEL", help="the bundle to write")
    add(
        "--negative",
        action="append",
        default=[],
        metavar="NAME",
        help="a label that means no gesture",
    )
    add("--add", action="store_true", help="keep the default gestures beside your own")
    add("--force", action="store_true", help="replace MODEL if it exists")
    add(
        "--steps", type=int, metavar="N", help="training steps (default: by the number of gestures)"
    )
    add("--mirrored", action="store_true", help="the recordings show a mirror image")
    add("--pose-model", default="default", metavar="MODEL", help="default or a bundle")
    add_source_options(parser)
    add_backend(parser)


def main(args: Namespace) -> int:
    from mmhri.runtime.engines import check_backend
    from mmhri.runtime.errors import InputError, require

    require("mmdeploy", "all", f"{args.data}: teaching")
    from mmhri.runtime.files import atomic
    from mmhri.teaching.examples import check_examples, find_examples, with_some_held_out
    from mmhri.teaching.extraction import extracted

    check_backend(args.backend)
    picture = args.out.with_name(f"{args.out.name}.confusion.png")
    if args.out.is_dir() or (args.out.exists() and not args.force):
        raise InputError(f"{args.out}: exists; give another name, or --force to replace a model")
    if args.steps is not None and args.steps < 2:
        raise InputError(f"expected --steps of 2 or more, got {args.steps}")
    found = find_examples(args.data, args.negative)
    recordings = list(dict.fromkeys(example.recording for example in found.examples))
    guard_outputs([*recordings, args.pose_model], gestures_bundle=args.out, picture=picture)
    each = list(extracted(recordings, args.pose_model, args.backend, **source_options(args)))
    tracks = check_examples(found, dict(zip(recordings, each)))
    for line in found.left_out:
        say(f"Left out: {line}")
    if found.faults:
        raise InputError("; ".join(found.faults))
    from mmhri.teaching.lesson import teach

    with atomic(args.out) as scratch:
        scratch.touch()  # a folder that cannot be written to shows now, and not after the training
        examples = with_some_held_out(found.examples)
        report = teach(examples, tracks, scratch, args.steps, args.mirrored, args.add)
    report.save_picture(picture)
    print(report.text())
    print(f"Wrote {args.out} and {picture}. Try it: mmhri run 0 --gestures {args.out}")
    return 0
