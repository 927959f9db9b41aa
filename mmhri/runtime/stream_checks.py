"""Faults that no single frame shows: a clock that is not in seconds, depth not in metres."""

from __future__ import annotations

import math
import time
from collections import deque
from dataclasses import replace
from statistics import median

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame, Intrinsics, SkeletonFrame
from mmhri.runtime.people import joints
from mmhri.runtime.people.lifting import torso_samples
from mmhri.runtime.poses import Pose

# Seconds from one frame to the next. No camera for gestures gives 2000 frames a second, and after
# a gap of a second the recogniser starts afresh.
SHORTEST_STEP, LONGEST_STEP = 0.0005, 1.0
ODD_STEPS = 10  # in a row, before the clock is blamed; cameras do repeat or skip a few frames
BACKWARD_STEPS = 30
UNIX_MILLISECONDS = 1e11  # as seconds, this is the year 5138

# ``joints.body_size`` in metres: about 0.25 for a toddler, and 0.65 for a very tall adult.
USUAL_SIZE = 0.48
POSSIBLE_SIZES = (0.19, 0.75)  # for the median over several frames
ABSURD_SIZES = (0.13, 1.3)  # one frame beyond these is enough
FEWEST_SIZES, ENOUGH_SIZES = 5, 30  # frames
CLEARLY_SEEN = 0.5  # the score of a shoulder that can be measured from
TORSO_FLATNESS = 0.15  # most readings on a torso lie within this share of their median
SATURATED = 65.535  # the largest uint16, taken as millimetres
POSSIBLE_SCENES = (0.05, 100.0)  # metres; some of any scene is beyond one, and within the other
MOST_OFF_CENTRE = 0.125


class StreamChecks:
    """Watches one stream, and raises ``InputError`` while its results can only be wrong."""

    def __init__(self) -> None:
        self.clock, self.ruler = _Clock(), _Ruler()

    def check_frame(self, frame: object) -> None:
        """Call this before anything else looks at a frame."""
        if not isinstance(frame, (Frame, SkeletonFrame)):
            raise InputError(
                f"expected a Frame, got {type(frame).__name__}; pass Frame(bgr, time=seconds)"
            )
        if isinstance(frame, SkeletonFrame) or not frame.still:
            self.clock.check(frame.time)
        if isinstance(frame, Frame) and frame.depth is not None:
            self.ruler.check_scene(frame.depth)

    def check_pose(self, frame: Frame | SkeletonFrame, pose: Pose | None) -> None:
        """Call this with the interactor's pose in that frame."""
        if not isinstance(frame, Frame) or frame.trusted or pose is None or pose.keypoints is None:
            return
        if frame.depth is not None and frame.intrinsics is not None:
            self.ruler.check_person(pose.keypoints, frame.depth, frame.intrinsics)


class _Clock:
    def __init__(self) -> None:
        self.previous: float | None = None
        self.arrival = 0.0
        self.still = self.racing = self.backward = 0  # such steps in a row

    def check(self, seconds: float) -> None:
        if abs(seconds) > UNIX_MILLISECONDS:
            raise InputError(
                f"a frame's time is {seconds:.4g}, which is in milliseconds, microseconds or "
                "nanoseconds; expected seconds"
            )
        previous, self.previous = self.previous, seconds
        waited, self.arrival = time.monotonic() - self.arrival, time.monotonic()
        if previous is None:
            return
        step = seconds - previous
        # A long step is true if the frame really took that long to come.
        racing = step >= LONGEST_STEP and step > 1.5 * waited
        self.still = self.still + 1 if abs(step) < SHORTEST_STEP else 0
        self.racing = self.racing + 1 if racing else 0
        self.backward = self.backward + 1 if step < 0 else 0
        if self.still >= ODD_STEPS:
            raise InputError(
                f"time stands still at {seconds:g} over {self.still + 1} frames, so no gesture can "
                "be seen; give each frame its time in float64 seconds, as in Frame(bgr, "
                "time.monotonic()), or still=True if it is a photograph"
            )
        if self.racing >= ODD_STEPS:
            raise InputError(
                f"the frames' times are {step:g} apart, so no gesture can be seen; expected "
                "seconds, and not milliseconds, microseconds, nanoseconds or frame numbers"
            )
        if self.backward >= BACKWARD_STEPS:
            raise InputError(f"time runs backwards, to {seconds:g}, so no gesture can be seen")


class _Ruler:
    """Measures the first people in a stream. Once they prove the scale, a poster cannot undo it."""

    def __init__(self) -> None:
        self.sizes: deque[float] = deque(maxlen=ENOUGH_SIZES)
        self.scene_checked = self.proven = False

    def check_scene(self, depth: np.ndarray) -> None:
        if self.scene_checked:
            return
        readings = _measured(depth[::8, ::8])
        if len(readings) < depth.size / 64 / 20:  # under a twentieth of the picture
            return
        near, middle, far = np.percentile(readings, [5, 50, 95])
        if far < POSSIBLE_SCENES[0] or near > POSSIBLE_SCENES[1]:
            guess = "; it looks like millimetres" if middle > 1 else ""
            raise InputError(
                f"the depth's scale is wrong: expected metres, got a median of {middle:.4g}{guess}"
            )
        self.scene_checked = True

    def check_person(self, keypoints: np.ndarray, depth: np.ndarray, lens: Intrinsics) -> None:
        if self.proven or keypoints[joints.SHOULDERS, 2].min() < CLEARLY_SEEN:
            return
        xy = keypoints[:, :2]
        distance = _torso_distance(xy, depth)
        if distance is None:
            return
        # Through the pinhole alone: the distortion of intrinsics for another size means nothing.
        pinhole = replace(lens, distortion=(), fisheye=False)
        metres = pinhole.back_project(xy, np.full(len(xy), distance))[:, :2]
        self.sizes.append(joints.body_size(1000 * metres) / 1000)  # it is at least 1, as in pixels
        size = median(self.sizes)
        cause = self._cause(size, lens, depth.shape)
        if cause is None:
            self.proven = len(self.sizes) == ENOUGH_SIZES
            return
        left, right = metres[joints.SHOULDERS]
        raise InputError(
            f"by its depth and intrinsics, a person is {distance:.1f} m away with shoulders "
            f"{math.dist(left, right):.2f} m apart, {size / USUAL_SIZE:.2g} times the usual size; "
            f"{cause}"
        )

    def _cause(self, size: float, lens: Intrinsics, shape: tuple[int, ...]) -> str | None:
        height, width = shape
        absurd = max(self.sizes) < ABSURD_SIZES[0] or min(self.sizes) > ABSURD_SIZES[1]
        if len(self.sizes) < FEWEST_SIZES and not absurd:
            return None
        # A crop moves the principal point too, but leaves people their size.
        rescaled = size * math.hypot(lens.cx, lens.cy) / math.hypot(width / 2, height / 2)
        explains = abs(math.log(size / USUAL_SIZE)) - abs(math.log(rescaled / USUAL_SIZE + 1e-9))
        if lens.off_centre(width, height) > MOST_OFF_CENTRE and explains > math.log(1.3):
            return f"the intrinsics are for another picture size than {width}x{height}"
        if not POSSIBLE_SIZES[0] < size < POSSIBLE_SIZES[1]:
            return "the depth's scale (depth_scale) or the focal length is wrong"
        return None


def _measured(readings: np.ndarray) -> np.ndarray:
    saturated = np.isclose(readings, SATURATED) | (readings == 0xFFFF)
    return readings[(readings > 0) & np.isfinite(readings) & ~saturated]


def _torso_distance(xy: np.ndarray, depth: np.ndarray) -> float | None:
    """Give None unless most of the torso is one surface, and so not a wall seen through holes."""
    samples = torso_samples(xy, depth)
    readings = _measured(samples)
    if not len(readings):
        return None
    distance = float(np.median(readings))
    agreeing = np.count_nonzero(abs(readings - distance) < TORSO_FLATNESS * distance)
    return distance if agreeing > len(samples) / 2 else None
