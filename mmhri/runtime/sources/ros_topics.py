"""A camera on ROS 2 topics. Importing this needs rclpy."""

from __future__ import annotations

import math
from collections import deque
from functools import lru_cache
from time import monotonic
from typing import Any, Callable, NamedTuple

import cv2
import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on
from mmhri.runtime.frames import Frame, Intrinsics
from mmhri.runtime.sources.pairing import FARTHEST_PAIR
from mmhri.runtime.sources.ros_messages import camera_of, color_of, depth_of, is_rectified

# The sensor profile, with a queue of one: what comes while we are busy replaces what waits.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
STAMP_BYTES, NO_STAMP = slice(4, 12), bytes(8)  # a serialized header follows CDR's four bytes
KEPT_DEPTHS = 8  # for images that come later than their depth
# Seconds.
SILENCE = 1.0  # after which a topic has stopped
SAME_MOMENT = 0.02  # depth that is stamped this near an image was taken with it
DEPTH_WAIT = 0.02  # an image waits this long for its depth, and then takes the nearest


def seconds_of(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


class ImageTopic:
    """Follows a topic on one of ``image_transport``'s transports: the first that delivers.

    Subscribing to them all for good would make the camera compress pictures that nobody reads.

    Args:
        suffixes: What the transports add to the topic's name, best first.
    """

    def __init__(
        self, node: Node, name: str, suffixes: list[str], callback: Callable[[Any], None]
    ) -> None:
        self.node, self.callback = node, callback
        self.name = node.resolve_topic_name(name)
        self.candidates = [self.name + suffix for suffix in suffixes]
        self.subscriptions: dict[str, Any] = {}
        self.heard_at = -math.inf

    @property
    def is_flowing(self) -> bool:
        return monotonic() - self.heard_at < SILENCE

    def look_for_publishers(self) -> None:
        """Call this regularly. A publisher tells the message type, so any topic can be remapped."""
        if self.is_flowing:
            return
        for topic in self.candidates:
            if topic in self.subscriptions:
                continue
            offered = (each.topic_type for each in self.node.get_publishers_info_by_topic(topic))
            kind = next((IMAGE_TYPES[name] for name in offered if name in IMAGE_TYPES), None)
            if kind is not None:
                self._subscribe(topic, kind)

    def _subscribe(self, topic: str, kind: type) -> None:
        worse = self.candidates[self.candidates.index(topic) + 1 :]

        def receive(message: Any) -> None:
            for other in self.subscriptions.keys() & worse:
                self.node.destroy_subscription(self.subscriptions.pop(other))
            self.heard_at = monotonic()
            self.callback(message)

        overridable = QoSOverridingOptions.with_default_policies()
        self.subscriptions[topic] = self.node.create_subscription(
            kind, topic, receive, NEWEST, qos_overriding_options=overridable
        )


class StampClock:
    """Seconds from the first image. It follows the stamps, and arrivals where stamps are no use.

    That is when they are zero, repeat, or run backwards as when a bag starts again.
    """

    def __init__(self) -> None:
        self.time = 0.0
        self.last: tuple[float, float] | None = None

    def update(self, stamp: float, arrival: float) -> float:
        if self.last is not None:
            last_stamp, last_arrival = self.last
            self.time += stamp - last_stamp if 0 < last_stamp < stamp else arrival - last_arrival
        self.last = stamp, arrival
        return self.time


class _Arrival(NamedTuple):
    message: Any
    stamp: float
    at: float

    @classmethod
    def of(cls, message: Any) -> _Arrival:
        return cls(message, seconds_of(message.header.stamp), monotonic())


class TopicCamera:
    """Makes frames of ``image`` and, if they are published, ``depth`` and ``camera_info``.

    Args:
        on_frame: Gets each frame, and its image's header.
        on_fault: Gets what was wrong with an image that gave no frame.
        compressed: Prefer the compressed transports.

    Attributes:
        depth_fault: Why the last frame had no depth although some is published, or None.
    """

    def __init__(
        self,
        node: Node,
        on_frame: Callable[[Frame, Any], None],
        on_fault: Callable[[InputError], None],
        compressed: bool = False,
    ) -> None:
        self.on_frame, self.on_fault = on_frame, on_fault
        order = -1 if compressed else 1
        self.color = ImageTopic(node, "image", ["", "/compressed"][::order], self._on_image)
        self.depth = ImageTopic(node, "depth", ["", "/compressedDepth"][::order], self._on_depth)
        node.create_subscription(CameraInfo, "camera_info", self._on_info, NEWEST, raw=True)
        self.info_topic = node.resolve_topic_name("camera_info")
        self.info: bytes | None = None
        self.depths: deque[_Arrival] = deque(maxlen=KEPT_DEPTHS)
        self.depth_fault: str | None = None
        self.waiting: _Arrival | None = None
        self.depth_timer = node.create_timer(DEPTH_WAIT, self._deliver)
        self.depth_timer.cancel()
        self.clock = StampClock()

    def look_for_publishers(self) -> None:
        self.color.look_for_publishers()
        self.depth.look_for_publishers()

    def _on_info(self, serialized: bytes) -> None:
        """It comes with every image and seldom changes, so it is decoded only when it does."""
        self.info = serialized[: STAMP_BYTES.start] + NO_STAMP + serialized[STAMP_BYTES.stop :]

    def _on_image(self, image: Any) -> None:
        was_waiting, self.waiting = self.waiting is not None, _Arrival.of(image)
        if self._has_its_depth(self.waiting) or not self.depth.is_flowing:
            self._deliver()
        elif not was_waiting:
            self.depth_timer.reset()

    def _on_depth(self, depth: Any) -> None:
        self.depths.append(_Arrival.of(depth))
        if self.waiting is not None and self._has_its_depth(self.waiting):
            self._deliver()

    def _has_its_depth(self, image: _Arrival) -> bool:
        return bool(self.depths) and _lead(self.depths[-1], image) > -SAME_MOMENT

    def _deliver(self) -> None:
        self.depth_timer.cancel()
        image, self.waiting = self.waiting, None
        if image is None:
            return
        try:
            with blamed_on(self.color.name, "an image"):
                color = color_of(image.message)
                time = self.clock.update(image.stamp, image.at)
                frame = Frame(color, time, *self._depth_or_fault(image, color.shape[1::-1]))
        except InputError as error:
            self.on_fault(error)
        else:
            self.on_frame(frame, image.message.header)

    def _depth_or_fault(self, image: _Arrival, size: tuple[int, ...]) -> tuple[Any, Any]:
        """Depth that cannot be used leaves the frame in 2D: gestures matter more than metres."""
        self.depth_fault = None
        try:
            if self.depths:
                with blamed_on(self.depth.name, "a depth image"):
                    return self._depth_for(image, size)
        except InputError as error:
            self.depth_fault = str(error)
        return None, None

    def _depth_for(self, image: _Arrival, size: tuple[int, ...]) -> tuple[np.ndarray, Intrinsics]:
        depth = min(self.depths, key=lambda each: abs(_lead(each, image)))
        if abs(_lead(depth, image)) > FARTHEST_PAIR:
            raise InputError(f"has nothing within {FARTHEST_PAIR} s of the image")
        depth_frame, frame = (each.message.header.frame_id.strip("/") for each in (depth, image))
        if depth_frame and frame and depth_frame != frame:
            raise InputError(f"is in the frame {depth_frame}, not {frame}; align it to the image")
        if self.info is None:
            raise InputError(f"needs the image's camera info on {self.info_topic}")
        lens, described = _camera_of(self.info, self.color.name)
        if described != size:
            raise InputError(
                f"{self.info_topic} describes {described} pixels, the image has {size}"
            )
        metres = depth_of(depth.message)
        height, width = metres.shape
        if (width, height) == size:
            return metres, lens
        if not math.isclose(width / height, size[0] / size[1], rel_tol=0.01):
            raise InputError(f"has {(width, height)} pixels, the image {size}; align it")
        return cv2.resize(metres, size, interpolation=cv2.INTER_NEAREST_EXACT), lens


@lru_cache(maxsize=1)
def _camera_of(info: bytes, image_topic: str) -> tuple[Intrinsics, tuple[int, int]]:
    return camera_of(deserialize_message(info, CameraInfo), is_rectified(image_topic))


def _lead(depth: _Arrival, image: _Arrival) -> float:
    """Give the seconds by which a depth image is newer than a colour image."""
    return depth.stamp - image.stamp if depth.stamp and image.stamp else depth.at - image.at
