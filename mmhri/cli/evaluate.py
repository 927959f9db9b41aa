"""Score any system's output against the truth."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("protocol", choices=["vcoco", "hico-det", "hoi", "gestures"])
    add("truth", metavar="TRUTH", help="an annotation file or a spans CSV, or its folder")
    add(
        "predictions",
        nargs="+",
        metavar="PREDICTIONS",
        help="JSON Lines. For gestures, add the poses for cAP and for each recording's true length",
    )
    add("--per-class", action="store_true", help="also print each interaction class's AP")


def _interaction_report(args: Namespace) -> str:
    from mmhri import annotations
    from mmhri.evaluation import protocols
    from mmhri.runtime.errors import InputError
    from mmhri.runtime.files import blamed_on

    if len(args.predictions) > 1:
        raise InputError(f"expected one file of predictions, got {len(args.predictions)}")
    ways: dict[str, tuple] = {
        "vcoco": (annotations.read_vcoco, protocols.score_vcoco),
        "hico-det": (annotations.read_hico, protocols.score_hico),
        "hoi": (annotations.read_triplets, protocols.score_pairs),
    }
    read, score = ways[args.protocol]
    truth, found = read(args.truth), annotations.read_json_lines(args.predictions[0])
    with blamed_on(args.predictions[0], "predictions for this truth"):
        scores = score(found, truth)
    lines = [f"{name}: {100 * value:.2f}" for name, value in scores.means.items()]
    if args.per_class:
        lines += ["", scores.table()]
    return "\n".join(lines)


def main(args: Namespace) -> int:
    from mmhri.evaluation.gesture_files import gesture_report

    gestures = args.protocol == "gestures"
    print(gesture_report(args.truth, args.predictions) if gestures else _interaction_report(args))
    return 0
