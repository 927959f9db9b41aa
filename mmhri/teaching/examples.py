"""Finding a user's examples, checking them, and setting some aside."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from mmhri.annotations.spans import plain_label, read_spans
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import IMAGE_SUFFIXES, existing
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.sources import is_recording
from mmhri.runtime.sources.skeleton_file import Track

NOT_RECORDINGS = {
    ".csv", ".txt", ".md", ".json", ".jsonl", ".db", ".ini", ".mmhri", ".xlsx", ".pdf",
}  # fmt: skip
HOLD_OUT_EVERY = 5
OVERRUN = 0.5  # seconds by which a span may pass the last frame


@dataclass(frozen=True)
class Example:
    """A recording, or the ``part`` of it, that shows one gesture, or none if ``label`` is None.

    Attributes:
        span: When the gesture happens, if somebody has said.
    """

    recording: Path
    label: str | None
    span: tuple[float, float] | None = None
    part: tuple[float, float] = (0.0, np.inf)
    held_out: bool = False


@dataclass
class Examples:
    """``faults`` stop the teaching; ``left_out`` names what is not used, and why."""

    examples: list[Example] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))


def _recordings_in(folder: Path) -> Iterator[Path]:
    for path in _visible(folder):
        if path.is_dir() and not is_recording(path):
            yield from _recordings_in(path)
        elif path.is_dir() or path.suffix.lower() not in NOT_RECORDINGS | IMAGE_SUFFIXES:
            yield path


def _recording_named(table: Path, name: str) -> Path:
    """A name is a path from the table's folder, or the end of one, with or without its suffix."""
    direct = table.parent / name.replace("\\", "/")
    if direct.exists():
        return direct
    paths = _recordings_in(table.parent)
    found = [p for p in paths if plain_label(direct.name) in map(plain_label, (p.name, p.stem))]
    if len(found) != 1:
        raise InputError(f"{table}: {len(found) or 'no'} recordings beside it are named {name}")
    return found[0]


def _timed(table: Path, negatives: Collection[str]) -> Iterator[Example]:
    """Cut each recording halfway between its spans."""
    for name, listed in read_spans(table).items():
        recording = _recording_named(table, name)
        spans = sorted({span for span in listed if span[2] not in negatives})
        halfway = [(earlier[1] + later[0]) / 2 for earlier, later in pairwise(spans)]
        parts = pairwise([0.0, *halfway, np.inf])
        for (start, end, label), part in zip(spans, parts, strict=False):
            yield Example(recording, label, (start, end), part)
        if not spans:
            yield Example(recording, None)


def _span_tables(data: Path, entries: list[Path]) -> list[Path]:
    """Find the CSV files: the path itself, those in it, and those inside its recordings."""
    recordings = [path for path in entries if path.is_dir() and is_recording(path)]
    inner = [path for recording in recordings for path in _visible(recording)]
    return [path for path in (data, *entries, *inner) if path.suffix.lower() == ".csv"]


def find_examples(data: Path, negative: Collection[str]) -> Examples:
    """Take a spans CSV, or a folder of such files, of recordings with one, and of label folders."""
    negatives, found = {"none", *map(plain_label, negative)}, Examples()
    entries = _visible(data) if existing(data).is_dir() else []
    folders = [path for path in entries if path.is_dir()]
    tables = _span_tables(data, entries)
    folder_names = {plain_label(folder.name) for folder in folders}
    for name in negative:
        if plain_label(name) not in folder_names and not tables:
            raise InputError(f"{data}: has no folder {name} for --negative")
    examples = [example for table in tables for example in _timed(table, negatives)]
    timed = {example.recording.resolve() for example in examples}
    spellings: dict[str, str] = {}  # a label is spelt as the first folder that has it
    for folder in folders:
        recordings = [folder] if is_recording(folder) else list(_recordings_in(folder))
        unlisted = [path for path in recordings if path.resolve() not in timed]
        is_label_folder = unlisted == recordings != [folder]
        if not is_label_folder:
            found.left_out += [f"{path}: no spans file lists it" for path in unlisted]
            continue
        name, label = unicodedata.normalize("NFC", folder.name), None
        if plain_label(name) not in negatives:
            label = spellings.setdefault(plain_label(name), name)
        examples += [Example(path, label) for path in recordings]
    found.examples = [replace(e, label=spellings.get(e.label or "", e.label)) for e in examples]
    found.labels = {*spellings.values(), *(e.label for e in found.examples if e.label)}
    if not found.labels:
        raise InputError(f"{data}: holds neither a folder of clips for a gesture nor a spans CSV")
    return found


def check_examples(found: Examples, tracks: Mapping[Path, Track | InputError]) -> dict[Path, Track]:
    """Keep the examples with somebody in them, note the faults of the rest, and give the tracks."""
    by_recording, usable = defaultdict(list), []
    for example in found.examples:
        by_recording[example.recording].append(example)
    for recording, examples in by_recording.items():
        track = tracks[recording]
        if isinstance(track, InputError):
            found.faults.append(str(track))
            continue
        times = track.times
        seen = times[has_torso(cleaned(track.skeletons))]
        for example in examples:
            start, end = example.span or (0, times.max())
            where = f"{recording}" + (f" from {start:g} to {end:g} s" if example.span else "")
            if end > times.max() + OVERRUN:
                found.faults.append(f"{where}: the span runs past the end, at {times.max():.1f} s")
            elif ((seen >= start) & (seen <= end)).sum() < 2:
                found.left_out.append(f"{where}: nobody is in it")
            else:
                usable.append(example)
    missing = found.labels - {example.label for example in usable}
    found.faults += [f"{label}: this label has no usable clip" for label in sorted(missing)]
    found.examples = usable
    return {path: track for path, track in tracks.items() if isinstance(track, Track)}


def _person(example: Example) -> str:
    return example.recording.stem.partition("_")[0]


def with_some_held_out(examples: list[Example]) -> list[Example]:
    """Hold out whole people if names like ``anna_3.mp4`` tell them apart, else a fifth."""
    labels_of = defaultdict(set)
    for example in examples:
        labels_of[_person(example)].add(example.label)
    every_label = {example.label for example in examples} - {None}
    complete = sorted(
        person
        for person, labels in labels_of.items()
        if labels >= every_label and not person.isdecimal()
    )
    if len(complete) >= 3 and len(every_label) > 1:
        held = complete[-max(len(complete) // HOLD_OUT_EVERY, 1) :]
        return [replace(example, held_out=_person(example) in held) for example in examples]
    counts: Counter = Counter()
    marked = []
    for example in examples:
        counts[example.label] += 1
        # The second of each five, so that a label with two examples has one to check on.
        marked.append(replace(example, held_out=counts[example.label] % HOLD_OUT_EVERY == 2))
    return marked
