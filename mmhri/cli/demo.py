"""Render a short RGB-D scene, and run on it."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmhri.cli import run
from mmhri.cli.shared import add_backend, guard_outputs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("mmhri-demo"),
        metavar="DIR",
        help="gets events.jsonl, demo.mp4 and the rendered recording (default: mmhri-demo)",
    )
    add_backend(parser)


def main(args: Namespace) -> int:
    from mmhri.runtime.engines import check_backend
    from mmhri.runtime.sources.background import prefetched
    from mmhri.runtime.sources.rgbd_folder import write_rgbd_folder
    from mmhri.synthetic.demo_scene import SCRIPT, DemoScene

    check_backend(args.backend)
    recording, events, video = (
        args.out / name for name in ("rendered-scene", "events.jsonl", "demo.mp4")
    )
    guard_outputs([], events=events, video=video, recording=recording)
    print(f"Rendering a person who performs {', '.join(SCRIPT)}", file=sys.stderr)
    write_rgbd_folder(recording, prefetched(DemoScene().frames()))
    parser = ArgumentParser()
    run.add_arguments(parser)
    options = [f"--events={events}", f"--video={video}", f"--backend={args.backend}"]
    status = run.main(parser.parse_args([*options, "--", str(recording)]))
    print(events.read_text(), end="")
    print(f"Wrote {events} and {video}", file=sys.stderr)
    return status
