"""What the ROS outputs share."""

from __future__ import annotations

import array
import math
import secrets
from dataclasses import dataclass
from typing import Any, Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from mmhri.runtime.results import Result

EVENT_QUEUE = 100  # events are never dropped for a slow reader
STATE_QUEUE = 5  # what describes one frame soon grows old
NANOSECONDS = 10**9
# ROS4HRI's ids must differ between cameras and restarts, and a topic's name begins with a letter.
BODY_PREFIX = f"b{secrets.token_hex(2)}_"


@dataclass(frozen=True)
class Stamped:
    """A result in the pixels and axes of the image that it came from.

    Attributes:
        color: That image. None when the camera is lost.
    """

    header: Header
    result: Result
    color: np.ndarray | None = None


def body_id(person: int) -> str:
    return f"{BODY_PREFIX}{person}"


def is_heard(publisher: Any) -> bool:
    """Messages that nobody would get are not made."""
    return publisher.get_subscription_count() > 0


def shifted(stamp: Time, seconds: float) -> Time:
    total = max(stamp.sec * NANOSECONDS + stamp.nanosec + round(seconds * NANOSECONDS), 0)
    return Time(sec=total // NANOSECONDS, nanosec=total % NANOSECONDS)


def xyz(values: Sequence[float] | np.ndarray | None, kind: type = Point) -> Any:
    """Give a Point or a Vector3, with NaN for None."""
    x, y, z = (math.nan,) * 3 if values is None else map(float, values)
    return kind(x=x, y=y, z=z)


def image_message(header: Header, color: np.ndarray) -> Image:
    height, width = color.shape[:2]
    # rclpy checks any other kind of sequence byte by byte.
    data = array.array("B", color.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )
