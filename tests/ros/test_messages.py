"""Events that no clip at hand gives, published in this process."""

import time

import numpy as np
import pytest

from mmhri.runtime import GestureEndEvent, GestureEvent, InteractionEvent, Person, Pose, Result
from mmhri.runtime.outputs.ros.turning import turned_back
from mmhri.synthetic.demo_scene import LENS


def pointing(rng, direction, mirrored=False):
    metres = rng.uniform(-0.4, 0.4, (10, 3)) + (0, 0, 2)
    keypoints = np.column_stack([LENS.project(metres), np.ones(10)])
    box = np.array([10.0, 20, 110, 320])
    fields = dict(hand="left", start=4.5, direction=direction, origin=[0.1, 0.2, 2.0])
    event = GestureEvent(150, 5.0, "gesture", "point", 0.9, 1, **fields)
    pose, people = Pose(1, keypoints, metres, box, 0.9), [Person(1, box, 0.9, 2.0)]
    return Result(150, 5.0, pose, [event], people=people, size=(640, 480), mirrored=mirrored)


@pytest.mark.parametrize(
    ("degrees", "mirrored", "expected"),
    [
        (90, False, [-1, 0, 0]),  # turning clockwise brings an image's left edge to the top
        (90, True, [1, 0, 0]),  # and a mirror image's left is the real camera's right
        (180, False, [0, 1, 0]),
        (270, False, [1, 0, 0]),
    ],
)
def test_pointing_up_is_given_in_the_axes_of_a_camera_that_is_not_upright(
    rng, degrees, mirrored, expected
):
    result = turned_back(pointing(rng, [0.0, -1.0, 0.0], mirrored), degrees)
    assert result.events[0].direction == expected
    upright = np.zeros((480, 640), bool)
    upright[20:321, 10:111] = True
    rows, columns = np.nonzero(np.rot90(upright, degrees // 90))
    assert result.people[0].box.tolist() == [columns.min(), rows.min(), columns.max(), rows.max()]


def test_pointing_its_end_and_an_interaction(ros, rng):
    from builtin_interfaces.msg import Time
    from mmhri_msgs.msg import Event
    from std_msgs.msg import Header
    from visualization_msgs.msg import Marker, MarkerArray

    from mmhri.runtime.outputs.ros.common import Stamped
    from mmhri.runtime.outputs.ros.publishers import Publishers

    result = pointing(rng, [0.6, 0.0, 0.8])
    end = GestureEndEvent(**dict(vars(result.events[0]), type="gesture_end"), reason="released")
    cup = ("obj", "cup", [1, 2, 30, 40], None, "right")
    result.events.extend(
        [end, InteractionEvent(150, 5.0, "interaction_start", "hold", 0.8, 1, *cup)]
    )
    node, events, markers = ros.create_node("messages"), [], []
    try:
        publishers = Publishers(node, "/image")
        node.create_subscription(Event, "~/events", events.append, 9)
        node.create_subscription(MarkerArray, "~/markers", markers.append, 9)
        publishers.publish(Stamped(Header(stamp=Time(sec=100), frame_id="camera"), result))
        deadline = time.monotonic() + 30
        while not (len(events) == 3 and markers) and time.monotonic() < deadline:
            ros.spin_once(node, timeout_sec=0.1)
    finally:
        node.destroy_node()

    point, ended, hold = events
    assert (point.direction.z, point.origin.z) == (0.8, 2.0)
    assert point.start == Time(sec=99, nanosec=500_000_000)
    assert (ended.type, ended.reason) == (Event.GESTURE_END, "released")
    assert (hold.object_label, hold.hand, list(hold.object)) == ("cup", "right", [1, 2, 30, 40])
    assert np.isnan(hold.object_3d.z)
    [arrow] = [each for each in markers[0].markers if each.type == Marker.ARROW]
    assert [each.x for each in arrow.points] == pytest.approx([0.1, 0.1 + 2 * 0.6])
