"""Run as a ROS 2 node."""

from __future__ import annotations

from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from importlib.util import find_spec

from mmhri.cli.pipeline_options import add_pipeline_options, browser_view, pipeline_of

# The options that are also read-only parameters, so that one parameter file can hold everything.
START_UP_PARAMETERS = (
    "gestures", "pose_model", "backend", "mirrored", "rotate",
    "hoi", "hoi_model", "detr", "compressed",
)  # fmt: skip


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--compressed", action="store_true", help="prefer compressed images to raw ones")
    add(
        "--rotate",
        type=int,
        default=0,
        metavar="DEGREES",
        help="turn the pictures clockwise by 90, 180 or 270, for a camera that is not upright",
    )
    add(
        "--ros-args",
        nargs=REMAINDER,
        default=[],
        help="the rest is for ROS, as in: --ros-args -r image:=/camera/image_raw",
    )
    add_pipeline_options(parser)


def main(args: Namespace) -> int:
    from mmhri.runtime import InputError

    if find_spec("rclpy") is None:
        raise InputError(
            "this Python has no rclpy; run 'source /opt/ros/DISTRO/setup.bash', "
            "and install mmhri for the Python that ROS 2 uses"
        )
    from mmhri.runtime.ros_node import PipelineNode, ros_node, start_up_parameter

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        node = stack.enter_context(ros_node(args.ros_args))
        for name in START_UP_PARAMETERS:
            setattr(args, name, start_up_parameter(node, name, getattr(args, name)))
        view = None if args.serve is None else stack.enter_context(browser_view(args.serve))
        watch = None if view is None else view.update
        PipelineNode(node, pipeline_of(args), args.rotate, args.compressed, watch).spin()
    return 0
