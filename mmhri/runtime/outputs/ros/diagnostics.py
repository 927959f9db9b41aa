"""The node's state on /diagnostics."""

from __future__ import annotations

from statistics import median
from time import monotonic
from typing import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from mmhri.runtime.outputs.ros.common import STATE_QUEUE
from mmhri.runtime.sources.health import OK

PERIOD = 1.0  # seconds between reports while nothing changes


class Diagnostics:
    """Reports the camera's state, and logs each change in it.

    Args:
        left_out: What is not published, for want of a message package.
    """

    def __init__(self, node: Node, camera_topic: str, left_out: Sequence[str]) -> None:
        self.node, self.camera_topic, self.left_out = node, camera_topic, left_out
        self.publisher = node.create_publisher(DiagnosticArray, "/diagnostics", STATE_QUEUE)
        self.reported: tuple[bytes, str] | None = None
        self.reported_at = monotonic()
        self.pipeline_seconds: list[float] = []  # of each frame since the last report

    def update(self, camera: str | None, fault: str | None, depth_fault: str | None) -> None:
        """Publish if the state has changed or a report is due.

        Args:
            camera: The camera's state. None until there is a result.
            fault: Why the last image could not be used.
            depth_fault: Why its depth could not.
        """
        if fault is not None:
            state = DiagnosticStatus.ERROR, fault
        elif camera is None:
            state = DiagnosticStatus.STALE, f"waiting for images on {self.camera_topic}"
        elif camera != OK:
            state = DiagnosticStatus.ERROR, f"camera {camera}: {self.camera_topic}"
        elif depth_fault is not None:
            state = DiagnosticStatus.WARN, f"running without depth: {depth_fault}"
        else:
            state = DiagnosticStatus.OK, "camera ok"
        elapsed = monotonic() - self.reported_at
        if state == self.reported and elapsed < PERIOD:
            return
        if state != self.reported:
            self._log(*state)
        self._publish(*state, self._values(camera, elapsed))
        self.reported, self.reported_at, self.pipeline_seconds = state, monotonic(), []

    def _log(self, level: bytes, message: str) -> None:
        if level in (DiagnosticStatus.OK, DiagnosticStatus.STALE):
            self.node.get_logger().info(message, throttle_duration_sec=PERIOD / 10)
        else:
            self.node.get_logger().warning(message, throttle_duration_sec=PERIOD)

    def _values(self, camera: str | None, elapsed: float) -> dict[str, str]:
        values = {"camera": camera or "waiting"}
        if elapsed >= PERIOD:
            values["frames a second"] = f"{len(self.pipeline_seconds) / elapsed:.1f}"
        if self.pipeline_seconds:
            values["pipeline milliseconds"] = f"{1000 * median(self.pipeline_seconds):.2f}"
        if self.left_out:
            values["left out"] = "; ".join(self.left_out)
        return values

    def _publish(self, level: bytes, message: str, values: dict[str, str]) -> None:
        status = DiagnosticStatus(
            level=level,
            name=f"{self.node.get_name()}: camera",
            message=message,
            hardware_id=self.camera_topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self.node.get_clock().now().to_msg())
        self.publisher.publish(DiagnosticArray(header=header, status=[status]))
