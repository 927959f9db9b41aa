import threading
from types import SimpleNamespace

import numpy as np
import pytest

from mmhri.runtime import Frame, Intrinsics, Pose
from mmhri.runtime.interactions.detector import Interaction
from mmhri.runtime.interactions.interactor import hand_on
from mmhri.runtime.interactions.watcher import InteractionWatcher
from mmhri.runtime.people.crops import upper_body_box

XY = np.array([[100, 40], [100, 70], [125, 70], [75, 70], [130, 105], [70, 105],
               [135, 135], [65, 135], [115, 150], [85, 150]], float)  # fmt: skip
HER, HIM, CUP = np.array([[55, 20, 145, 300], [150, 20, 250, 300], [130, 120, 150, 140]], float)


def play(watcher, count, person=lambda index: 1):
    depth, events = np.full((320, 320), 3, np.float32), []
    depth[120:140, 130:150] = 2
    for index in range(count):
        frame = Frame(
            np.zeros((320, 320, 3), np.uint8), index / 2, depth, Intrinsics(100, 100, 100, 100)
        )
        pose = Pose(person(index), np.column_stack([XY, np.ones(10)]), None, upper_body_box(XY))
        events += watcher.update(index, frame, pose)
    return events + watcher.finish()


def watcher_with(within):
    return InteractionWatcher(lambda: SimpleNamespace(within=within))


def watching(scores):
    def detect(color, view, threshold):
        found = [(HER, "hold", next(remaining)), (HIM, "look", 0.9)]
        return [Interaction(h, CUP, "cup", verb, "obj", s) for h, verb, s in found if s > threshold]

    remaining, watcher = iter(scores), watcher_with(detect)
    watcher.reset(live=False)
    return watcher


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0.9, 0, 0.9, 0], []),
        ([0.25] * 4, []),
        ([0, 0.9, 0.9, 0.25, 0, 0.9, 0, 0, 0], [("start", 2), ("end", 7)]),
        ([0.9] * 4, [("start", 1), ("end", 3)]),
    ],
)
def test_only_the_interactors_lasting_interactions_are_events(scores, expected):
    events = play(watching(scores), len(scores))
    assert [(event.type, event.frame) for event in events] == [
        (f"interaction_{change}", frame) for change, frame in expected
    ]
    for event in events:
        assert (event.label, event.object_label, event.object) == ("hold", "cup", CUP.tolist())
        assert event.object_3d == pytest.approx([0.8, 0.6, 2])
        assert event.hand == "left"


def test_a_new_person_ends_the_last_ones_interactions():
    events = play(watching([0.9] * 6), 6, lambda index: 1 + index // 3)
    assert [(event.frame, event.person) for event in events] == [(1, 1), (3, 1), (4, 2), (5, 2)]


def test_a_live_stream_never_waits_for_the_detector():
    looking, played, calls = threading.Event(), threading.Event(), []

    def stuck(color, view, threshold):
        looking.set()
        calls.append(played.wait(30))
        return []

    def person(index):
        assert index == 0 or looking.wait(30)
        return 1

    watcher = watcher_with(stuck)
    assert play(watcher, 20, person) == []
    played.set()
    watcher.worker.shutdown()
    assert calls == [True]


def test_looks_are_around_the_whole_person_and_every_other_is_mirrored():
    views = []
    watcher = watcher_with(lambda color, view, threshold: views.append(view) or [])
    watcher.reset(live=False)
    pose = Pose(1, np.column_stack([XY, np.ones(10)]), None, upper_body_box(XY))
    for index in range(3):
        watcher.update(index, Frame(np.zeros((720, 1280, 3), np.uint8), index), pose)
    assert [view.mirrored for view in views] == [False, True, False]
    assert views[0].shows(np.array([HER, CUP])).tolist() == [1, 1]
    assert views[0].sides.max() < 3 * (HER[3] - HER[1])


@pytest.mark.parametrize(
    ("verb", "box", "wrist_score", "hand"),
    [
        ("hold", [50, 130, 70, 150], 1, "right"),
        ("hold", [70, 130, 130, 150], 1, "both"),
        ("hold", [90, 20, 110, 40], 1, None),
        ("hold", [50, 130, 70, 150], 0.1, None),
        ("sit", [50, 130, 150, 250], 1, None),
    ],
)
def test_the_hand_is_one_that_is_seen_at_the_object(verb, box, wrist_score, hand):
    keypoints = np.column_stack([XY, np.ones(10)])
    keypoints[6:8, 2] = wrist_score
    assert hand_on(Interaction(HER, np.array(box), "cup", verb, "obj", 1), keypoints) == hand
