"""Score any system's output against the truth."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("protocol", choices=["gestures"])
    parser.add_argument("truth", metavar="TRUTH", help="a spans CSV, or a folder of them")
    parser.add_argument(
        "predictions",
        nargs="+",
        metavar="PREDICTIONS",
        help="JSON Lines of events; add the poses for cAP and for each recording's true length",
    )


def main(args: Namespace) -> int:
    from mmhri.evaluation.gesture_files import gesture_report

    print(gesture_report(args.truth, args.predictions))
    return 0
