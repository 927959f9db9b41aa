"""Our own layout: the JSON Lines that ``mmhri hoi`` writes, with names in place of ids."""

from __future__ import annotations

import gc
import json
from collections import defaultdict
from contextlib import contextmanager
from itertools import count
from typing import Iterator

from mmhri.annotations.table import NO_BOX, TripletTable, plain_name
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, read_text
from mmhri.runtime.interactions import NOTHING, join_role


@contextmanager
def _no_collection() -> Iterator[None]:
    """Parsing makes millions of lists and no cycles, so the collector would only slow it down."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _distinct(names: list[str]) -> list[str]:
    return sorted({plain_name(name): name for name in reversed(names)}.values(), key=plain_name)


def read_json_lines(path: PathLike) -> TripletTable:
    """Read truth or predictions. A video's frames count as pictures, named ``source#frame``."""
    numberings: list[dict] = [defaultdict(count().__next__) for _ in range(3)]
    files, objects, verbs = numberings
    rows: list[tuple] = []
    with _no_collection():
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if not line.strip():
                continue
            with blamed_on(f"{path}: line {number}", "a picture's interactions"):
                record = json.loads(line)
                frame = record.get("frame")
                picture = files[f"{record['source']}#{frame}" if frame else record["source"]]
                for each in record["interactions"]:
                    thing = each.get("object")
                    label = objects[(each.get("object_label") or "object") if thing else NOTHING]
                    verb = verbs[each["verb"], each.get("role") or ("obj" if thing else None)]
                    rows.append(
                        (picture, each["human"], thing or NO_BOX, label, verb, each.get("score", 1))
                    )
        with blamed_on(path, "a file of interactions"):
            if not files:
                raise InputError("lists no picture")
            names = [name.strip() for name in objects]
            actions = [
                join_role(verb.strip(), role and role.strip().lower()) for verb, role in verbs
            ]
            table = TripletTable.from_rows(list(files), names, actions, rows)
            return table.renamed(_distinct(names), _distinct(actions))
