"""Convert interactions to Label Studio's tasks for correction, and back."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmhri.cli.shared import guard_outputs, progress


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="a .jsonl training set, or a .json export from Label Studio")
    add("out", type=Path, help="the other of the two; tasks get their interface as an .xml file")


def _to_tasks(source: Path, out: Path) -> None:
    from mmhri.annotations import label_studio, read_json_lines
    from mmhri.runtime.files import atomic, read_image

    interface = out.with_suffix(".xml")
    guard_outputs([source], tasks=out, interface=interface)
    table = read_json_lines(source)
    tasks = []
    for name, rows in progress(
        zip(table.files, table.by_picture()), source.name, "pictures", len(table.files)
    ):
        height, width, _ = read_image(source.parent / name).shape
        tasks.append(label_studio.task(name, (width, height), table.interactions(rows)))
    with atomic(out) as tasks_file:
        tasks_file.write_text(json.dumps(tasks))
    with atomic(interface) as interface_file:
        interface_file.write_text(label_studio.interface(table), "utf-8")


def _from_tasks(source: Path, out: Path) -> None:
    from mmhri.annotations.label_studio import read_task
    from mmhri.runtime.files import blamed_on, read_json
    from mmhri.runtime.outputs.json_lines import json_lines
    from mmhri.runtime.outputs.records import training_record

    guard_outputs([source], corrected_set=out)
    with blamed_on(source, "Label Studio's JSON"), json_lines(out) as write:
        for name, interactions, submitted in map(read_task, read_json(source)):
            write(training_record(name, interactions, "annotator" if submitted else "model"))


def main(args: Namespace) -> int:
    from mmhri.runtime import InputError

    ways = {(".jsonl", ".json"): _to_tasks, (".json", ".jsonl"): _from_tasks}
    suffixes = args.source.suffix.lower(), args.out.suffix.lower()
    if suffixes not in ways:
        raise InputError(
            f"expected one .jsonl and one .json file, got {args.source} and {args.out}"
        )
    ways[suffixes](args.source, args.out)
    return 0
