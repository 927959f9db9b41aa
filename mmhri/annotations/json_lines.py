"""Our own layout: the JSON Lines that ``mmhri hoi`` writes, with names in place of ids."""

from __future__ import annotations

import json
from collections import defaultdict
from itertools import count
from typing import Iterator

from mmhri.annotations.table import NO_BOX, TripletTable, columns_of, plain_name
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, read_lines
from mmhri.runtime.interactions.detector import NOTHING, join_role


def _distinct(names: list[str]) -> list[str]:
    """Keep the first spelling of each name, in alphabetical order."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(plain_name(name), name)
    return [spellings[name] for name in sorted(spellings)]


def _rows(path: PathLike, files: dict, objects: dict, verbs: dict) -> Iterator[tuple]:
    """Give the table's rows. Each dictionary numbers the names that it is asked for."""
    for number, line in enumerate(read_lines(path), 1):
        if line.isspace():
            continue
        with blamed_on(f"{path}: line {number}", "a picture's interactions"):
            record = json.loads(line)
            frame = record.get("frame")
            picture = files[f"{record['source']}#{frame}" if frame else record["source"]]
            for each in record["interactions"]:
                box = each.get("object")
                name = (each.get("object_label") or "object") if box else NOTHING
                role = each.get("role") or ("obj" if box else None)
                label, verb = objects[name], verbs[each["verb"], role]
                yield picture, each["human"], box or NO_BOX, label, verb, each.get("score", 1)


def read_json_lines(path: PathLike) -> TripletTable:
    """Read truth or predictions. A video's frames count as pictures, named ``source#frame``."""
    numberings: list[dict] = [defaultdict(count().__next__) for _ in range(3)]
    files, objects, verbs = numberings
    with blamed_on(path, "a file of interactions"):
        columns = columns_of(_rows(path, *numberings), files)
        if not files:
            raise InputError("lists no picture")
        names = [name.strip() for name in objects]
        actions = [join_role(verb.strip(), role and role.strip().lower()) for verb, role in verbs]
        table = TripletTable.from_columns(list(files), names, actions, columns)
        return table.renamed(_distinct(names), _distinct(actions))
