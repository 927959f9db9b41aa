"""The options that ``run`` and ``ros`` share: the models, the settings and the browser view."""

from __future__ import annotations

import json
import threading
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from mmhri.cli.hoi import add_detr
from mmhri.cli.shared import add_backend, comma_list, say

if TYPE_CHECKING:
    from mmhri.runtime import Pipeline
    from mmhri.runtime.outputs.browser import BrowserView


def add_pipeline_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--serve",
        nargs="?",
        const="",
        metavar="[HOST:]PORT",
        help="a page to watch in a browser (default: 127.0.0.1:8765, for this machine only)",
    )
    add_backend(parser)

    add = parser.add_argument_group("models").add_argument
    add("--gestures", default="default", metavar="MODEL", help="default, msrc12 or a bundle")
    add("--pose-model", default="default", metavar="MODEL", help="default or a bundle")
    add("--mirrored", action="store_true", help="the source shows a mirror image")
    add("--hoi", action="store_true", help="also report when interactions start and end")
    add("--hoi-model", metavar="MODEL", help="a bundle for --hoi, in place of the default model")
    add_detr(parser)

    # An option that is left out leaves its default to ``Settings``.
    add = parser.add_argument_group("settings", argument_default=SUPPRESS).add_argument
    add("--only", metavar="LABELS", help="the gestures that are on, as stop,wave (default: all)")
    add(
        "--sensitivity",
        type=_sensitivity,
        metavar="S",
        help="how readily gestures fire, from 0 to 1: as 0.7 or stop=0.8,come=0.3 (default: 0.5)",
    )
    add("--report", metavar="TYPES", help="more events: any of gesture_end,presence,health or all")
    add("--lock", type=int, metavar="ID", help="listen only to this person")
    add("--max-distance", type=float, metavar="METRES", help="listen to nobody farther away")
    add(
        "--no-require-facing",
        dest="require_facing",
        action="store_false",
        help="also hear people who do not face the camera, for one mounted to the side",
    )
    add("--lost-after", type=float, metavar="SECONDS", help="with no frame (default: 1; 0: never)")
    add(
        "--frozen-after",
        type=float,
        metavar="SECONDS",
        help="with no change in the picture (default: 2; 0: never, for a simulator)",
    )


def _sensitivity(text: str) -> float | dict[str, float]:
    try:
        if "=" not in text:
            return float(text)
        pairs = (each.rpartition("=") for each in comma_list(text))
        return {label.strip(): float(value) for label, _, value in pairs}
    except ValueError:
        raise ArgumentTypeError(f"expected a number, or LABEL=NUMBER pairs, got {text}") from None


def pipeline_of(args: Namespace) -> Pipeline:
    from mmhri.runtime import Pipeline, Settings
    from mmhri.runtime.engines import check_backend

    check_backend(args.backend)
    hoi = args.hoi_model or ("default" if args.hoi else None)
    names = [each.name for each in fields(Settings)]
    settings: dict[str, Any] = {name: getattr(args, name) for name in names if name in args}
    return Pipeline(
        args.gestures,
        args.pose_model,
        args.backend,
        args.mirrored,
        hoi=hoi,
        detr=args.detr,
        **settings,
    )


def browser_view(address: str) -> BrowserView:
    from mmhri.runtime.outputs.browser import BrowserView

    view = BrowserView(address)
    say(f"Watch at {view.url}")
    return view


def obey_standard_input(pipeline: Pipeline) -> None:
    """From now on, take each line of standard input as a JSON object of settings."""
    from mmhri.runtime import InputError
    from mmhri.runtime.files import blamed_on

    def obey() -> None:
        # Unbuffered, since Python cannot exit while a thread waits inside a buffered file.
        with open(0, "rb", buffering=0, closefd=False) as lines:
            for line in filter(bytes.strip, lines):
                try:
                    with blamed_on("--control", "a JSON object of settings"):
                        pipeline.configure(**dict(json.loads(line).items()))
                except InputError as error:
                    say(f"error: {error}")

    threading.Thread(target=obey, daemon=True).start()
