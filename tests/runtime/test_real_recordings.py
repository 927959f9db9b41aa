import numpy as np
import pytest

from mmhri.runtime import open_source
from mmhri.runtime.people import joints


@pytest.mark.parametrize("backend", ["auto", "onnxruntime"])  # INT8 where it runs, and FP32
def test_two_people_keep_their_ids_fire_nothing_and_have_a_human_shape(mmhri, data, backend):
    lines = mmhri("run", data / "realsense/two_people", "--poses", "-", "--backend", backend).lines
    assert not [line for line in lines if line.get("type") == "gesture"]
    assert [sorted(each["person"] for each in line["people"]) for line in lines] == [[1, 2]] * 40
    assert len({line["person"] for line in lines}) == 1
    xyz = np.array([line["keypoints_3d"] for line in lines])
    assert xyz[:, joints.NECK, 2] == pytest.approx(2.3, abs=0.4)
    assert np.ptp(xyz[:, joints.NECK], axis=0).max() < 0.25
    for bone, metres in (((2, 3), 0.33), ((2, 4), 0.27), ((3, 5), 0.27), ((2, 8), 0.5)):
        length = np.linalg.norm(xyz[:, bone[0]] - xyz[:, bone[1]], axis=1)
        assert np.median(length) == pytest.approx(metres, abs=0.11)


@pytest.mark.parametrize("backend", ["auto", "onnxruntime"])  # INT8 where it runs, and FP32
def test_the_empty_bag_yields_nobody(mmhri, data, backend):
    pytest.importorskip("rosbags")
    bag = data / "realsense/single_depth_color_640x480.bag"
    [frame] = open_source(bag)
    assert (frame.depth > 0).mean() > 0.9
    lines = mmhri("run", bag, "--poses", "-", "--backend", backend).lines
    assert [line["person"] for line in lines] == [None]


def test_every_raised_hand_is_reported_once_and_standing_still_is_not(mmhri, data):
    clips = data / "iri_gesture/val"
    raised = sorted(clips.glob("attention/*.mp4"))
    events = mmhri("run", *raised, *clips.glob("static/*.mp4")).lines
    assert [event["source"] for event in events] == [str(clip) for clip in raised]
    assert {event["label"] for event in events} <= {"raise_left", "raise_right"}
