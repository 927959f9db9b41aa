import cv2
import numpy as np
import pytest

from mmhri.runtime import Intrinsics
from mmhri.runtime.interactions.detector import select_triplets
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square, warp, warp_rgbd
from mmhri.runtime.people.lifting import lift, torso_depth
from mmhri.runtime.people.papnet import Proposal
from mmhri.runtime.people.smoothing import OneEuroFilter
from mmhri.runtime.sources.alignment import DepthAligner
from mmhri.synthetic.demo_scene import LENS, TICKS_A_FRAME


def test_a_spot_in_a_crop_maps_back_to_where_it_was(rng):
    for _ in range(20):
        spot = rng.integers(100, 300, 2)
        image = cv2.circle(np.zeros((480, 640), np.uint8), spot.tolist(), 6, 255, -1)
        square = Square(*(spot + rng.uniform(-30, 30, 2)), rng.uniform(120, 400))
        moments = cv2.moments(warp(image, square.matrix(192), 192))
        seen = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        assert square.to_image(seen, 192) == pytest.approx(spot, abs=0.3)


def test_unmeasured_depth_is_coded_as_no_depth():
    color, depth = (
        np.zeros((4, 4, 3), np.uint8),
        np.tile(np.float32([0, np.nan, np.inf, 1]), (4, 1)),
    )
    coded = warp_rgbd(color, depth, Square.around_image(color).matrix(4), 4)
    assert coded[0, :, 3].tolist() == [0, 0, 0, 127]


def test_the_largest_component_beats_the_brightest():
    attention = np.zeros((56, 56), np.float32)
    attention[2:6, 2:6], attention[20:40, 30:45] = 1.0, 0.6
    proposal = Proposal(attention, Square(28, 28, 56))
    assert proposal.box().tolist() == [30, 20, 45, 40]


def test_joints_are_mapped_by_name():
    names = ["Right Hip", "left_hip", "nose", *joints.NAMES[2:8]]
    ours = joints.joint_mapping(names) @ np.arange(9.0)
    assert ours.tolist() == [2, 3.5, 3, 4, 5, 6, 7, 8, 1, 0]
    with pytest.raises(ValueError, match="left_hip"):
        joints.joint_mapping(names[2:])


def test_lifting_finds_the_rendered_joints(scene):
    for index, frame in enumerate(scene.filmed):
        truth = scene.true_joints(index * TICKS_A_FRAME)
        xy = LENS.project(truth)
        lifted = lift(xy, frame.depth, LENS, torso_depth(xy, frame.depth))
        assert np.median(np.linalg.norm(lifted - truth, axis=1)) < 0.07


@pytest.fixture
def cardboard():
    """A flat person 2 m away, before a wall at 3 m."""
    xy = np.array([[320, 100], [320, 160], [375, 160], [265, 160], [390, 250], [250, 250],
                   [440, 320], [200, 320], [350, 320], [290, 320]], float)  # fmt: skip
    depth = np.full((480, 640), 3, np.float32)
    depth[70:340, 190:450] = 2
    return xy, depth


@pytest.mark.parametrize("value", [0, np.nan, 3, 65])
def test_a_wrist_on_a_hole_or_the_wall_stays_with_its_arm(cardboard, value):
    xy, depth = cardboard
    depth[295:345, 415:465] = value
    assert lift(xy, depth, LENS, torso_depth(xy, depth))[:, 2] == pytest.approx(2, abs=0.05)


def test_a_hand_before_the_chest_does_not_pull_the_body_forward(cardboard):
    xy, depth = cardboard
    xy[joints.RIGHT_WRIST] = xy[joints.LEFT_SHOULDER]
    depth[135:215, 330:400] = 1.6
    z = lift(xy, depth, LENS, torso_depth(xy, depth))[:, 2]
    assert z[joints.RIGHT_WRIST] == pytest.approx(1.6, abs=0.05)
    assert np.delete(z, joints.RIGHT_WRIST) == pytest.approx(2, abs=0.05)


def test_no_measurement_gives_no_distance(cardboard):
    assert torso_depth(cardboard[0], 0 * cardboard[1]) is None


def test_aligned_depth_shifts_by_the_parallax():
    wide, narrow = Intrinsics(400, 400, 319.5, 239.5), Intrinsics(600, 600, 319.5, 239.5)
    depth = np.full((480, 640), 4, np.float32)
    depth[200:280, 280:360] = 1
    align = DepthAligner(wide, (640, 480), narrow, (640, 480), np.eye(3), np.array([0.05, 0, 0]))
    rows, columns = np.nonzero(np.isclose(align(depth), 1))
    # The square is 0.2 m wide, so 120 pixels, and 0.05 m at 1 m is 30 pixels.
    assert [columns.min(), columns.max(), rows.min()] == pytest.approx([290, 409, 180], abs=2)


def test_smoothing_calms_jitter_and_keeps_up_with_a_fast_hand(rng):
    still, fast = OneEuroFilter(1.5, 8.0), OneEuroFilter(1.5, 8.0)
    calm = [still.update(t / 30, rng.normal(0, 1, (1, 2)), 100) for t in range(300)]
    assert np.std(calm) < 0.6
    lag = [20 * t - fast.update(t / 30, np.array([[20.0 * t, 0]]), 100)[0, 0] for t in range(10)]
    assert lag[-1] < 4  # a fifth of a frame's travel


def test_pair_nms_drops_only_repeats_of_the_same_triplet():
    box, other = [0.1, 0.1, 0.5, 0.5], [0.6, 0.6, 0.9, 0.9]
    humans, objects = np.array([box] * 4), np.array([box, box, other, box])
    scores = np.array([[0.9, 0.0], [0.8, 0.5], [0.7, 0.0], [0.6, 0.05]])
    kept = select_triplets((humans, objects, np.array([0, 0, 0, 1]), scores), (100, 200), 0.1)
    assert kept.scores.tolist() == [0.9, 0.7, 0.6, 0.5]
    assert kept.human_boxes[0].tolist() == [20, 10, 100, 50]
