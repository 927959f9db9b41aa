"""Time the alignment of RealSense depth, and how long it holds up another thread.

One thread aligns 30 frames a second. The main thread stands in for the pipeline: it sleeps for a
moment at a time, and notes how late it wakes, which is how long it waited for the GIL.
"""

from __future__ import annotations

import argparse
import threading
import time
from collections.abc import Callable

import numpy as np
import pyrealsense2 as rs

from mmhri.runtime.files import to_metres
from mmhri.runtime.sources.realsense import aligner_of

FRAMES, PERIOD, NAP = 150, 1 / 30, 0.0002


def measure(align: Callable[[], object]) -> str:
    durations = []

    def camera() -> None:
        for _ in range(FRAMES):
            start = time.perf_counter()
            align()
            durations.append(time.perf_counter() - start)
            time.sleep(max(PERIOD - durations[-1], 0))

    reader, longest = threading.Thread(target=camera), np.zeros(FRAMES + 1)
    reader.start()
    while reader.is_alive():
        frame, start = len(durations), time.perf_counter()
        time.sleep(NAP)
        longest[frame] = max(longest[frame], time.perf_counter() - start - NAP)
    return (
        f"{1000 * np.median(durations):.1f} ms a frame; "
        f"longest stall in the median frame: {1000 * np.median(longest):.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", help="a RealSense recording with colour and depth")
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_device_from_file(parser.parse_args().bag, repeat_playback=False)
    profile = pipeline.start(config)
    profile.get_device().as_playback().set_real_time(False)
    frames = pipeline.wait_for_frames()
    frames.keep()
    scale = profile.get_device().first_depth_sensor().get_depth_scale()
    raw = np.array(frames.get_depth_frame().get_data())
    theirs, ours = rs.align(rs.stream.color), aligner_of(rs, profile)
    print("SDK:  ", measure(lambda: theirs.process(frames)))
    print("mmhri:", measure(lambda: ours(to_metres(raw, scale))))
    truth = np.array(theirs.process(frames).get_depth_frame().get_data()) * scale
    found = ours(to_metres(raw, scale))
    both = (found > 0) & (truth > 0)
    median, high = 100 * np.percentile(np.abs(found[both] / truth[both] - 1), [50, 95])
    print(f"Filled: {both.sum() / (truth > 0).sum():.1%}")
    print(f"Difference: median {median:.2f}%, 95th percentile {high:.2f}%")
    pipeline.stop()


if __name__ == "__main__":
    main()
