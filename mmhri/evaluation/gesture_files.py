"""Scoring any system's gesture events, from files."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable

import numpy as np

from mmhri.annotations.spans import plain_label, read_spans
from mmhri.evaluation.sources import SourceNames
from mmhri.evaluation.triggers import Tally, calibrated_ap, confusion_table, trigger_ap
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, existing, read_lines, visible_in


@dataclass
class _Recording:
    place: Path
    spans: list[tuple[float, float, str]] = field(default_factory=list)  # start, end, label
    events: list[tuple[float, str, float]] = field(default_factory=list)  # time, label, score
    frames: list[tuple[float, dict[str, float]]] = field(default_factory=list)  # time, scores
    seconds: float = 0.0


def _tables(path: Path) -> list[Path]:
    """Take a spans file, or a folder with such files or with recordings that hold their own."""
    if not path.is_dir():
        return [path]
    own = [each for each in visible_in(path) if each.suffix.lower() == ".csv"]
    return own + sorted(path.glob("*/spans.csv"))


def _truth(path: Path) -> dict[str, _Recording]:
    recordings: dict[str, _Recording] = {}
    for table in _tables(path):
        nested = path.is_dir() and table.parent != path
        for name, spans in read_spans(table).items():
            place = (table.parent / name).resolve()
            if name == ".":  # as ``mmhri record`` writes
                name = place.name
            elif nested:
                name = f"{table.parent.name}/{name}"
            recordings.setdefault(name, _Recording(place)).spans += spans
    if not any(recording.spans for recording in recordings.values()):
        raise InputError(f"{path}: holds no spans")
    return recordings


def _finder(recordings: dict[str, _Recording]) -> Callable[[str], _Recording]:
    """Give a function that finds a source's recording, by its name or else by where it lies."""
    names = SourceNames(recordings)
    by_place = {recording.place: recording for recording in recordings.values()}

    @lru_cache(maxsize=None)
    def find(source: str) -> _Recording:
        index = names.find(source)
        if index is not None:
            return recordings[names.names[index]]
        if Path(source).resolve() in by_place:
            return by_place[Path(source).resolve()]
        raise InputError(
            f"{source} has no row in the spans; if it has no gesture, "
            "give it a row with only its name"
        )

    return find


def _finite(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise InputError(f"expected a number, got {value}")
    return number


def _add_line(record: dict, recording: _Recording) -> None:
    """Other systems' events may leave out ``type`` and ``score``."""
    time = _finite(record["time"])
    recording.seconds = max(recording.seconds, time)
    kind = plain_label(record.get("type", "gesture" if "label" in record else "pose"))
    if kind == "gesture":
        if record.get("label") in (None, ""):
            raise InputError("a gesture has no label")
        label = plain_label(str(record["label"]))
        recording.events.append((time, label, _finite(record.get("score", 1))))
    elif "scores" in record:
        scores = {plain_label(label): _finite(each) for label, each in record["scores"].items()}
        recording.frames.append((time, scores))


def _add_predictions(path: PathLike, find: Callable[[str], _Recording]) -> None:
    for number, line in enumerate(read_lines(path), 1):
        if not line.isspace():
            with blamed_on(f"{path}: line {number}", "an event or a pose"):
                record = json.loads(line)
                _add_line(record, find(record["source"]))


def _frame_ap(recordings: list[_Recording], labels: list[str]) -> float:
    scores, truth = [], []
    for recording in recordings:
        times = np.array([time for time, _ in recording.frames])
        inside = np.zeros((len(times), len(labels)), bool)  # (frames, labels)
        for start, end, label in recording.spans:
            inside[(times >= start) & (times <= end), labels.index(label)] = True
        truth.append(inside)
        scores += [[named.get(label, 0.0) for label in labels] for _, named in recording.frames]
    return calibrated_ap(np.array(scores, float), np.concatenate(truth))


def gesture_report(truth: PathLike, predictions: list[PathLike]) -> str:
    """Score JSON Lines of events, and of poses if cAP is wanted, against a spans CSV."""
    named = _truth(existing(truth))
    for path in predictions:
        _add_predictions(path, _finder(named))
    recordings = list(named.values())

    def tally_at(threshold: float) -> Tally:
        tally = Tally()
        for each in recordings:
            events = [(time, label) for time, label, score in each.events if score > threshold]
            tally.add(events, each.spans, max([each.seconds, *(span[1] for span in each.spans)]))
        return tally

    tally = tally_at(-np.inf)
    labels = sorted({label for pair in tally.confusion for label in pair if label is not None})
    shares = dict(
        P_trig=tally.precision, R_trig=tally.recall, F1=tally.f1, AP_trig=trigger_ap(tally_at)
    )
    if any(recording.frames for recording in recordings):
        shares["cAP"] = _frame_ap(recordings, labels)
    lines = [f"{name}: {100 * share:.2f}" for name, share in shares.items()]
    lines.append(f"median seconds from start to event: {tally.delay:.2f}")
    lines.append(f"false triggers an hour: {tally.false_per_hour:.2f}")
    return "\n".join([*lines, "", confusion_table(tally, {label: label for label in labels})])
