"""Score interaction bundles on a file of truth, and say how much of the first each other keeps."""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable

import numpy as np

from mmhri.annotations import TripletTable, read_json_lines, read_triplets
from mmhri.evaluation.agreement import kept_triplets
from mmhri.evaluation.pair_ap import aligned, pair_aps, pair_hits
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import read_image
from mmhri.runtime.interactions.detector import (
    THRESHOLD,
    InteractionDetector,
    named,
    select_triplets,
)
from mmhri.runtime.outputs.json_lines import json_lines
from mmhri.runtime.outputs.records import hoi_record


def table_of(truth: TripletTable, find: Callable[[int], list]) -> TripletTable:
    with TemporaryDirectory() as folder:
        with json_lines(f"{folder}/found.jsonl") as write:
            for index, name in enumerate(truth.files):
                write(hoi_record(name, 0, find(index)))
        return aligned(read_json_lines(f"{folder}/found.jsonl"), truth)


def report(found: TripletTable, truth: TripletTable) -> None:
    hits = pair_hits(found, found.actions, truth, truth.actions)
    print(f"  pair mAP {100 * np.nanmean(pair_aps(found, truth)):.2f}")
    for low, high in ((0.1, THRESHOLD), (THRESHOLD, 0.5), (0.5, 0.7), (0.7, 1)):
        inside = (found.scores > low) & (found.scores <= high)
        print(f"  scores {low} to {high}: {hits[inside].sum()} of {inside.sum()} are right")


def open_verbs(
    detector: InteractionDetector, verbs: list[str], truth: TripletTable, pictures: list
) -> None:
    """Compare CLIP with giving every phrase the detector's belief in the pair."""
    from mmhri.apis.open_verbs import OpenVerbDetector
    from mmhri.runtime.interactions.detector import Interaction, split_role

    opened, columns = OpenVerbDetector(detector, verbs), [truth.verbs.index(verb) for verb in verbs]
    subjects = [opened.subjects(picture) for picture in pictures]
    ways = {
        "CLIP": lambda i: opened.scored(pictures[i], subjects[i]),
        "no CLIP": lambda i: [
            Interaction(*each[:3], *split_role(verb), float(each[3]))
            for each in subjects[i]
            for verb in verbs
        ],
    }
    for name, find in ways.items():
        found = table_of(truth, find)
        aps = 100 * pair_aps(found.rows(found.has_object), truth)[columns]
        print(
            f"  {name}: mean {aps.mean():.1f};",
            ", ".join(f"{v} {a:.1f}" for v, a in zip(verbs, aps)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth")
    parser.add_argument("images", type=Path)
    parser.add_argument("bundles", nargs="+", metavar="BUNDLE[@BACKEND]")
    parser.add_argument("--open-verbs", nargs="+", help="score only these, as `--verbs` would")
    args = parser.parse_args()
    truth, reference = read_triplets(args.truth), None
    pictures = [read_image(args.images / name) for name in truth.files]
    for path, _, backend in (name.partition("@") for name in args.bundles):
        print(path)
        detector = InteractionDetector(Bundle.load(path, "hoi"), backend or "auto")
        if args.open_verbs:
            open_verbs(detector, args.open_verbs, truth, pictures)
            continue
        outputs = list(map(detector.outputs, pictures))
        found = [
            named(select_triplets(out, picture.shape, 1e-5), detector.objects, detector.verbs)
            for out, picture in zip(outputs, pictures)
        ]
        report(table_of(truth, found.__getitem__), truth)
        if reference is not None:
            kept = np.concatenate(list(map(kept_triplets, reference, outputs)))
            print(f"  keeps {kept.sum()} of the first's {len(kept)} confident triplets")
        reference = reference or outputs


if __name__ == "__main__":
    main()
