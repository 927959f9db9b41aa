"""The tracker's decisions, with stages that read the answer from a script."""

from dataclasses import dataclass

import numpy as np
import pytest

from mmhri.runtime import Frame, Intrinsics
from mmhri.runtime.people import joints
from mmhri.runtime.people.settings import TrackerSettings
from mmhri.runtime.people.stages import Sighting, StageSettings
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.poses import Hand

BODY = np.array([[0, -0.4], [0, 0], [0.35, 0], [-0.35, 0], [0.4, 0.5], [-0.4, 0.5],
                 [0.4, 1], [-0.4, 1], [0.2, 1], [-0.2, 1]])  # fmt: skip
RED, BLUE = (40, 40, 200), (200, 60, 40)
LENS = Intrinsics(600, 600, 320, 240)


@dataclass
class Actor:
    x: float
    size: float = 80
    facing: float = 0.9
    shirt: tuple = RED
    raised: bool = False
    score: float = 0.9  # the finder's
    presence: float = 0.9  # the pose stage's
    distance: float = 2.0

    @property
    def keypoints(self):
        body = BODY.copy()
        if self.raised:
            body[[joints.RIGHT_ELBOW, joints.RIGHT_WRIST]] = (-0.7, 0), (-0.7, -0.5)
        return np.column_stack([body * self.size + (self.x, 200), np.full(10, 0.9)])

    def paint(self, color, depth):
        rows = slice(int(200 - 0.7 * self.size), int(200 + 1.2 * self.size))
        columns = slice(max(int(self.x - 0.4 * self.size), 0), int(self.x + 0.4 * self.size))
        color[rows, columns], depth[rows, columns] = self.shirt, self.distance
        x, y = self.keypoints[joints.RIGHT_WRIST, :2].astype(int)
        color[y - 12 : y + 12, x - 12 : x + 12] = 255


class Stage:
    """Later actors stand in front, and hide anybody whose neck they cover."""

    settings = StageSettings(256, 192, 0.2, 0.7, 0.8, 0.3)

    def __init__(self):
        self.actors, self.looks, self.poses = [], 0, 0

    def in_view(self):
        return [
            actor
            for index, actor in enumerate(self.actors)
            if all(abs(actor.x - front.x) > 0.5 * front.size for front in self.actors[index + 1 :])
        ]

    def find_people(self, frame):
        self.looks += 1
        return [Sighting(a.keypoints * (1, 1, 0), a.score, a.facing) for a in self.in_view()]

    def pose_in(self, frame, square):
        self.poses += 1
        actor = min(self.in_view(), key=lambda a: abs(a.x - square.x), default=Actor(-999))
        framed = abs(actor.x - square.x) < square.side / 4
        return Sighting(actor.keypoints, actor.presence * framed, actor.facing)


class Play:
    """Runs a tracker at 10 frames a second."""

    def __init__(self, with_depth=False, **settings):
        self.stage, self.with_depth, self.time = Stage(), with_depth, 0.0
        self.tracker = Tracker(self.stage, TrackerSettings(**settings))

    def step(self, actors):
        self.stage.actors, self.time = actors, self.time + 0.1
        color, depth = np.full((480, 640, 3), 110, np.uint8), np.full((480, 640), 9, np.float32)
        for actor in actors:
            actor.paint(color, depth)
        extra = (depth, LENS) if self.with_depth else ()
        return self.tracker.update(Frame(color, self.time, *extra))

    def ids(self, script):
        return [pose and pose.person for pose in map(self.step, script)]

    def places(self, script):
        return [pose and round(pose.keypoints[joints.NECK, 0]) for pose in map(self.step, script)]

    def id_at(self, x):
        return min(self.tracker.people, key=lambda p: abs(p.box[::2].mean() - x)).person


def test_a_walking_person_keeps_their_id_and_needs_few_looks():
    play = Play()
    assert set(play.ids([[Actor(100 + 10 * step)] for step in range(40)])) == {1}
    assert play.stage.looks <= 14


def test_a_still_scene_costs_less_than_a_moving_one_and_an_empty_one_least():
    def runs(script):
        play = Play()
        play.ids(script)
        return play.stage.looks + play.stage.poses

    moving = runs([[Actor(300 + 8 * (step % 2))] for step in range(60)])
    assert runs([[]] * 60) < runs([[Actor(300)]] * 60) < moving / 2


def test_six_moving_people_get_at_most_twice_the_runs_of_one():
    def runs(count):
        play = Play()
        play.ids([[Actor(60 + 100 * i + 8 * (t % 2), 50) for i in range(count)] for t in range(60)])
        assert len(play.tracker.people) == count
        return play.stage.looks + play.stage.poses

    assert runs(6) <= 2 * runs(1)


def test_small_doubtful_newcomers_wait_for_a_frame_that_has_time():
    play = Play()
    actors = [*(Actor(x, 50, score=0.6, presence=1) for x in (80, 200, 560)), Actor(380, 100)]
    play.step(actors)
    assert (play.stage.looks, play.stage.poses) == (1, 1)
    play.ids([actors] * 2)
    assert len(play.tracker.people) == 4


def test_they_are_found_too_when_every_frame_needs_a_look():
    play = Play(look_interval=0, close_look_interval=0, idle_look_interval=0)
    play.ids([[Actor(80, 50, score=0.6, presence=1), Actor(380, 100)]] * 3)
    assert len(play.tracker.people) == 2


@pytest.mark.parametrize(("x", "score", "count"), [(355, 0.4, 1), (355, 0.6, 2), (450, 0.4, 2)])
def test_a_faint_figure_on_somebody_is_not_another_person(x, score, count):
    play, faint = Play(), Actor(x, 45, score=score, presence=1, shirt=BLUE)
    play.ids([[Actor(300, 100), faint]] * 5)
    assert len(play.tracker.people) == count


def test_a_large_doubtful_newcomer_is_checked_at_once():
    pose = Play().step([Actor(150, 50), Actor(450, 100, score=0.7, presence=1)])
    assert pose.keypoints[joints.NECK, 0] == 450


def test_fingers_that_move_on_a_still_arm_are_read_without_a_new_pose():
    class Reader:
        reads = 0

        def read(self, *_):
            self.reads += 1
            return dict(left=None, right=Hand(None, 1.0, np.array([234, 150, 254, 170])))

    stage, reader, actor = Stage(), Reader(), Actor(300, raised=True)
    stage.actors, tracker = [actor], Tracker(stage, hands=reader)

    def runs(time, finger):
        color = np.full((480, 640, 3), 110, np.uint8)
        actor.paint(color, np.zeros((480, 640)))
        color[157:163, 241:246] = finger
        before = np.array([stage.poses, reader.reads])
        tracker.update(Frame(color, time))
        return ([stage.poses, reader.reads] - before).tolist()

    assert [runs(0.03 * step, 255) for step in range(4)][-1] == [0, 0]
    assert runs(0.12, 220) == [0, 1]


def test_two_equal_people_do_not_swap():
    script = [[Actor(150, 80 + 5 * (step % 2)), Actor(450, 83)] for step in range(40)]
    assert set(Play().places(script)) == {450}


def test_somebody_who_steps_up_takes_over_once():
    seen = Play().ids([[Actor(150, 70)]] * 10 + [[Actor(150, 70), Actor(450, 110)]] * 20)
    assert seen == sorted(seen)
    assert (seen[12], seen[20], seen[-1]) == (1, 2, 2)


def test_somebody_who_only_passes_does_not():
    alone, both = [Actor(150, 70)], [Actor(150, 70), Actor(450, 110)]
    assert set(Play().ids([alone] * 10 + [both] * 3 + [alone] * 10)) == {1}


@pytest.mark.parametrize(
    ("settings", "facing", "x"),
    [({}, 0.9, 150), ({}, 0.1, 450), (dict(require_facing=False), 0.9, 450)],
)
def test_the_nearest_who_faces_the_camera_comes_before_the_nearest(settings, facing, x):
    script = [[Actor(150, 60, facing), Actor(450, 120, facing=0.1)]] * 10
    assert set(Play(**settings).places(script)) == {x}


def test_depth_decides_over_size_and_gives_everybody_a_distance():
    child, adult = Actor(150, 60, distance=1.5), Actor(450, 90, distance=3.0)
    pose = Play(with_depth=True).step([child, adult])
    assert pose.keypoints[joints.NECK, 0] == 150
    assert sorted(person.distance for person in pose.people) == [1.5, 3.0]


@pytest.mark.parametrize("with_depth", [True, False])
def test_nobody_beyond_the_greatest_distance_is_the_interactor(with_depth):
    play = Play(with_depth, max_distance=3.0)
    assert play.ids([[Actor(300, 50, distance=5.0)]] * 3) == [None] * 3
    assert len(play.tracker.people) == 1
    play.tracker.settings.max_distance = 6.0
    assert play.ids([[Actor(300, 50, distance=5.0)]]) == [1]


def test_a_lock_holds_against_a_nearer_person_and_a_raised_hand():
    play, far = Play(), Actor(150, 60)
    play.step([far, Actor(450, 120)])
    play.tracker.settings.lock = play.id_at(150)
    poses = [play.step([far, Actor(450, 120, raised=True)]) for _ in range(20)]
    assert {(pose.keypoints[joints.NECK, 0], pose.challenger) for pose in poses} == {(150, None)}
    assert play.ids([[Actor(450, 120)]] * 20)[-1] is None


def test_a_moment_out_of_sight_keeps_the_floor_from_a_bystander():
    both, other = [Actor(150, 90), Actor(500, 60)], [Actor(500, 60)]
    seen = Play().places([both] * 3 + [other] * 3 + [both] * 2)
    assert seen == [150, 150, 150, None, None, None, 150, 150]


@pytest.mark.parametrize(("frames", "shirt", "person"), [(12, RED, 1), (20, RED, 2), (5, BLUE, 2)])
def test_an_id_outlasts_a_second_out_of_sight_but_not_a_change_of_person(frames, shirt, person):
    seen = Play().ids([[Actor(150)]] * 3 + [[]] * frames + [[Actor(150, shirt=shirt)]] * 5)
    assert (seen[0], seen[4], seen[-1]) == (1, None, person)


@pytest.mark.parametrize("speed", [6, 12, 20])
@pytest.mark.parametrize("front_shirt", [RED, BLUE])
@pytest.mark.parametrize("sizes", [(80, 84), (90, 80)])
def test_ids_survive_a_crossing(speed, front_shirt, sizes):
    play = Play()
    for step in range(400 // speed):
        behind, front = 120 + speed * step, 520 - speed * step
        play.step([Actor(behind, sizes[0]), Actor(front, sizes[1], shirt=front_shirt)])
        if step == 0:
            before = play.id_at(behind), play.id_at(front)
    assert (play.id_at(behind), play.id_at(front)) == before
    assert play.tracker.crowd.last_id == 2


def test_the_interactor_keeps_their_id_behind_a_back_that_stops_for_a_second():
    play = Play()
    path = [*range(100, 320, 20), *[320] * 8, *range(320, 560, 20)]
    seen = play.ids([[Actor(320), Actor(x, 100, 0.1, BLUE)] for x in path])
    assert seen[-1] == seen[0] == play.id_at(320)
    assert play.tracker.crowd.last_id == 2


@pytest.mark.parametrize(("score", "presence", "count"), [(0.5, 1, 1), (0.5, 0.6, 0), (0.9, 0, 0)])
def test_both_stages_must_agree_on_a_doubtful_newcomer(score, presence, count):
    play = Play()
    pose = play.step([Actor(300, score=score, presence=presence)])
    assert (pose is not None) == count == len(play.tracker.people)


@pytest.mark.parametrize(("facing", "heard"), [(0.9, True), (0.1, False)])
def test_a_bystander_who_faces_the_camera_and_raises_a_hand_is_listened_to_once(facing, heard):
    play, near = Play(), Actor(450, 120)
    assert all(play.step([Actor(150, 60, facing), near]).challenger is None for _ in range(5))
    raised = [Actor(150, 60, facing, raised=True), near]
    listened = [play.step(raised).challenger is not None for _ in range(60)]
    assert listened[3:20] == [heard] * 17
    assert not any(listened[35:])
    play.ids([[Actor(150, 60, facing), near]] * 5)
    assert any(play.step(raised).challenger for _ in range(4)) == heard


def test_somebody_who_is_given_the_floor_keeps_it_for_a_while():
    play, both = Play(), [Actor(150, 60), Actor(450, 120)]
    play.ids([both] * 5)
    play.tracker.give_floor(play.id_at(150), play.time)
    seen = play.places([both] * 70)
    assert (set(seen[:45]), seen[-1]) == ({150}, 450)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_useless_depth_gives_no_3d_rather_than_the_origin(value):
    stage, depth = Stage(), np.full((480, 640), value, np.float32)
    stage.actors = [Actor(300)]
    pose = Tracker(stage).update(Frame(np.zeros((480, 640, 3), np.uint8), 0, depth, LENS))
    assert pose.keypoints is not None
    assert pose.keypoints_3d is None


def test_a_doubtful_figure_does_not_outrank_a_sure_person():
    coat, person = Actor(150, size=120, score=0.6, presence=0.7, shirt=BLUE), Actor(450)
    assert set(Play().places([[coat, person]] * 20)[1:]) == {450}
    assert set(Play().places([[coat]] * 20)) == {150}
