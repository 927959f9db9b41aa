"""The time from publishing an image to getting its event from ``mmhri ros``, at 30 frames a second.

Run it with ROS 2 and mmhri_msgs: tests/ros/run.sh python benchmarks/ros_latency.py CLIP
"""

from __future__ import annotations

import argparse
import array
import os
import signal
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from mmhri_msgs.msg import Event, People
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

from mmhri.runtime import Frame, open_source
from mmhri.runtime.outputs.ros.common import image_message

RATE, SIZE = 30, (640, 480)
PROFILE = Path(__file__).resolve().parents[1] / "deploy/ros/fastdds.xml"


class Player:
    """Publishes images stamped with the moment of publishing, and times what comes back."""

    def __init__(self, source: str) -> None:
        self.node = node = rclpy.create_node("player")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(node)
        self.delays: dict[str, list[float]] = {"event": [], "people": []}
        self.pipeline: list[float] = []
        node.create_subscription(Event, "/mmhri/events", lambda m: self.arrived("event", m), 99)
        node.create_subscription(People, "/mmhri/people", lambda m: self.arrived("people", m), 99)
        node.create_subscription(DiagnosticArray, "/diagnostics", self.diagnosed, 99)
        frames = list(open_source(source))
        self.moments = [self.messages_of(frame) for frame in frames + frames[-2:0:-1]]
        self.publishers = {
            topic: node.create_publisher(type(message), topic, qos_profile_sensor_data)
            for topic, message in self.moments[0].items()
        }

    @staticmethod
    def messages_of(frame: Frame) -> dict:
        header = Image().header
        if frame.depth is None:
            return {"image": image_message(header, cv2.resize(frame.color, SIZE))}
        lens, (height, width) = frame.intrinsics, frame.depth.shape
        size = dict(width=width, height=height)
        k = [lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1]
        millimetres = array.array("B", (1000 * frame.depth).astype(np.uint16).tobytes())
        return {
            "camera_info": CameraInfo(k=np.array(k, float), **size),
            "image": image_message(header, frame.color),
            "depth": Image(encoding="16UC1", step=2 * width, data=millimetres, **size),
        }

    def arrived(self, kind: str, message: Event | People) -> None:
        stamp = message.header.stamp
        self.delays[kind].append(1000 * (time.time() - stamp.sec - stamp.nanosec / 1e9))

    def diagnosed(self, message: DiagnosticArray) -> None:
        values = {each.key: each.value for each in message.status[0].values}
        if "pipeline milliseconds" in values:
            self.pipeline.append(float(values["pipeline milliseconds"]))

    def play(self, seconds: float) -> int:
        for series in (*self.delays.values(), self.pipeline):
            series.clear()
        count, started = round(seconds * RATE), time.monotonic()
        for index, messages in enumerate(islice(cycle(self.moments), count), 1):
            stamp = self.node.get_clock().now().to_msg()
            for topic, message in messages.items():
                message.header.stamp = stamp
                self.publishers[topic].publish(message)
            while (left := started + index / RATE - time.monotonic()) > 0:
                self.executor.spin_once(left)
        return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a clip or an RGB-D folder, played forward and back")
    parser.add_argument("--seconds", type=float, default=30)
    args = parser.parse_args()
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(PROFILE))
    rclpy.init()
    player = Player(args.source)
    with subprocess.Popen([sys.executable, "-m", "mmhri", "ros"]) as node:
        try:
            while not player.pipeline and node.poll() is None:
                player.play(2)
            sent = player.play(args.seconds)
            delays, pipeline = player.delays, np.median(player.pipeline)
        finally:
            node.send_signal(signal.SIGINT)
    print(f"{len(delays['people'])} of {sent} frames answered; the pipeline: {pipeline:.2f} ms")
    for kind, series in delays.items():
        if series:
            middle, late = np.percentile(series, (50, 95))
            print(f"image to {kind}: {middle:.2f} ms; 95% within {late:.2f}; {len(series)} of them")
    print(f"ROS and the node add {np.median(delays['people']) - pipeline:.2f} ms")


if __name__ == "__main__":
    main()
