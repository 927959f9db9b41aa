"""The program that ends docs/running.md, on clips of people who give its commands."""

import sys

import pytest

# A class of IRI's, and what the program should say first. Its people face the camera, so their
# left is the robot's right.
COMMANDS = {
    "stop": "halt",
    "greeting": "approach person 1",
    "come": "approach person 1",
    "left": "turn 90 degrees clockwise",
    "right": "turn -90 degrees clockwise",
    "yes": "confirmed",
}


@pytest.fixture
def obey(root, monkeypatch, capsys):
    program = (root / "docs/running.md").read_text().split("```python")[-1].split("```")[0]

    def run(source):
        monkeypatch.setattr(sys, "argv", ["obey.py", str(source)])
        exec(program, {})
        return capsys.readouterr().out.splitlines()

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_it_obeys_most_people_and_misunderstands_none(obey, data, name):
    clips = sorted((data / "iri_gesture/train" / name).glob("*_4m_*.mp4"))[:3]
    said = [set(obey(clip)) - {"go on"} for clip in clips]
    assert all(each <= {COMMANDS[name]} for each in said), said
    assert sum(map(bool, said)) >= 2, said


def test_it_does_nothing_unless_told(obey, data):
    assert obey(data / "iri_gesture/val/static/S3_static_2_4m_full.mp4") == []


def test_it_does_nothing_for_a_raised_hand(obey, data):
    assert obey(data / "iri_gesture/val/attention/S3_attention_2_4m_full.mp4") == []


def test_it_halts_when_it_cannot_see(obey, tmp_path):
    (tmp_path / "night.pgm").write_bytes(b"P5 64 48 255 " + bytes(64 * 48))
    assert obey(tmp_path / "night.pgm") == ["halt: the camera is dark"]
