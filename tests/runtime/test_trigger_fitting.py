import numpy as np

from mmhri.evaluation.triggers import ScoredStream, fit_trigger, tally_streams
from mmhri.runtime.gestures.triggers import TriggerSettings

START = TriggerSettings(threshold=0.4, caps=[30], rearm=0.0)


def stream(bumps):
    """Each bump is a score, its ticks, and whether it is a gesture. They lie 100 ticks apart."""
    scores, spans = np.zeros((100 * len(bumps), 1)), []
    for index, (score, ticks, is_gesture) in enumerate(bumps):
        scores[100 * index : 100 * index + ticks] = score
        if is_gesture:
            spans.append((100 * index, 100 * index + 40))
    return ScoredStream(scores, np.arange(len(scores)), np.array(spans), np.zeros(len(spans), int))


def test_the_fitted_trigger_parts_gestures_from_weak_and_from_brief_look_alikes():
    streams = [stream([(0.75, 12, True), (0.65, 20, False), (0.99, 4, False)] * 3)]
    assert tally_streams(streams, START).f1 == 0
    fitted = fit_trigger(streams, START)
    assert (fitted.threshold, fitted.caps) == (0.7, [10])  # the quickest that ignores 4 ticks
    assert tally_streams(streams, fitted).f1 == 1


def test_caps_that_are_kept_leave_only_the_threshold_to_fit():
    fitted = fit_trigger([stream([(0.85, 20, True), (0.75, 20, False)])], START, keep_caps=True)
    assert (fitted.threshold, fitted.caps) == (0.8, [30])
