"""Gesture spans as a CSV with the columns ``recording,start,end,label``, in seconds."""

from __future__ import annotations

import csv
import io
import math
import unicodedata
from collections import defaultdict
from typing import Iterable

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, read_text

COLUMNS = ("recording", "start", "end", "label")


def plain_label(label: str) -> str:
    """Spell a label so that its letter case and Unicode form do not matter."""
    return unicodedata.normalize("NFKC", label).strip().casefold()


def _seconds(text: str) -> float:
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"expected seconds from the recording's start, got {text!r}")
    return seconds


def _rows(text: str) -> list[tuple[int, dict[str, str]]]:
    """Give each line number and row below the header, which also shows what the separator is."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        header = next((row for row in rows if set(COLUMNS) <= {c.lower() for c in row}), None)
        if header is not None:
            names, found = [name.lower() for name in header], []
            for row in rows:
                if any(row[len(names) :]):
                    raise InputError(f"line {reader.line_num}: has more cells than the header")
                if any(row) and row != header:
                    found.append((reader.line_num, dict(zip(names, row))))
            return found
    raise InputError(f"no line names the columns {', '.join(COLUMNS)}")


def write_spans(path: PathLike, rows: Iterable[tuple[str, float, float, str]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *rows])


def read_spans(path: PathLike) -> dict[str, list[tuple[float, float, str]]]:
    """Give each recording's (start, end, label). A row with only a recording says it has none."""
    spans: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    text, where = read_text(path), str(path)
    try:
        for line, row in _rows(text):
            where = f"{path}: line {line}"
            recording, start, end, label = (row.get(column, "") for column in COLUMNS)
            if not recording or (not label and (start or end)):
                raise InputError("expected a recording and a label")
            listed = spans[unicodedata.normalize("NFC", recording)]
            if label:
                listed.append((_seconds(start), _seconds(end), plain_label(label)))
                if listed[-1][0] > listed[-1][1]:
                    raise InputError(f"the span ends at {end}, before its start at {start}")
    except (InputError, csv.Error) as error:
        raise InputError(f"{where}: {error}") from error
    return dict(spans)
