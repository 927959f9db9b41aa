"""These tests are a second rclpy process: they play a camera to ``mmhri ros`` and listen to it."""

import array
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack

import cv2
import numpy as np
import pytest

PATIENCE = 30  # seconds, for a busy machine
FRAME_ID = "camera_color_optical_frame"
EPOCH = 1_700_000_000  # the first image's stamp


@pytest.fixture(scope="session")
def ros(tmp_path_factory, root):
    rclpy = pytest.importorskip("rclpy", reason="this Python has no ROS 2 (rclpy)")
    pytest.importorskip("mmhri_msgs.msg", reason="deploy/ros/mmhri_msgs is not built")
    with pytest.MonkeyPatch.context() as patch:
        # Never on a real robot's topics: a domain of our own, on this machine only.
        patch.setenv("ROS_DOMAIN_ID", str(40 + os.getpid() % 60))
        humble = os.environ.get("ROS_DISTRO") == "humble"
        only_here = "ROS_LOCALHOST_ONLY", "1"
        patch.setenv(*(only_here if humble else ("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")))
        patch.setenv("ROS_LOG_DIR", str(tmp_path_factory.mktemp("ros_log")))
        for prefix in ("FASTRTPS", "FASTDDS"):  # the variable's name changed in Kilted
            patch.setenv(f"{prefix}_DEFAULT_PROFILES_FILE", str(root / "deploy/ros/fastdds.xml"))
        rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        yield rclpy
        rclpy.shutdown()


@pytest.fixture
def start(ros, tmp_path):
    """Start the node with these arguments, and give a ``Robot`` that is joined to it."""
    with ExitStack() as stack:

        def started(*arguments, hidden=()):
            robot = Robot(ros, tmp_path / "node.log", arguments, hidden)
            stack.callback(robot.close)
            return robot

        yield started


class Robot:
    """The rest of a robot.

    Attributes:
        got: The messages that have come, by topic.
    """

    frame_id = FRAME_ID

    def __init__(self, rclpy, log, arguments, hidden):
        hide = f"import sys; sys.modules.update(dict.fromkeys({list(hidden)}))"
        program = f"{hide}; from mmhri.cli import main; sys.exit(main())"
        with log.open("w") as output:
            command = [sys.executable, "-c", program, "ros", *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        self.node, self.log = rclpy.create_node("robot"), log
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.got, self.publishers = defaultdict(list), {}

    def close(self):
        try:
            assert self.stop() == 0, self.log.read_text()
            assert "Traceback" not in self.log.read_text()
        finally:
            self.process.kill()
            self.node.destroy_node()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE)

    def wait_for(self, condition, meanwhile=lambda: None):
        """Spin until the condition holds, and call ``meanwhile`` about 30 times a second."""
        deadline = time.monotonic() + PATIENCE
        self.executor.spin_once(0)
        while not condition():
            assert time.monotonic() < deadline, self.log.read_text()
            meanwhile()
            due = time.monotonic() + 1 / 30
            while not condition() and time.monotonic() < due:
                self.executor.spin_once(0.01)

    def spin_for(self, seconds):
        until = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > until)

    def listen(self, topic, kind):
        self.node.create_subscription(kind, topic, self.got[topic].append, 500)
        self.wait_for(lambda: self.node.count_publishers(topic))
        return self.got[topic]

    def set_parameters(self, **values):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        client = self.node.create_client(SetParameters, "/mmhri/set_parameters")
        self.wait_for(client.service_is_ready)
        listed = [Parameter(name, value=values[name]).to_parameter_msg() for name in values]
        answer = client.call_async(SetParameters.Request(parameters=listed))
        self.wait_for(answer.done)
        self.node.destroy_client(client)
        return answer.result().results

    def publish(self, topic, message):
        """The first message on a topic waits for the node to subscribe."""
        from rclpy.qos import qos_profile_sensor_data

        if topic not in self.publishers:
            publisher = self.node.create_publisher(type(message), topic, qos_profile_sensor_data)
            self.publishers[topic] = publisher
            self.wait_for(publisher.get_subscription_count)
            self.spin_for(0.3)
        self.publishers[topic].publish(message)

    def header(self, seconds, frame_id=FRAME_ID):
        from rclpy.time import Time
        from std_msgs.msg import Header

        stamp = Time(nanoseconds=EPOCH * 10**9 + round(seconds * 1e9)).to_msg()
        return Header(stamp=stamp, frame_id=frame_id)

    def seconds(self, stamp):
        return stamp.sec - EPOCH + stamp.nanosec / 1e9

    def raw(self, header, pixels, encoding):
        from sensor_msgs.msg import Image

        height, width = pixels.shape[:2]
        layout = dict(height=height, width=width, step=pixels.nbytes // height, encoding=encoding)
        return Image(header=header, data=array.array("B", pixels.tobytes()), **layout)

    def color(self, header, bgr):
        return self.raw(header, bgr[..., ::-1], "rgb8")

    def compressed(self, header, pixels):
        """PNG, so that the node sees the very pixels. 16 bits go as ``compressedDepth``."""
        from sensor_msgs.msg import CompressedImage

        png = cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 1])[1].tobytes()
        kind = "rgb8; png compressed bgr8"
        if pixels.dtype == np.uint16:
            kind, png = "16UC1; compressedDepth png", bytes(12) + png
        return CompressedImage(header=header, format=kind, data=array.array("B", png))

    def info(self, header, frame):
        from sensor_msgs.msg import CameraInfo

        lens, (height, width) = frame.intrinsics, frame.color.shape[:2]
        k = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
        p = np.column_stack([k, np.zeros(3)])
        return CameraInfo(header=header, width=width, height=height, k=k.ravel(), p=p.ravel())

    def show(self, messages, answers):
        """Publish one moment's messages, the image last, and give the answer with its stamp.

        Sensor QoS may drop a message, so they go again if there is no answer.
        """
        stamp = list(messages.values())[-1].header.stamp
        sent_at = -np.inf

        def send():
            nonlocal sent_at
            if time.monotonic() - sent_at > 3:
                for topic, message in messages.items():
                    self.publish(topic, message)
                sent_at = time.monotonic()

        self.wait_for(lambda: answers and answers[-1].header.stamp == stamp, send)
        return answers[-1]
