import re
import struct
from array import array
from dataclasses import astuple, replace
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from mmhri.runtime import InputError, Intrinsics, open_source
from mmhri.runtime.sources import bag as bag_module
from mmhri.runtime.sources.bag_cameras import sdk_cameras
from mmhri.runtime.sources.ros_messages import color_of, depth_of
from mmhri.runtime.sources.rvl import decode_rvl

pytest.importorskip("rosbags")
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

COLOR = np.dstack([np.full((48, 64), level, np.uint8) for level in (200, 100, 30)])
DEPTH = np.full((48, 64), 2.0, np.float32)
DEPTH[:, 40:44] = 1.0
K = [60, 0, 32, 0, 60, 24, 0, 0, 1]


def rvl(depth):
    """Code depth a pixel at a time, as Wilson's paper describes it."""
    mask = "".join("1" if value else "0" for value in depth.ravel())
    runs = [map(len, run) for run in re.findall("(0*)(1*)", mask)[:-1]]
    values, nibbles, previous = iter(depth[depth > 0].tolist()), [], 0

    def put(number):
        while number > 7:
            nibbles.append(8 | number & 7)
            number >>= 3
        nibbles.append(number)

    for unmeasured, measured in runs:
        put(unmeasured)
        put(measured)
        for value in islice(values, measured):
            put(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
    digits = "".join(f"{nibble:x}" for nibble in nibbles)
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return np.array([*depth.shape[::-1], *words], "<u4").view("u1")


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
            data = rvl(pixels) if "rvl" in encoding else cv2.imencode(".png", pixels)[1].ravel()
            if "Depth" in encoding:
                data = np.concatenate([np.frombuffer(struct.pack("<iff", 0, 1000, -9), "u1"), data])
            message = self.make("sensor_msgs/CompressedImage", header, encoding, data)
        else:
            rows = np.pad(pixels.reshape(48, -1).view("u1"), ((0, 0), (0, 8)))
            swapped = pixels.dtype.byteorder == ">"
            fields = 48, 64, encoding, swapped, rows.shape[1], rows.ravel()
            message = self.make("sensor_msgs/Image", header, *fields)
        self.messages.append((time + 1 + 0.3 * ("depth" in topic), topic, message))

    def info(self, topic, frame="eye", size=(64, 48), k=K, p=None, d=(), binning=0, roi=(0,) * 4):
        """``roi`` is x, y, height and width, as in the message."""
        region = self.make("sensor_msgs/RegionOfInterest", *roi, False)
        matrices = (np.array(each, float) for each in (d, k, np.zeros(9), p or np.zeros(12)))
        fields = *size[::-1], "plumb_bob", *matrices, binning, binning, region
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
        ((COLOR, "bgr8"), ((1000 / DEPTH - 9).astype("u2"), "32FC1; compressedDepth rvl")),
        ((COLOR, "bgr8"), ((1000 * DEPTH).astype("u2"), "16UC1; compressedDepth rvl")),
        ((COLOR, "bgr8"), ((1000 * DEPTH).astype("u2"), "mono16")),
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


def test_rvl_is_lossless_and_its_damage_is_named(rng):
    for share in (0, 0.3, 0.99, 1):
        depth = rng.integers(1, 0xFFFF, (37, 53), np.uint16) * (rng.random((37, 53)) < share)
        assert np.array_equal(decode_rvl(rvl(depth)), depth)
    for cut in (0, 6, 100):
        with pytest.raises(InputError, match="RVL depth image is damaged"):
            decode_rvl(rvl(depth)[:cut])


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize("form", ["8", "8; png compressed ", "16"])
def test_a_bayer_mosaic_comes_out_in_colour(tmp_path, pattern, form):
    levels = dict(b=255, g=100, r=30)
    mosaic = np.tile(np.uint8([levels[each] for each in pattern]).reshape(2, 2), (24, 32))
    bag = Bag(tmp_path, "ros1")
    bag.image(
        "/image", 0, mosaic.astype("u2") * 16 if form == "16" else mosaic, f"bayer_{pattern}{form}"
    )
    assert bag.frames()[0].color[20, 20].tolist() == [255, 100, 30]


def test_messages_from_rclpy_hold_arrays_of_their_own():
    fields = dict(height=48, width=64, is_bigendian=0)
    color = SimpleNamespace(encoding="bgr8", data=array("B", COLOR.tobytes()), **fields)
    depth = SimpleNamespace(encoding="32FC1", data=array("B", DEPTH.tobytes()), **fields)
    assert np.array_equal(color_of(color), COLOR)
    assert np.array_equal(depth_of(depth), DEPTH)
    color.data.pop()
    with pytest.raises(InputError, match="64x48 bgr8 image has 9215 bytes"):
        color_of(color)


def camera_bag(tmp_path, topic="image_raw", **info):
    bag = Bag(tmp_path, "ros1")
    bag.info("/cam/camera_info", **info)
    bag.image(f"/cam/{topic}", 0, COLOR, "bgr8")
    bag.image(f"/cam/depth/{topic}", 0, DEPTH, "32FC1")
    return bag


P = [50, 0, 30, 0, 0, 51, 25, 0, 0, 0, 1, 0]
FULL = dict(size=(256, 192), k=[120, 0, 128, 0, 120, 96, 0, 0, 1])


@pytest.mark.parametrize(
    ("topic", "info", "expected"),
    [
        ("image_raw", dict(p=P, d=[-0.2, 0.1]), Intrinsics(60, 60, 32, 24, (-0.2, 0.1))),
        ("image_rect_color", dict(p=P, d=[-0.2, 0.1]), Intrinsics(50, 51, 30, 25)),
        ("direct", dict(p=P), Intrinsics(60, 60, 32, 24)),
        ("image_raw", dict(FULL, binning=4), Intrinsics(30, 30, 32, 24)),
        ("image_raw", dict(FULL, roi=(100, 20, 48, 64)), Intrinsics(120, 120, 28, 76)),
        ("image_raw", dict(FULL, binning=2, roi=(100, 20, 96, 128)), Intrinsics(60, 60, 14, 38)),
    ],
)
def test_camera_info_is_read_as_ros_defines_it(tmp_path, topic, info, expected):
    [frame] = camera_bag(tmp_path, topic, **info).frames()
    assert frame.intrinsics == expected
    assert np.array_equal(frame.depth, DEPTH)


@pytest.mark.parametrize(
    ("info", "cause"), [(FULL, r"\(256, 192\)"), (dict(k=[0] * 9), "calibrated")]
)
def test_camera_info_that_does_not_fit_is_refused(tmp_path, info, cause):
    with pytest.raises(InputError, match=cause):
        camera_bag(tmp_path, **info).frames()


@pytest.mark.parametrize(
    ("topic", "encoding"),
    [
        ("/thermal/image_raw", "mono16"),
        ("/camera2/image_raw", "mono16"),
        ("/lepton/image", "16UC1"),
        ("/depth_camera/ir/image_raw", "16UC1"),
    ],
)
def test_a_thermal_or_infrared_picture_is_not_depth(tmp_path, topic, encoding):
    bag = Bag(tmp_path, "ros1")
    bag.info("/cam/camera_info")
    bag.image("/cam/image", 0, COLOR, "bgr8")
    bag.image(topic, 0, np.full((48, 64), 29_500, "u2"), encoding)
    [frame] = bag.frames()
    assert frame.depth is None
    assert np.array_equal(frame.color, COLOR)
    assert bag.frames(depth_topic=topic)[0].depth[0, 0] == pytest.approx(29.5)


def test_stamps_that_never_change_give_way_to_the_times_of_arrival(tmp_path):
    bag = Bag(tmp_path, "ros1")
    for time in (0, 0.25, 0.5):
        bag.image("/image", time, COLOR, "bgr8")
        bag.messages[-1][2].header = bag.header(7, "eye")
    assert [frame.time for frame in bag.frames()] == pytest.approx([0, 0.25, 0.5])
    assert open_source(bag.path).count() == 3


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
    raw = np.array(frames.get_depth_frame().get_data()).tobytes()
    aligned = rs.align(rs.stream.color).process(frames).get_depth_frame()
    truth = np.array(aligned.get_data()) * device.first_depth_sensor().get_depth_scale()
    lens = aligned.profile.as_video_stream_profile().get_intrinsics()
    pipeline.stop()

    # The bag has two depth frames for its one picture, so take the one that the SDK took.
    with bag_module._opened(path) as reader:
        cameras = sdk_cameras(reader)
        depths = bag_module._timed(reader, cameras.depth_topic, stamped=False)
        [same] = [message for _, message in depths if message.data.tobytes() == raw]
    [from_bag], [from_sdk] = open_source(path), realsense_frames(path)
    for ours in (replace(from_bag, depth=cameras.metres(same)), from_sdk):
        both = (ours.depth > 0) & (truth > 0)
        assert both.sum() > 0.97 * (truth > 0).sum()
        assert np.percentile(np.abs(ours.depth / np.where(both, truth, 1) - 1)[both], 95) < 0.015
        assert astuple(ours.intrinsics)[:4] == pytest.approx((lens.fx, lens.fy, lens.ppx, lens.ppy))
