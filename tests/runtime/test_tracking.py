"""The tracker's decisions, with networks that read the answer from the picture."""

import numpy as np
import pytest

from mmhri.runtime import Frame, Intrinsics
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.papnet import PoseStages, Proposal
from mmhri.runtime.people.tracking import Tracker

BODY = np.array([[0, -0.4], [0, 0], [0.35, 0], [-0.35, 0], [0.4, 0.5], [-0.4, 0.5],
                 [0.4, 1], [-0.4, 1], [0.2, 1], [-0.2, 1]])  # fmt: skip


class Oracle(PoseStages):
    """``people`` are (x, size); it attends to the largest, and poses whoever is in the crop."""

    def __init__(self, peak=1.0, log_odds=None, score=0.9):
        self.score = score
        self.people, self.looks, self.min_confidence, self.pose_size = [], 0, 0.45, 8
        self.peak, self.verifier = peak, log_odds and (lambda crop: [log_odds])

    def attention_job(self, color, depth, view):
        self.looks += 1
        x, size = max(self.people, key=lambda person: person[1], default=(0, 0))
        attention = np.zeros((640, 640), np.float32)
        attention[200 - size // 2 : 200 + size, x - size // 2 : x + size // 2] = self.peak
        return lambda: Proposal(attention, Square(320, 320, 640))

    def joints_in(self, color, square, mirrored=False):
        x, size = min(self.people, key=lambda person: abs(person[0] - square.x), default=(-999, 1))
        score = self.score * (abs(x - square.x) < square.side / 3)
        return np.column_stack([BODY * size + (x, 200), np.full(10, score)])


def ids(script, oracle=None):
    oracle = oracle or Oracle()
    tracker, color, seen = Tracker(oracle), np.zeros((480, 640, 3), np.uint8), []
    for index, oracle.people in enumerate(script):
        pose = tracker.update(Frame(color, index / 10))
        seen.append(pose and pose.person)
    return seen


def test_a_walking_person_keeps_their_id_and_needs_few_looks():
    oracle = Oracle()
    assert set(ids([[(100 + 10 * step, 80)] for step in range(40)], oracle)) == {1}
    assert oracle.looks <= 11


def test_two_equal_people_do_not_swap():
    script = [[(150, 80 + 5 * (step % 2)), (450, 83)] for step in range(40)]
    assert set(ids(script)) == {1}


def test_somebody_who_steps_up_takes_over_once():
    seen = ids([[(150, 70)]] * 10 + [[(150, 70), (450, 110)]] * 20)
    assert seen == sorted(seen)
    assert (seen[12], seen[20], seen[-1]) == (1, 2, 2)


def test_somebody_who_only_passes_does_not():
    assert set(ids([[(150, 70)]] * 10 + [[(150, 70), (450, 110)]] * 3 + [[(150, 70)]] * 10)) == {1}


def test_a_moment_out_of_sight_keeps_the_id_from_a_bystander():
    both, other = [(150, 90), (500, 60)], [(500, 60)]
    assert ids([both] * 3 + [other] * 3 + [both] * 2) == [1, 1, 1, None, None, None, 1, 1]


def test_an_empty_scene_is_nobody_and_a_newcomer_is_new():
    seen = ids([[(150, 90)]] * 2 + [[]] * 15 + [[(150, 90)]])
    assert seen == [1, 1, *[None] * 15, 2]


@pytest.mark.parametrize(
    ("peak", "log_odds", "person"),
    [(0.3, None, None), (0.3, 3, 1), (0.7, None, 1), (0.7, -3, None), (0.05, 9, None)],
)
def test_the_verifier_settles_doubtful_cases(peak, log_odds, person):
    assert ids([[(150, 90)]], Oracle(peak, log_odds)) == [person]


def test_the_verifier_cannot_vouch_for_a_torso_that_is_not_seen():
    assert ids([[(150, 90)]], Oracle(1.0, 9, score=0.35)) == [None]


@pytest.mark.parametrize(("log_odds", "last"), [(-4, None), (2, 1)])
def test_a_track_that_pre_attention_has_lost_ends_only_if_it_is_a_thing(log_odds, last):
    oracle = Oracle(1.0, log_odds)

    def script():
        yield [(150, 90)]
        oracle.peak = 0.2
        yield from [[(150, 90)]] * 10

    seen = ids(script(), oracle)
    assert (seen[5], seen[-1]) == (1, last)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_useless_depth_gives_no_3d_rather_than_the_origin(value):
    oracle, depth = Oracle(), np.full((480, 640), value, np.float32)
    oracle.people = [(300, 90)]
    frame = Frame(np.zeros((480, 640, 3), np.uint8), 0, depth, Intrinsics(600, 600, 320, 240))
    pose = Tracker(oracle).update(frame)
    assert pose.keypoints is not None
    assert pose.keypoints_3d is None
