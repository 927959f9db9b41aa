import json

import numpy as np
import pytest

from mmhri.annotations.spans import read_spans, write_spans
from mmhri.evaluation.triggers import Tally, calibrated_ap, trigger_ap
from mmhri.runtime import InputError

CLEAN = "recording,start,end,label\na.mp4,1.5,2.5,wave\na.mp4,4,5,stop\nb.mp4,,,\n"


def test_matching_counts_by_hand():
    tally = Tally()
    spans = [(0, 10, "a"), (11, 21, "a"), (30, 40, "b"), (50, 60, "b")]
    # The first is late but within 20%, the third repeats, and the fourth names the wrong gesture.
    tally.add([(11.5, "a"), (15, "a"), (16, "a"), (35, "a"), (62.5, "b")], spans, 3600)
    assert tally.delays == [11.5, 4]
    assert (tally.precision, tally.recall, tally.false_per_hour) == (0.4, 0.5, 3)
    expected = {("a", "a"): 2, (None, "a"): 1, ("b", "a"): 1, ("b", None): 1, (None, "b"): 1}
    assert +tally.confusion == expected


def test_trigger_ap_by_hand():
    def tally_at(threshold):
        events = [(1, "a", 0.95), (5, "a", 0.75), (11, "a", 0.55)]
        tally = Tally()
        tally.add([e[:2] for e in events if e[2] > threshold], [(0, 2, "a"), (10, 12, "a")], 20)
        return tally

    assert trigger_ap(tally_at) == pytest.approx(0.5 * 1 + 0.5 * 2 / 3)


def test_calibrated_ap_by_hand():
    scores, truth = np.arange(6, 0, -1)[:, None], np.array([1, 0, 0, 1, 0, 0], bool)[:, None]
    assert calibrated_ap(scores, truth) == pytest.approx((1 + 2 / (2 + 2 / 2)) / 2)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t").replace("wave", "Wave"),
        "Spans of Tuesday\n\n" + CLEAN.replace("recording,start", "Recording, START") + ",,,\n\n",
    ],
)
def test_spans_however_they_were_saved(tmp_path, text):
    (tmp_path / "spans.csv").write_bytes(text.encode())
    expected = {"a.mp4": [(1.5, 2.5, "wave"), (4, 5, "stop")], "b.mp4": []}
    assert read_spans(tmp_path / "spans.csv") == expected


@pytest.mark.parametrize("row", ["a,3,2,wave", "a,soon,2,wave", "a,1,5,2,5,wave", "a,1,2,"])
def test_a_bad_span_names_its_line(tmp_path, row):
    (tmp_path / "spans.csv").write_text(CLEAN + row)
    with pytest.raises(InputError, match=r"spans\.csv: line 5"):
        read_spans(tmp_path / "spans.csv")


def test_the_evaluate_command(mmhri, refused, tmp_path):
    def write(*events):
        rows = [
            dict(source=s, time=t, type="gesture", label=name, score=0.95) for s, t, name in events
        ]
        (tmp_path / "events").write_text("\n".join(map(json.dumps, rows)))
        return ["evaluate", "gestures", tmp_path, tmp_path / "events"]

    (tmp_path / "spans.csv").write_text(CLEAN)
    out = mmhri(*write(("x/a.mp4", 2, "wave"), ("x/b.mp4", 1, "stop"), ("x/b.mp4", 3, "stop"))).out
    for line in ("P_trig: 33.33", "R_trig: 50.00", "F1: 40.00", "start to event: 0.50"):
        assert line in out
    refused(write(("c.mp4", 2, "wave")), "line 1", "c.mp4")
    refused(write(("a.mp4", float("nan"), "wave")), "line 1", "expected a number")
    refused(write(("a.mp4", 2, None)), "line 1", "no label")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])  # the second is PowerShell's
def test_the_spans_that_record_wrote_are_scored(mmhri, refused, tmp_path, monkeypatch, encoding):
    def scored(truth, *sources):
        rows = [dict(source=source, time=2, type="gesture", label="wave") for source in sources]
        text = "".join(json.dumps(row) + "\r\n" for row in rows)
        (tmp_path / "events.jsonl").write_bytes(text.encode(encoding))
        return ["evaluate", "gestures", truth, tmp_path / "events.jsonl"]

    for take in ("takes/one", "takes/two"):
        (tmp_path / take).mkdir(parents=True)
        write_spans(tmp_path / take / "spans.csv", [(".", 1, 3, "wave")])
    monkeypatch.chdir(tmp_path / "takes/one")
    for source in (".", "one", "one/", "..\\takes\\one", "/elsewhere/one"):
        assert "F1: 100.00" in mmhri(*scored("spans.csv", source)).out
    assert "F1: 100.00" in mmhri(*scored("..", "takes/one", "takes/two")).out
    assert "R_trig: 50.00" in mmhri(*scored("..", "takes/two")).out
    refused(scored(".", "takes/two"), "takes/two has no row")
