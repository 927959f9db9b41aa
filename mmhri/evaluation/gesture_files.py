"""Scoring any system's gesture events, from files."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmhri.annotations.spans import plain_label, read_spans
from mmhri.evaluation.sources import SourceNames
from mmhri.evaluation.triggers import Tally, calibrated_ap, confusion_table, trigger_ap
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, existing, read_text


@dataclass
class _Recording:
    spans: list[tuple[float, float, str]]
    events: list[tuple[float, str, float]] = field(default_factory=list)  # time, label, score
    frames: list[tuple[float, dict[str, float]]] = field(default_factory=list)  # time, scores
    seconds: float = 0.0


def _truth(path: Path) -> dict[str, _Recording]:
    tables = (
        sorted(p for p in path.iterdir() if p.suffix.lower() == ".csv") if path.is_dir() else [path]
    )
    recordings: dict[str, _Recording] = defaultdict(lambda: _Recording([]))
    for table in tables:
        for name, spans in read_spans(table).items():
            recordings[name].spans += spans
    if not any(recording.spans for recording in recordings.values()):
        raise InputError(f"{path}: holds no spans")
    return dict(recordings)


def _add_predictions(path: PathLike, recordings: dict[str, _Recording]) -> None:
    names = SourceNames(recordings)
    sources: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        with blamed_on(f"{path}: line {number}", "an event or a pose"):
            record = json.loads(line)
            source, time = record["source"], float(record["time"])
            if source not in sources:
                index = names.find(source)
                if index is None:
                    raise InputError(
                        f"{source} has no row in the spans; if it has no gesture, "
                        "give it a row with only its name"
                    )
                sources[source] = names.names[index]
            recording = recordings[sources[source]]
            recording.seconds = max(recording.seconds, time)
            if record.get("type", "gesture" if "label" in record else None) == "gesture":
                recording.events.append(
                    (time, plain_label(str(record["label"])), float(record.get("score", 1)))
                )
            elif "scores" in record:
                recording.frames.append(
                    (time, {plain_label(k): v for k, v in record["scores"].items()})
                )


def _frame_ap(recordings: list[_Recording], labels: list[str]) -> float:
    scores, truth = [], []
    for recording in recordings:
        times = np.array([time for time, _ in recording.frames])
        truth.append(np.zeros((len(times), len(labels)), bool))
        for start, end, label in recording.spans:
            truth[-1][(times >= start) & (times <= end), labels.index(label)] = True
        scores += [[named.get(label, 0.0) for label in labels] for _, named in recording.frames]
    return calibrated_ap(np.array(scores, float), np.concatenate(truth))


def gesture_report(truth: PathLike, predictions: list[PathLike]) -> str:
    """Score JSON Lines of events, and of poses if cAP is wanted, against a spans CSV."""
    named = _truth(existing(truth))
    for path in predictions:
        _add_predictions(path, named)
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
