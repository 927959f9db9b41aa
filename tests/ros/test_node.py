import json
import shlex
import subprocess
import sys
import time
from itertools import count, islice
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from mmhri.runtime import Pipeline, open_source
from mmhri.runtime.people import joints
from mmhri.runtime.sources.rotation import rotated

# Frames go one at a time, each when the last is answered, and a busy machine is not a lost camera.
IN_STEP = ("--lost-after", 0)


@pytest.fixture(scope="module")
def clip(ros, data):
    """Somebody raises a hand."""
    return list(open_source(data / "iri_gesture/val/attention/S3_attention_3_6m_full.mp4"))


@pytest.fixture(scope="module")
def rgbd(ros, data):
    """Two people about 2.3 m from a RealSense."""
    return list(islice(open_source(data / "realsense/two_people"), 8))


def millimetres(frame):
    return np.round(frame.depth * 1000).astype(np.uint16)


def points(messages):
    return np.array([[each.x, each.y, each.z] for each in messages])


def interactor(people):
    [person] = [each for each in people.people if each.person == people.interactor]
    return person


def status_of(diagnostics):
    return diagnostics[-1].status[0]


def play(robot, clip, answers, delay=0.0):
    for frame in clip:
        image = robot.color(robot.header(frame.time + delay), frame.color)
        robot.show({"/image": image}, answers)
    robot.spin_for(0.3)


def test_a_clip_gives_what_the_pipeline_gives_and_parameters_change_it(start, clip):
    from mmhri_msgs.msg import Event, People
    from std_msgs.msg import String

    pipeline = Pipeline()
    results = [pipeline.update(frame) for frame in clip]
    [expected] = [event for result in results for event in result.events]
    assert expected.label.startswith("raise")

    robot = start(*IN_STEP)
    events, people = robot.listen("/mmhri/events", Event), robot.listen("/mmhri/people", People)
    lines = robot.listen("/mmhri/events_json", String)
    play(robot, clip, people)
    [event], [line] = events, lines
    assert (event.type, event.label, event.hand) == ("gesture", expected.label, expected.hand)
    assert (event.header.frame_id, event.person) == (robot.frame_id, expected.person)
    # A stamp's rounding may move the tracker's looks by a frame.
    fields = json.loads(line.data)
    assert (fields["time"], fields["start"]) == pytest.approx(
        (expected.time, expected.start), abs=0.2
    )
    assert event.header == robot.header(clip[fields["frame"]].time)
    assert robot.seconds(event.start) == pytest.approx(fields["start"], abs=1e-3)
    assert np.isnan(event.direction.x)
    seen = interactor(people[-1])
    assert points(seen.keypoints) == pytest.approx(results[-1].pose.keypoints, abs=6)
    assert np.isnan(seen.distance) and not seen.keypoints_3d

    answers = robot.set_parameters(only=["wave_hello"], **{"sensitivity.pause": 2}, rotate=90)
    assert [answer.successful for answer in answers] == [False] * 3
    assert "wave_hello" in answers[0].reason and "0 to 1" in answers[1].reason
    answers = robot.set_parameters(only="pause", report=["presence"], max_distance=5)
    assert all(answer.successful for answer in answers)
    noise = np.random.default_rng(0).integers(0, 256, (3, *clip[0].color.shape), np.uint8)
    for seconds, color in zip((20, 22, 24), noise):
        robot.show({"/image": robot.color(robot.header(seconds), color)}, people)
    play(robot, clip, people, delay=25)
    later = [(event.type, event.label) for event in events[1:]]
    assert later == [("presence", "departed"), ("presence", "arrived")]


def test_ros4hri_bodies_and_the_annotated_image(start, clip):
    hri = pytest.importorskip("hri_msgs.msg", reason="hri_msgs is not installed")
    from mmhri_msgs.msg import Event
    from sensor_msgs.msg import Image

    robot = start(*IN_STEP)
    tracked = robot.listen("/humans/bodies/tracked", hri.IdsList)
    events, drawn = robot.listen("/mmhri/events", Event), robot.listen("/mmhri/annotated", Image)
    play(robot, clip[:4], tracked)
    [body] = tracked[-1].ids
    roi = robot.listen(f"/humans/bodies/{body}/roi", hri.NormalizedRegionOfInterest2D)
    skeletons = robot.listen(f"/humans/bodies/{body}/skeleton2d", hri.Skeleton2D)
    gestures = robot.listen(f"/humans/bodies/{body}/gesture", hri.Gesture)
    crops = robot.listen(f"/humans/bodies/{body}/cropped", Image)
    robot.spin_for(0.5)
    play(robot, clip[4:], tracked)

    [gesture], [event] = gestures, events
    side = event.hand.upper()
    assert gesture.gesture == getattr(hri.Gesture, f"{side}_HAND_RAISED")
    [skeleton] = [each.skeleton for each in skeletons if each.header == gesture.header]

    def joint(name):
        return skeleton[getattr(hri.Skeleton2D, name)]

    assert joint(f"{side}_WRIST").y < joint("NECK").y < joint("LEFT_HIP").y
    assert joint("RIGHT_SHOULDER").x < joint("NOSE").x < joint("LEFT_SHOULDER").x  # facing us
    assert joint("NOSE").c > 0.5 and joint("LEFT_KNEE").c == 0
    box, (height, width) = roi[-1], clip[0].color.shape[:2]
    assert 0 <= box.xmin < joint("NECK").x < box.xmax <= 1
    assert 0 <= box.ymin < joint("NECK").y < box.ymax <= 1
    assert crops[-1].width == pytest.approx((box.xmax - box.xmin) * width, abs=2)

    robot.wait_for(lambda: drawn and drawn[-1].header == tracked[-1].header)
    picture = np.reshape(drawn[-1].data, (height, width, 3))
    assert 0.5 < (picture == clip[-1].color).mean() < 1

    for seconds in (20, 22):
        black = robot.color(robot.header(seconds), np.zeros_like(clip[0].color))
        assert robot.show({"/image": black}, tracked).ids == []
    robot.wait_for(lambda: not robot.node.count_publishers(f"/humans/bodies/{body}/roi"))


def test_a_camera_that_stops_and_returns(start, clip):
    from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
    from mmhri_msgs.msg import Event, People

    robot = start("--ros-args", "-p", "report:=[health]", "-p", "lost_after:=0")
    events, people = robot.listen("/mmhri/events", Event), robot.listen("/mmhri/people", People)
    diagnostics = robot.listen("/diagnostics", DiagnosticArray)
    robot.wait_for(lambda: diagnostics)
    assert "waiting for images on /image" in status_of(diagnostics).message
    play(robot, clip[:5], people)
    robot.wait_for(lambda: status_of(diagnostics).level == DiagnosticStatus.OK)

    robot.node.destroy_publisher(robot.publishers.pop("/image"))
    robot.set_parameters(lost_after=1)
    robot.wait_for(lambda: events and people[-1].camera == "lost")
    robot.wait_for(lambda: status_of(diagnostics).level == DiagnosticStatus.ERROR)
    assert "lost" in status_of(diagnostics).message
    assert events[0].header.frame_id == robot.frame_id

    robot.set_parameters(lost_after=0)
    play(robot, clip, people)  # its stamps start again, as after a driver's restart
    assert [event.label[:5] for event in events] == ["lost", "ok", "raise"]
    robot.wait_for(lambda: status_of(diagnostics).level == DiagnosticStatus.OK)

    robot.stop()
    robot.wait_for(lambda: people[-1].camera == "lost")


def test_frames_that_come_while_it_is_busy_are_dropped_for_the_newest(start, clip):
    import signal

    from mmhri_msgs.msg import People

    robot = start(*IN_STEP)
    people = robot.listen("/mmhri/people", People)
    small = [cv2.resize(frame.color, (96, 72)) for frame in clip[:10]]
    robot.show({"/image": robot.color(robot.header(0), small[0])}, people)
    robot.process.send_signal(signal.SIGSTOP)
    for index, color in enumerate(small, 1):
        robot.publish("/image", robot.color(robot.header(index / 30), color))
    robot.process.send_signal(signal.SIGCONT)
    robot.wait_for(lambda: people[-1].header == robot.header(10 / 30))
    assert len(people) < 6


def rotation_of(quaternion):
    x, y, z, w = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


@pytest.mark.parametrize("rotate", [0, 90])
def test_the_launch_files_node_with_depth(start, rgbd, root, rotate):
    """With ``rotate``, the camera lies on its side and sends compressed images."""
    tf2 = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs is not installed")
    from mmhri_msgs.msg import People
    from visualization_msgs.msg import MarkerArray

    launch = ElementTree.parse(root / "deploy/ros/realsense.launch.xml")
    command = launch.find("executable").get("cmd")
    command = command.replace("$(var parameters)", shlex.quote(f"{root}/deploy/ros/mmhri.yaml"))
    robot = start(*IN_STEP, *shlex.split(command)[2:], "-p", f"rotate:={rotate}")
    people, tf = robot.listen("/mmhri/people", People), robot.listen("/tf", tf2.TFMessage)
    markers = robot.listen("/mmhri/markers", MarkerArray)
    color = "/camera/camera/color/image_raw"
    depth = "/camera/camera/aligned_depth_to_color/image_raw"
    for upright in rgbd:
        frame, header = rotated(upright, -rotate % 360), robot.header(upright.time)
        messages = {"/camera/camera/color/camera_info": robot.info(header, frame)}
        if rotate:
            messages[f"{depth}/compressedDepth"] = robot.compressed(header, millimetres(frame))
            messages[f"{color}/compressed"] = robot.compressed(header, frame.color)
        else:
            messages[depth] = robot.raw(header, millimetres(frame), "16UC1")
            messages[color] = robot.color(header, frame.color)
        answer = robot.show(messages, people)

    person = interactor(answer)
    pixels, metres = points(person.keypoints)[:, :2], points(person.keypoints_3d)
    assert metres[joints.NECK, 2] == pytest.approx(2.3, abs=0.3)
    assert frame.intrinsics.project(metres) == pytest.approx(pixels, abs=4)
    assert (pixels[joints.NECK] > person.box[:2]).all()
    assert (pixels[joints.NECK] < person.box[2:]).all()

    robot.wait_for(lambda: tf and tf[-1].transforms[0].header == header)
    frames = {each.child_frame_id: each for each in tf[-1].transforms}
    body = frames[f"body_{person.body}"].transform
    assert frames["mmhri_interactor"].transform == body
    [origin], axes = points([body.translation]), rotation_of(body.rotation)
    assert origin == pytest.approx(metres[joints.HIPS].mean(axis=0))
    assert axes[:, 2] @ ((-1, 0, 0) if rotate else (0, -1, 0)) > 0.8  # z is up
    wrist = frames[f"l_wrist_{person.body}"]
    assert wrist.header.frame_id == f"body_{person.body}"
    [offset] = points([wrist.transform.translation])
    assert origin + axes @ offset == pytest.approx(metres[joints.LEFT_WRIST], abs=1e-4)
    assert frames[f"l_shoulder_{person.body}"].transform.translation.y > 0.05  # y is left

    robot.wait_for(lambda: markers and markers[-1].markers[0].header == header)
    assert points(markers[-1].markers[0].points[:2]) == pytest.approx(metres[:2])


def test_messages_that_cannot_be_used_are_named_and_do_not_stop_it(start, rgbd):
    from diagnostic_msgs.msg import DiagnosticArray
    from mmhri_msgs.msg import People

    robot, frame, moments = start(*IN_STEP, "--frozen-after", 0), rgbd[0], count(1)
    people = robot.listen("/mmhri/people", People)
    diagnostics = robot.listen("/diagnostics", DiagnosticArray)
    color, depth = frame.color[::2, ::2], millimetres(frame)[::2, ::2]

    def expect(words, encoding="bgr8", depth_frame=robot.frame_id, info=False):
        def send():
            seconds = next(moments) / 30
            header = robot.header(seconds)
            if info:
                robot.publish("/camera_info", robot.info(header, frame))
            robot.publish("/depth", robot.raw(robot.header(seconds, depth_frame), depth, "16UC1"))
            robot.publish("/image", robot.raw(header, color, encoding))

        robot.wait_for(lambda: diagnostics and words in status_of(diagnostics).message, send)

    expect("got hologram", encoding="hologram")
    assert not people
    expect("camera info on /camera_info")
    expect("is in the frame depth_optical, not", depth_frame="depth_optical")
    expect("describes (640, 480) pixels, the image has (320, 240)", info=True)
    assert people[-1].camera == "ok" and not interactor(people[-1]).keypoints_3d


def test_without_message_packages_or_stamps(start, clip):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import Header, String

    missing = ("mmhri_msgs", "hri_msgs", "tf2_msgs")
    arguments = ("--report", "presence", "--ros-args", "-r", "image:=/usb/jpeg")
    robot = start(*IN_STEP, *arguments, hidden=missing)
    lines = robot.listen("/mmhri/events_json", String)
    diagnostics = robot.listen("/diagnostics", DiagnosticArray)
    images = [robot.compressed(Header(), frame.color) for frame in clip]
    robot.publish("/usb/jpeg", images[0])
    started = time.monotonic()
    for frame, image in zip(clip, images):
        robot.spin_for(started + frame.time - time.monotonic())
        robot.publish("/usb/jpeg", image)
    robot.wait_for(lambda: len(lines) == 2)
    assert [json.loads(line.data)["label"][:5] for line in lines] == ["arriv", "raise"]
    left_out = {each.key: each.value for each in status_of(diagnostics).values}["left out"]
    for package in missing:
        assert f"without {package}" in left_out
        assert f"without {package}" in robot.log.read_text()


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("only:=[hello]", "hello"), ("rotate:=45", "45"), ("mirrored:=3", "mirrored"), ("x", "-p x")],
)
def test_a_bad_parameter_at_the_start_is_an_error(ros, argument, cause):
    command = [sys.executable, "-m", "mmhri", "ros", "--ros-args", "-p", argument]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and "Traceback" not in ended.stderr
    assert cause in ended.stderr.splitlines()[-1]
