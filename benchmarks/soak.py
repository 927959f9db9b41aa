"""Watch memory and latency over a long run of rendered RGB-D frames.

A machine's speed wanders over an hour. So each tenth of the run ends with the pipeline taking
turns with a twin that has rested until then, and drift shows in the ratio of their times.
"""

from __future__ import annotations

import argparse
import resource
import time
from dataclasses import replace
from itertools import cycle, islice
from typing import Iterator

import numpy as np

from mmhri.runtime import Frame, Pipeline
from mmhri.synthetic.demo_scene import DemoScene

PARTS, COMPARED = 10, 1500


def endless_frames() -> Iterator[Frame]:
    """The person is gone for one second in ten."""
    scene = list(islice(DemoScene().frames(), 30))
    nobody = np.zeros_like(scene[0].color)
    for index, frame in enumerate(cycle(scene + scene[::-1])):
        yield replace(frame, time=index / 30, color=nobody if index % 300 > 265 else frame.color)


def milliseconds(pipeline: Pipeline, frame: Frame) -> float:
    start = time.perf_counter()
    pipeline.update(frame)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000)
    part = parser.parse_args().frames // PARTS
    frames, pipelines = endless_frames(), (Pipeline(), Pipeline())
    worked, rested = pipelines
    for _ in range(PARTS):
        for frame in islice(frames, max(part - COMPARED, 0)):
            worked.update(frame)
        rested.reset()
        times = np.zeros((min(part, COMPARED), 2))
        for index, (row, frame) in enumerate(zip(times, frames)):
            for turn in (index % 2, 1 - index % 2):  # whoever goes second finds the frame cached
                row[turn] = milliseconds(pipelines[turn], frame)
        ours, twin = np.median(times, 0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"{worked.frames} frames: {ours:.2f} ms, {ours / twin:.3f} of the twin's; {peak} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
