"""The pipeline as a ROS 2 node, for Humble and later. Importing this needs rclpy."""

from __future__ import annotations

from contextlib import contextmanager, suppress
from dataclasses import replace
from time import perf_counter
from typing import Any, Callable, Iterator, Sequence

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame
from mmhri.runtime.outputs.ros.common import Stamped, shifted
from mmhri.runtime.outputs.ros.diagnostics import Diagnostics
from mmhri.runtime.outputs.ros.publishers import Publishers
from mmhri.runtime.outputs.ros.turning import turned_back
from mmhri.runtime.pipeline import IDLE_SECONDS, Pipeline
from mmhri.runtime.results import Result
from mmhri.runtime.settings import Settings
from mmhri.runtime.sources.ros_topics import TopicCamera
from mmhri.runtime.sources.rotation import check_rotation, rotated

SENSITIVITY = "sensitivity."  # followed by a gesture's label


@contextmanager
def ros_node(arguments: Sequence[str]) -> Iterator[Node]:
    """Join ROS. Ctrl-C stays Python's to handle, so that the node can still say its last words."""
    try:
        rclpy.init(
            args=["mmhri", "--ros-args", *arguments], signal_handler_options=SignalHandlerOptions.NO
        )
    except RuntimeError as error:
        raise InputError(f"--ros-args: {' '.join(str(error).split())}") from error
    node = rclpy.create_node("mmhri")
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


def start_up_parameter(node: Node, name: str, default: Any) -> Any:
    """Declare a read-only parameter, and give its value. An empty string stands for None."""
    given = "" if default is None else default
    try:
        value = node.declare_parameter(name, given, ParameterDescriptor(read_only=True)).value
    except InvalidParameterTypeException as error:
        raise InputError(str(error)) from error
    return default if value == "" else value


def _parameters_of(settings: Settings) -> dict[str, Any]:
    """A parameter can be neither None nor a mapping, and an empty list has no type."""
    values = dict(vars(settings))
    values.update({SENSITIVITY + label: each for label, each in values.pop("sensitivity").items()})
    values.update({name: list(values[name]) or "none" for name in ("only", "report")})
    values.update({name: 0 if name == "lock" else 0.0 for name in values if values[name] is None})
    return values


def _settings_of(parameters: Sequence[Parameter], declared: Sequence[str]) -> dict[str, Any]:
    """Pass over the parameters that are ROS's own, such as ``use_sim_time``."""
    changes: dict[str, Any] = {}
    for parameter in (each for each in parameters if each.name in declared):
        if parameter.value is None:
            raise InputError(f"{parameter.name}: cannot be unset")
        if parameter.name.startswith(SENSITIVITY):
            label = parameter.name[len(SENSITIVITY) :]
            changes.setdefault("sensitivity", {})[label] = parameter.value
        else:
            changes[parameter.name] = parameter.value
    return changes


class PipelineNode:
    """Joins a node's topics and parameters to a pipeline. All of it runs on one thread.

    Args:
        rotate: Degrees by which to turn each image clockwise, so that people stand upright.
        compressed: Prefer compressed images to raw ones.
        watch: Also gets each upright frame and its result.
    """

    def __init__(
        self,
        node: Node,
        pipeline: Pipeline,
        rotate: int = 0,
        compressed: bool = False,
        watch: Callable[[Frame | None, Result], None] | None = None,
    ) -> None:
        check_rotation(rotate)
        self.node, self.pipeline, self.rotate, self.watch = node, pipeline, rotate, watch
        self._declare_settings()
        self.camera = TopicCamera(node, self._on_frame, self._on_fault, compressed)
        self.publishers = Publishers(node, self.camera.color.name)
        for sentence in self.publishers.left_out:
            node.get_logger().warning(sentence)
        self.diagnostics = Diagnostics(node, self.camera.color.name, self.publishers.left_out)
        self.state: str | None = None
        self.fault: str | None = None
        self.newest: tuple[Header, float] | None = None  # an image's header, and its frame's time

    def spin(self) -> None:
        """Run until interrupted, and then end what is still going on."""
        executor = SingleThreadedExecutor()
        executor.add_node(self.node)
        self.pipeline.reset()
        due = 0.0
        with suppress(KeyboardInterrupt):
            while True:
                executor.spin_once(IDLE_SECONDS)
                # Not a ROS timer: on simulated time, it would stop along with the camera.
                if perf_counter() >= due:
                    due = perf_counter() + IDLE_SECONDS
                    self._keep_watch()
        latest = self.pipeline.latest
        farewell = Result(latest.frame, latest.time, None, camera="lost", size=latest.size)
        self._publish_without_image(replace(farewell, events=self.pipeline.finish()))

    def _declare_settings(self) -> None:
        defaults = _parameters_of(self.pipeline.settings)
        self.declared = list(defaults)
        # Of any type, so that 3 serves for 3.0, and "stop,wave" for a list.
        parameters = [
            self.node.declare_parameter(name, value, ParameterDescriptor(dynamic_typing=True))
            for name, value in defaults.items()
        ]
        self.pipeline.configure(**_settings_of(parameters, self.declared))
        self.node.add_on_set_parameters_callback(self._on_parameters)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self.pipeline.configure(**_settings_of(parameters, self.declared))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_frame(self, frame: Frame, header: Header) -> None:
        upright, started = rotated(frame, self.rotate), perf_counter()
        try:
            result = self.pipeline.update(upright)
        except InputError as error:
            self._on_fault(error)
            return
        self.diagnostics.pipeline_seconds.append(perf_counter() - started)
        self.publishers.publish(Stamped(header, turned_back(result, self.rotate), frame.color))
        self.publishers.draw(header, upright, result)
        self.newest, self.fault = (header, frame.time), None
        self._note(upright, result)

    def _on_fault(self, error: InputError) -> None:
        """The node stays up. To the pipeline no frame has come, so the camera will be lost."""
        self.fault = str(error)

    def _keep_watch(self) -> None:
        self.camera.look_for_publishers()
        lost = self.pipeline.idle()
        if lost is not None:
            self._publish_without_image(lost)
        if not self.camera.color.is_flowing:
            self.fault = None
        self.diagnostics.update(self.state, self.fault, self.camera.depth_fault)

    def _publish_without_image(self, result: Result) -> None:
        """The stamp runs on from the last image's, so that it stays on the camera's clock."""
        header = Header(stamp=self.node.get_clock().now().to_msg())
        if self.newest is not None:
            last, time = self.newest
            header = Header(stamp=shifted(last.stamp, result.time - time), frame_id=last.frame_id)
        self.publishers.publish(Stamped(header, turned_back(result, self.rotate)))
        self._note(None, result)

    def _note(self, frame: Frame | None, result: Result) -> None:
        self.state = result.camera
        if self.watch is not None:
            self.watch(frame, result)
