"""The hand reader, with a stand-in network whose "hand" is whatever is bright in its crop."""

import cv2
import numpy as np
import pytest

from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands import FEATURES, HandReader, cut_crop, mirror_features
from mmhri.runtime.people.precisions import Network

SIZE = 96
# The neck is 200 pixels above the hips, and both arms hang.
STANDING = [
    (320, 90), (320, 150), (390, 150), (250, 150), (400, 250),
    (240, 250), (400, 345), (240, 345), (365, 350), (275, 350),
]  # fmt: skip
RAISED = dict(right_elbow=(200, 200), right_wrist=(190, 120))


class BrightSpot:
    def __init__(self, **features):
        self.features = np.array([features.get(name, 0) for name in FEATURES], np.float32)
        self.boxes = []

    def __call__(self, crops):
        assert crops.shape == (1, SIZE, SIZE, 3) and crops.dtype == np.uint8
        x, y, width, height = cv2.boundingRect((crops[0, :, :, 0] > 127).astype(np.uint8))
        self.boxes.append(np.array([x, y, x + width, y + height]) - 0.5)
        return [np.array([float(width > 0)]), self.boxes[-1][None], self.features[None]]


def reader_of(network):
    return HandReader(Network.of(network), SIZE)


def person(scale=1.0, **moved):
    xy = [moved.get(name, place) for name, place in zip(joints.NAMES, STANDING)]
    return np.column_stack([scale * np.array(xy, float), np.ones(10)])


def picture(*boxes):
    color = np.zeros((480, 640, 3), np.uint8)
    for x1, y1, x2, y2 in boxes:
        color[y1:y2, x1:x2] = 255
    return color


def test_video_reads_only_the_raised_hand_and_a_photograph_both():
    raised, hanging = (160, 40, 220, 115), (380, 350, 425, 420)
    network = BrightSpot(palm=0.9)
    reader, color = reader_of(network), picture(raised, hanging)
    hands = reader.read(color, person(**RAISED))
    assert hands["left"] is None and len(network.boxes) == 1
    assert (hands["right"].shape, hands["right"].score) == ("palm", pytest.approx(0.9))
    assert hands["right"].box == pytest.approx(raised, abs=2.5)
    hands = reader.read(color, person(**RAISED), still=True)
    assert hands["left"].box == pytest.approx(hanging, abs=2)
    assert hands["right"].box == pytest.approx(raised, abs=2)


@pytest.mark.parametrize(
    ("elbow", "wrist", "hand"),
    [
        ((235, 230), (280, 270), (270, 260, 330, 320)),  # in front of the belly
        ((180, 230), (110, 305), (50, 300, 110, 360)),  # down and to the side
    ],
)
def test_a_low_hand_is_read_if_it_is_held_out(elbow, wrist, hand):
    keypoints = person(right_elbow=elbow, right_wrist=wrist)
    hands = reader_of(BrightSpot()).read(picture(hand), keypoints)
    assert hands["right"].box == pytest.approx(hand, abs=2.5)


def test_a_hand_that_the_first_crop_cuts_is_whole_in_the_next():
    hand, keypoints = (220, 50, 310, 140), person(**RAISED)
    reader, color = reader_of(BrightSpot()), picture(hand)
    first = reader.read(color, keypoints)
    assert first["right"].box[2] < 295
    assert reader.read(color, keypoints, previous=first)["right"].box == pytest.approx(hand, abs=2)
    assert reader.read(color, keypoints, still=True)["right"].box == pytest.approx(hand, abs=2)


def test_a_box_that_missed_most_of_the_hand_grows_back_at_once():
    hand, keypoints = (160, 40, 220, 115), person(**RAISED)
    reader = reader_of(BrightSpot())
    part = reader.read(picture((180, 80, 205, 105)), keypoints)
    assert reader.read(picture(hand), keypoints, previous=part)["right"].box == pytest.approx(
        hand, abs=2.5
    )


def test_the_crop_follows_an_arm_that_jumps():
    reader = reader_of(BrightSpot())
    before = reader.read(picture((160, 40, 220, 115)), person(**RAISED))
    hand, keypoints = (30, 180, 90, 230), person(right_elbow=(180, 200), right_wrist=(100, 205))
    after = reader.read(picture(hand), keypoints, previous=before)
    assert after["right"].box == pytest.approx(hand, abs=2.5)


def test_a_doubtful_shape_has_no_name_but_keeps_its_features():
    network = BrightSpot(one=0.3, victory=0.1, forefinger_extension=1.0)
    hand = reader_of(network).read(picture((160, 40, 220, 115)), person(**RAISED))["right"]
    assert (hand.shape, hand.score) == (None, pytest.approx(0.6))
    assert hand.features[FEATURES.index("forefinger_extension")] == 1


@pytest.mark.parametrize("still", [False, True])
def test_no_hand_and_a_tiny_hand_are_not_seen(still):
    reader = reader_of(BrightSpot(palm=0.9))
    nothing = dict(left=None, right=None)
    assert reader.read(picture(), person(**RAISED), still) == nothing
    assert reader.read(picture((16, 4, 22, 12)), person(0.1, **RAISED), still) == nothing
    assert reader.read(picture((48, 12, 66, 35)), person(0.3, **RAISED), still)["right"]


def test_one_hand_is_not_given_to_both_arms():
    keypoints = person(right_wrist=(290, 220), left_wrist=(385, 215))
    hands = reader_of(BrightSpot()).read(picture((300, 175, 350, 235)), keypoints)
    assert hands["left"] is None and hands["right"] is not None


def test_a_sharp_camera_keeps_thin_fingers():
    color = np.zeros((400, 400, 3), np.uint8)
    color[:, ::4] = 255  # sampling every fourth column would see all of the lines or none
    assert cut_crop(color, Square(200, 200, 4 * SIZE), SIZE) == pytest.approx(64, abs=1)


def test_a_mirror_turns_only_the_sideways_features():
    mirrored = dict(zip(FEATURES, mirror_features(np.ones((2, len(FEATURES))))[0]))
    assert {name for name in FEATURES if mirrored[name] != 1} == {
        "hand_x",
        "forefinger_x",
        "palm_x",
    }
    assert mirrored["palm_x"] == -1


def test_an_older_bundle_has_no_reader():
    assert HandReader.from_bundle(Bundle("pose", {}, dict(pose=b"")), "auto") is None
