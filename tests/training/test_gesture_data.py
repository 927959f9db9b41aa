"""How the default gestures' footage becomes labelled windows."""

import numpy as np
import pytest

from mmhri.datasets.commands import CommandClipDataset
from mmhri.datasets.refilming import OtherCamera
from mmhri.datasets.streams import UNKNOWN
from mmhri.datasets.transforms.windows import CoreTargets
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic import hand
from mmhri.synthetic.motion import perform_with_hands


@pytest.mark.parametrize("seed", range(6))
def test_another_camera_keeps_a_scene_still_and_in_its_place(seed):
    picture = np.full((240, 320, 3), 60, np.uint8)
    picture[60:120, 40:120] = 200
    camera = OtherCamera(np.random.default_rng(seed), (0.5, 0.5))
    for shown in (camera(picture).mean(2) for _ in range(2)):
        assert len(shown) == 120
        shown = shown[:, ::-1] if camera.mirrored else shown
        left, right = np.array_split(shown[35:55], 2, axis=1)
        assert left.mean() > right.mean() + 20


@pytest.mark.parametrize(("label", "at_once"), [("wave", UNKNOWN), ("stop", 1)])
def test_only_a_held_gesture_is_scored_as_soon_as_a_stream_begins_in_it(label, at_once):
    window = dict(
        classes=[label],
        labels=[0],
        spans=[(0, 200, 20, 190)],
        arms=[(1, 0)],
        unsure=np.zeros(0, int),
        past_positions=np.full(100, 50),
        positions=np.arange(50, 150),
    )
    targets = CoreTargets(repeated=["wave"])(window)["targets"]
    assert (targets[5, 0], targets[40, 0]) == (at_once, 1)


def test_takes_share_a_clips_label_unless_the_hand_that_tells_it_was_not_seen(tmp_path, rng):
    performance = perform_with_hands(rng, ["thumbs_up"])
    skeletons = np.dstack([performance.joints + (0, 0, 2), np.ones(performance.joints.shape[:2])])
    times, hands = np.arange(len(skeletons)) / 30, hand.features(performance.hands)
    for folder, seen in (("iri", hands), ("iri/take1", hands), ("iri/take2", 0 * hands)):
        write_skeletons(tmp_path / folder / "yes/clip.npz", times, skeletons, seen)
    dataset = CommandClipDataset(
        {"iri/yes/": ("thumbs_up", 0.1)}, needs_hands=["thumbs_up"], data_root=str(tmp_path)
    )
    assert [stream["labels"].tolist() for stream in dataset.streams] == [[0], [0]]
