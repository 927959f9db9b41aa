"""Measure the shipped gesture models through the runtime, one frame at a time."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mmengine import init_default_scope
from scipy.interpolate import interp1d

from mmhri.apis import load_config
from mmhri.evaluation.triggers import Tally
from mmhri.registry import DATASETS
from mmhri.runtime import Intrinsics
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.gestures.recognizer import GestureRecognizer
from mmhri.runtime.people.joints import HIPS, NECK
from mmhri.synthetic.motion import rotation, wander

CONFIGS = dict(msrc12="aganet_causal_1xb32-30e_msrc12", default="aganet_causal_1xb48_default")
Change = Callable[[np.ndarray, np.ndarray, np.random.Generator], tuple]


def at_rate(fps: float) -> Change:
    def change(times: np.ndarray, skeletons: np.ndarray, rng: np.random.Generator) -> tuple:
        wanted = np.arange(0, times[-1], 1 / fps)
        return wanted, interp1d(times, skeletons, axis=0)(wanted)

    return change


def dropped(times: np.ndarray, skeletons: np.ndarray, rng: np.random.Generator) -> tuple:
    kept = rng.random(len(times)) >= 0.2
    return times[kept], skeletons[kept]


def no_depth(times: np.ndarray, skeletons: np.ndarray, rng: np.random.Generator) -> tuple:
    skeletons[..., :2] = Intrinsics(615, 615, 320, 240).project(skeletons[..., :3])
    return times, skeletons * (1, 1, 0, 1)


def moving_camera(times: np.ndarray, skeletons: np.ndarray, rng: np.random.Generator) -> tuple:
    """Pan by about 6 degrees and drive about 0.3 m, to and fro."""
    yaw, x, z = (wander(rng, len(times), 3, 3.0) * (0.1, 0.3, 0.3)).T
    turns = np.array([rotation(angle) for angle in yaw])
    skeletons[..., :3] = skeletons[..., :3] @ turns + np.stack([x, 0 * x, z], 1)[:, None]
    return times, skeletons


def missing_joints(times: np.ndarray, skeletons: np.ndarray, rng: np.random.Generator) -> tuple:
    """Lose the hips for good, and every joint of the arms in a tenth of the frames."""
    skeletons[:, 4:8][rng.random((len(times), 4)) < 0.1] = np.nan
    skeletons[:, HIPS] = np.nan
    return times, skeletons


def child_aside(times: np.ndarray, skeletons: np.ndarray, rng: np.random.Generator) -> tuple:
    skeletons[..., :3] = 0.65 * (skeletons[..., :3] - skeletons[0, NECK, :3]) + (1.2, 0.4, 4.0)
    return times, skeletons


CHANGES: dict[str, Change] = {
    "as recorded": lambda times, skeletons, _: (times, skeletons),
    **{f"{fps} frames/s": at_rate(fps) for fps in (10, 15, 60)},
    "a fifth dropped": dropped,
    "smaller and aside": child_aside,
    "moving camera": moving_camera,
    "missing joints": missing_joints,
    "no depth": no_depth,
}


def play(
    recognizer: GestureRecognizer, streams: list[dict], change: Change
) -> tuple[Tally, list, float]:
    """Give the tally, each stream's events, and the mean CPU milliseconds a frame."""
    tally, rng, everything, costs = Tally(), np.random.default_rng(0), [], []
    for stream in streams:
        skeletons, events = stream["skeletons"].copy(), []
        recognizer.reset()
        times, skeletons_played = change(np.arange(len(skeletons)) / RATE, skeletons, rng)
        for seconds, skeleton in zip(times, skeletons_played, strict=True):
            start = time.thread_time()
            events += [(seconds, each.label) for each in recognizer.update(seconds, skeleton)]
            costs.append(time.thread_time() - start)
        labels = [stream["classes"][label] for label in stream["labels"]]
        starts, ends = stream["spans"][:, :2].T / RATE
        tally.add(events, list(zip(starts, ends, labels, strict=True)), len(skeletons) / RATE)
        everything.append(events)
    return tally, everything, 1000 * float(np.mean(costs))


def action_point_f(data: Path, streams: list[dict], events: list) -> float:
    """Give the mean F-score over classes of events within 333 ms of MSRC-12's action points."""
    tallies: dict[int, Tally] = {}
    for stream, fired in zip(streams, events, strict=True):
        path = data / "msrc12/data" / f"{stream['name']}.csv"
        if (
            not stream["name"].split("_")[2].endswith("A")
            or not path.with_suffix(".tagstream").exists()
        ):
            continue
        rows = np.loadtxt(path)
        microseconds = rows[rows[:, 1:].any(1).argmax() :, 0]
        ticks = np.loadtxt(
            path.with_suffix(".tagstream"), delimiter=";", skiprows=1, usecols=0, ndmin=1
        )
        points = np.searchsorted(microseconds, (ticks * 1000 + 49875 / 2) / 49875) / RATE
        label = stream["labels"][0]
        for other, name in enumerate(stream["classes"]):
            spans = [(point - 1 / 3, point + 1 / 3, name) for point in points if other == label]
            own = [event for event in fired if event[1] == name]
            tallies.setdefault(other, Tally(grace=0)).add(own, spans, 0)
    return float(np.mean([tally.f1 for tally in tallies.values() if tally.spans]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", choices=CONFIGS)
    parser.add_argument("--bundle", help="in place of the shipped model")
    args = parser.parse_args()
    init_default_scope("mmhri")
    cfg = load_config(f"mmhri::aganet/{CONFIGS[args.model]}.py")
    dataset = cfg.test_dataloader.dataset
    streams = DATASETS.build(
        dict(dataset, data_root=args.data / Path(dataset.data_root).name)
    ).streams
    recognizer = GestureRecognizer.from_bundle(Bundle.load(args.bundle or args.model, "gestures"))
    for name, change in CHANGES.items():
        tally, events, cost = play(recognizer, streams, change)
        print(
            f"{name}: F1 {tally.f1:.3f}, P {tally.precision:.3f}, R {tally.recall:.3f}, delay "
            f"{tally.delay:.2f} s, {tally.false_per_hour:.0f} false an hour, {cost:.2f} ms a frame"
        )
        if args.model == "msrc12" and name == "as recorded":
            print(
                f"action-point F-score at 333 ms: {action_point_f(args.data, streams, events):.3f}"
            )


if __name__ == "__main__":
    main()
