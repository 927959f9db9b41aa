import numpy as np
import pytest

from mmhri.runtime.gestures.clock import Resampler, resample
from mmhri.runtime.gestures.triggers import TriggerSettings, firings, new_trigger
from mmhri.runtime.gestures.windows import SlidingWindow, Windowing


@pytest.mark.parametrize(
    ("ticks", "settings", "expected"),
    [
        ("..aaaaaaaaaaaa", {}, [3]),  # at half the cap, once
        ("a.a.a.a.a.a.", {}, []),
        ("aaaa..aaaa", {}, [1]),  # falls to half the cap, not below it
        ("aaaa...aaaa", {}, [1, 7]),
        ("aaaa...aaaa", dict(rearm=0), [1]),
        ("aaaa....aaaa", dict(rearm=0), [1, 9]),
        ("aaaa....aaaa....aaaa", dict(cooldown=10), [1, 17]),
        ("aaabbb", {}, [1, 5]),  # b's cap is 6
        ("aaa..aaa", dict(settling=3), [6]),
        ("aaaabbbbbb", dict(rearm=0, exclusive=True), [1]),
        ("aaaa....bbb", dict(rearm=0, exclusive=True), [1, 10]),
        ("aaa....aaa", dict(release=5), [1]),  # a short absence is the same gesture
        ("aaa.....aaa", dict(release=5), [1, 9]),
        ("aaabbbb.....", dict(release=5), [1]),  # one motion, one event
        ("aaabbbbbb", dict(release=5), [1, 7]),  # b outlasts a, and is heard
    ],
)
def test_accumulator(ticks, settings, expected):
    scores = np.array([[0.9 if tick == name else 0.1 for name in "ab"] for tick in ticks])
    assert [
        tick for tick, _ in firings(scores, TriggerSettings(0.4, [4, 6], **settings))
    ] == expected


def test_a_holding_trigger_never_acts_within_its_patience(rng):
    scores = np.repeat(rng.random((300, 2)), rng.integers(1, 12, 300), axis=0).tolist()
    trigger = new_trigger(TriggerSettings(0.7, [6, 10], release=8))
    safe_until, changes = 0, 0
    for tick, row in enumerate(scores):
        safe_until = max(safe_until, tick + trigger.patience - 1)
        before = set(trigger.spent)
        trigger.update(row)
        if trigger.spent != before:
            changes += 1
            assert tick >= safe_until
    assert changes > 50


def test_resampling_follows_a_straight_line_at_any_rate(rng):
    for _ in range(20):
        times = 5 + np.cumsum(rng.uniform(0.005, 0.2, 40))
        skeletons = np.ones((40, 10, 4), np.float32)
        skeletons[..., 0] = (times - times[0])[:, None]
        resampler = Resampler()
        live = np.array([tick for row in zip(times, skeletons) for tick in resampler.update(*row)])
        assert live[:, 0, 0] == pytest.approx(np.arange(len(live)) / 30, abs=0.004)
        assert resample(times, skeletons) == pytest.approx(live, abs=1e-5)


def test_a_missing_joint_is_not_blended_with_the_origin():
    skeletons = np.full((3, 10, 4), 2, np.float32)
    skeletons[1, 6] = 0
    assert set(resample(np.array([0, 0.1, 0.2]), skeletons)[:, 6, 0]) == {0, 2}


def test_the_papers_windows_make_a_score_wait_20_to_39_ticks():
    ticks = np.arange(200)
    waits = Windowing(100, 20, 20).scored_at(ticks) - ticks
    assert (waits.min(), waits.max()) == (20, 39)
    assert np.arange(100)[Windowing(100, 20, 20).kept].tolist() == list(range(60, 80))


def test_live_windows_are_the_offline_ones(rng):
    stream, windowing = rng.random((130, 10, 4), np.float32), Windowing(100, 20, 20)
    sliding = SlidingWindow(windowing)
    live = [window[0].copy() for window in map(sliding.update, stream) if window is not None]
    assert len(live) == 6
    assert np.array_equal(live, windowing.cover(stream)[:6])
