"""Play IRI's commands, Weizmann's waves and everyday footage through the default pipeline."""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mmhri.datasets.tracks import command_span, with_somebody
from mmhri.runtime import Pipeline, open_source
from mmhri.runtime.events import GestureEvent
from mmhri.runtime.gestures.hand_features import NO_HANDS
from mmhri.runtime.people.conversions import skeleton_of
from mmhri.runtime.sources.skeleton_file import Track

# What a clip in each folder must fire, once, and nothing else.
COMMANDS = dict(
    attention="raise",
    greeting="wave",
    stop="stop",
    come="come",
    yes="thumbs_up",
    left="point +x",
    right="point -x",
    static=None,
    shrug=None,
)


@dataclass
class Clip:
    """``start`` is when the tracked wrist left its rest, which the recogniser has no part in."""

    path: Path
    events: list[GestureEvent]
    start: float
    seconds: float

    @property
    def folder(self) -> str:
        return self.path.parent.name

    @property
    def fired(self) -> list[str]:
        return list(map(_outcome, self.events))


def _outcome(event: GestureEvent) -> str:
    if event.label == "point" and event.direction is not None:
        return "point +x" if event.direction[0] > 0 else "point -x"
    return "raise" if event.label.startswith("raise_") else event.label


def play(pipeline: Pipeline, paths: Sequence[Path]) -> list[Clip]:
    clips = []
    for path in tqdm(paths, unit=" clips", leave=False, disable=None):
        pipeline.reset(live=False)
        results = [pipeline.update(frame) for frame in open_source(path)]
        times = np.array([result.time for result in results])
        skeletons = np.array([skeleton_of(result.pose) for result in results])
        track = with_somebody(Track(times, skeletons, np.array([NO_HANDS] * len(times))))
        events = [event for result in results for event in result.events]
        seconds = times[-1] * len(times) / max(len(times) - 1, 1)
        clips.append(Clip(path, events, command_span("", track, 0).start, seconds))
    return clips


def report_commands(clips: Sequence[Clip]) -> None:
    scored = [clip for clip in clips if clip.folder in COMMANDS]
    delays: dict[str, list[float]] = defaultdict(list)
    right = 0
    for clip in scored:
        expected = COMMANDS[clip.folder]
        if clip.fired != ([expected] if expected else []):
            print(f"  {clip.path.stem}: expected {expected}, got {clip.fired}")
            continue
        right += 1
        for event in clip.events:
            delays[event.label.partition("_")[0]].append(event.time - clip.start)
    print(f"Commands: {right} of {len(scored)} clips, {100 * right / len(scored):.1f}%")
    delays["all"] = [delay for each in delays.values() for delay in each]
    medians = ", ".join(f"{name} {np.median(each):.2f}" for name, each in delays.items())
    print(f"Median seconds from the motion's start: {medians}")


def report_others(clips: Sequence[Clip]) -> None:
    for folder in sorted({clip.folder for clip in clips} - {*COMMANDS, "wave", "none"}):
        own = [clip for clip in clips if clip.folder == folder]
        fired = Counter(label for clip in own for label in clip.fired)
        silent = sum(not clip.events for clip in own)
        print(f"{folder}: {silent} of {len(own)} clips are silent; {dict(fired)}")


def report_everyday(clips: Sequence[Clip]) -> None:
    waves = [clip.fired for clip in clips if clip.folder == "wave"]
    if waves:
        print(f"Waves: {waves.count(['wave'])} of {len(waves)} give just one wave: {waves}")
    quiet = [clip for clip in clips if clip.folder == "none"]
    for clip in quiet:
        for event in clip.events:
            print(f"  {clip.path.stem} at {event.time:.1f} s: {event.label}")
    count, seconds = sum(len(clip.events) for clip in quiet), sum(clip.seconds for clip in quiet)
    print(f"False events: {count} in {seconds / 60:.1f} min, {3600 * count / seconds:.1f} an hour")


def report(clips: Sequence[Clip]) -> None:
    report_commands(clips)
    report_others(clips)
    report_everyday(clips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with iri_gesture/ and everyday/")
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--gestures", default="default", metavar="MODEL")
    parser.add_argument("--pose-model", default="default", metavar="MODEL")
    args = parser.parse_args()
    folders = [args.data / name / args.split for name in ("iri_gesture", "everyday")]
    paths = [path for folder in folders for path in sorted(folder.glob("*/*.mp4"))]
    report(play(Pipeline(args.gestures, args.pose_model, threads=1), paths))


if __name__ == "__main__":
    main()
