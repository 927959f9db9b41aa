import struct
from dataclasses import astuple

import cv2
import numpy as np
import pytest

from mmhri.runtime import InputError, Intrinsics, open_source

pytest.importorskip("rosbags")
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

COLOR = np.dstack([np.full((48, 64), level, np.uint8) for level in (200, 100, 30)])
DEPTH = np.full((48, 64), 2.0, np.float32)
DEPTH[:, 40:44] = 1.0


class Bag:
    """Writes messages that arrive a second after they were taken, the depth later still."""

    def __init__(self, folder, kind):
        self.ros1, self.kind, self.messages = kind == "ros1", kind, []
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        if self.ros1:
            transforms = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(transforms, "tf2_msgs/msg/TFMessage"))
        self.path = folder / ("a.bag" if self.ros1 else "a")

    def make(self, kind, *args, **fields):
        return self.store.types[kind.replace("/", "/msg/")](*args, **fields)

    def header(self, time, frame):
        stamp = self.make("builtin_interfaces/Time", 100 + int(time), round(time % 1 * 1e9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def image(self, topic, time, pixels, encoding, frame="eye"):
        header = self.header(time, frame)
        if "compressed" in encoding:
            data = cv2.imencode(".png", pixels)[1].ravel()
            if "Depth" in encoding:
                data = np.concatenate([np.frombuffer(struct.pack("<iff", 0, 1000, -9), "u1"), data])
            message = self.make("sensor_msgs/CompressedImage", header, encoding, data)
        else:
            rows = np.pad(pixels.reshape(48, -1).view("u1"), ((0, 0), (0, 8)))
            swapped = pixels.dtype.byteorder == ">"
            fields = 48, 64, encoding, swapped, rows.shape[1], rows.ravel()
            message = self.make("sensor_msgs/Image", header, *fields)
        self.messages.append((time + 1 + 0.3 * ("depth" in topic), topic, message))

    def info(self, topic, frame="eye"):
        lens = np.array([60.0, 0, 32, 0, 60, 24, 0, 0, 1])
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = 48, 64, "plumb_bob", np.zeros(5), lens, np.zeros(9), np.zeros(12), 0, 0, region
        self.messages.append(
            (0, topic, self.make("sensor_msgs/CameraInfo", self.header(0, frame), *fields))
        )

    def place(self, frame, x):
        shift, turn = (
            self.make("geometry_msgs/Vector3", x, 0, 0),
            self.make("geometry_msgs/Quaternion", 0, 0, 0, 1),
        )
        move = self.make("geometry_msgs/Transform", shift, turn)
        link = self.make("geometry_msgs/TransformStamped", self.header(0, "base"), frame, move)
        self.messages.append((0, "/tf_static", self.make("tf2_msgs/TFMessage", [link])))

    def frames(self, **topics):
        if not self.path.exists():
            options = dict(version=8)
            if self.kind == "mcap":
                if not hasattr(rosbag2, "StoragePlugin"):
                    pytest.skip("this rosbags writes no MCAP")
                options["storage_plugin"] = rosbag2.StoragePlugin.MCAP
            elif not hasattr(rosbag2.Writer, "VERSION_LATEST"):
                options = {}
            serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
            with (
                rosbag1.Writer(self.path) if self.ros1 else rosbag2.Writer(self.path, **options)
            ) as writer:
                kinds = {topic: message.__msgtype__ for _, topic, message in self.messages}
                links = {
                    t: writer.add_connection(t, k, typestore=self.store) for t, k in kinds.items()
                }
                for time, topic, message in sorted(self.messages, key=lambda each: each[0]):
                    writer.write(
                        links[topic], round(time * 1e9) + 1, serialize(message, kinds[topic])
                    )
        source = next(self.path.glob("*.mcap")) if self.kind == "mcap" else self.path
        return list(open_source(source, **topics))


@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap"])
@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ((COLOR[..., ::-1].copy(), "rgb8"), ((1000 * DEPTH).astype(">u2"), "16UC1")),
        ((COLOR, "bgr8"), (DEPTH, "32FC1")),
        (
            (COLOR, "rgb8; png compressed bgr8"),
            ((1000 * DEPTH).astype("u2"), "16UC1; compressedDepth"),
        ),
        ((COLOR, "bgr8"), ((1000 / DEPTH - 9).astype("u2"), "32FC1; compressedDepth png")),
    ],
)
def test_every_encoding_gives_the_same_frames(tmp_path, kind, color, depth):
    bag = Bag(tmp_path, kind)
    bag.info("/cam/color/camera_info")
    for time in (0, 0.25, 0.5):
        bag.image("/cam/color/image", time, *color)
        bag.image("/cam/infra1/image", time, COLOR[..., 0].copy(), "mono8")
    for time in (0.01, 0.49):
        bag.image("/cam/aligned_depth/image", time, *depth)
    frames = bag.frames()
    assert [frame.time for frame in frames] == pytest.approx([0, 0.25, 0.5])
    assert [frame.depth is None for frame in frames] == [False, True, False]
    assert np.array_equal(frames[2].color, COLOR)
    assert frames[2].depth == pytest.approx(DEPTH, abs=1e-3)
    assert frames[2].intrinsics == Intrinsics(60, 60, 32, 24)


@pytest.fixture
def unaligned(tmp_path):
    bag = Bag(tmp_path, "ros1")
    bag.info("/color/camera_info")
    bag.info("/depth/camera_info", "other")
    bag.image("/color/image", 0, COLOR, "bgr8")
    bag.image("/depth/image", 0, DEPTH, "32FC1", "other")
    return bag


def test_unaligned_depth_is_aligned_by_the_static_transforms(unaligned):
    unaligned.place("eye", 0.05)
    unaligned.place("other", 0.15)
    [frame] = unaligned.frames()
    # A post 1 m away, seen from 0.1 m further left, lies 60 * 0.1 pixels further right.
    assert np.flatnonzero(frame.depth[24] == 1).mean() == pytest.approx(41.5 + 6, abs=0.6)


def test_unaligned_depth_with_no_transform_is_refused(unaligned):
    with pytest.raises(InputError, match=r"a\.bag: /depth/image is not aligned"):
        unaligned.frames()
    assert unaligned.frames(depth_topic="none")[0].depth is None


def test_two_cameras_must_be_told_apart(tmp_path):
    bag = Bag(tmp_path, "ros1")
    bag.image("/left", 0, COLOR, "bgr8")
    bag.image("/right", 0, COLOR // 2, "bgr8")
    with pytest.raises(InputError, match="/left and /right; choose with --color-topic"):
        bag.frames()
    assert np.array_equal(bag.frames(color_topic="right")[0].color, COLOR // 2)


def test_our_reading_of_a_realsense_bag_is_the_sdks(data):
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    from mmhri.runtime.sources.realsense import realsense_frames

    path = data / "realsense/single_depth_color_640x480.bag"
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_device_from_file(str(path), repeat_playback=False)
    device = pipeline.start(config).get_device()
    device.as_playback().set_real_time(False)
    frames = pipeline.wait_for_frames()
    while not (frames.get_color_frame() and frames.get_depth_frame()):
        frames = pipeline.wait_for_frames()
    aligned = rs.align(rs.stream.color).process(frames).get_depth_frame()
    truth = np.array(aligned.get_data()) * device.first_depth_sensor().get_depth_scale()
    lens = aligned.profile.as_video_stream_profile().get_intrinsics()
    pipeline.stop()

    for ours in (list(open_source(path))[-1], list(realsense_frames(path))[-1]):
        both = (ours.depth > 0) & (truth > 0)
        assert both.sum() > 0.97 * (truth > 0).sum()
        assert np.percentile(np.abs(ours.depth / np.where(both, truth, 1) - 1)[both], 95) < 0.01
        assert astuple(ours.intrinsics)[:4] == pytest.approx((lens.fx, lens.fy, lens.ppx, lens.ppy))
