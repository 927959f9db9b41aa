import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from mmhri.datasets.tracks import looked_at
from mmhri.runtime.people.joints import WRISTS
from mmhri.runtime.sources.rgbd_folder import write_rgbd_folder
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic import hand
from mmhri.synthetic.demo_scene import DemoScene
from mmhri.synthetic.motion import perform, perform_with_hands
from mmhri.teaching.examples import find_examples, with_some_held_out
from mmhri.teaching.extraction import extracted
from mmhri.teaching.mirroring import mirror_twins, shows_either_hand

MOTIONS = {"hand up": "raise_left", "円 $x$": "circle_right"}


def save(path, motions, seed):
    rng = np.random.default_rng(10**6 + seed)
    xyz, hands, cues = perform_with_hands(rng, motions, gap=(0.6, 1))
    skeletons = np.dstack([xyz + (0, 0.3, 2.5), np.ones(xyz.shape[:2])])
    features = hand.features(hands) * looked_at(xyz)[..., None]
    write_skeletons(path, np.arange(len(xyz)) / 30, skeletons, features)
    return cues


@pytest.fixture
def clips(tmp_path):
    for label, motion in {**MOTIONS, "Idle": None}.items():
        for seed in range(3):
            save(tmp_path / "data" / label / f"{seed}.npz", [motion], seed)
    return tmp_path / "data"


def test_clips_and_a_long_recording_become_a_working_model(mmhri, refused, clips, tmp_path):
    spans = save(clips / "long take.npz", [*MOTIONS.values()] * 4, 7)
    names = {motion: label.upper() for label, motion in MOTIONS.items()}
    rows = [
        f"long take;{s.start:.2f};{s.end:.2f};{names[s.label]}".replace(".", ",") for s in spans
    ]
    (clips / "spans.csv").write_text(
        "\r\n".join(["Recording;Start;End;Label", "", *rows]), "utf-8-sig"
    )
    write_skeletons(clips / "hand up/empty.npz", np.arange(9.0), np.zeros((9, 10, 4)))
    (clips / "hand up/Thumbs.db").touch()
    command = ["teach", clips, "--out", tmp_path / "mine", "--negative", "idle", "--steps", 80]
    command.append("--add")
    # In a process of its own, where no other test has set a default scope.
    program = [sys.executable, "-m", "mmhri", *map(str, command)]
    result = subprocess.run(program, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "empty.npz: nobody is in it" in result.stderr
    assert result.stdout.startswith("On 5 held-out examples")
    assert (tmp_path / "mine.confusion.png").stat().st_size
    save(tmp_path / "new.npz", ["circle_right", "thumbs_up", "raise_left", "stop"], 99)
    events = mmhri("run", tmp_path / "new.npz", "--gestures", tmp_path / "mine").lines
    # The taught gestures take the place of the default ones that they look like.
    assert [event["label"] for event in events] == ["円 $x$", "thumbs_up", "hand up", "stop"]
    refused(command, "mine", "--force")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("0.npz,2,1,wave", ["line 2", "before its start"]),
        ("hand up/0.npz,1,99,wave", ["0.npz from 1 to 99 s", "past the end"]),
        ("lost,1,2,wave", ["no recordings", "lost"]),
    ],
)
def test_bad_spans_are_named_before_training(mmhri, clips, tmp_path, row, words):
    (clips / "spans.csv").write_text(f"recording,start,end,label\n{row}")
    result = mmhri("teach", clips, "--out", tmp_path / "mine")
    assert result.status == 1
    assert all(word in result.err.splitlines()[-1] for word in words)


def test_an_empty_label_and_a_broken_clip_are_both_named(mmhri, clips, tmp_path):
    (clips / "bow").mkdir()
    (clips / "Idle/cut.mp4").write_text("no video")
    error = mmhri("teach", clips, "--out", tmp_path / "mine").err.splitlines()[-1]
    assert "cut.mp4: not a readable video" in error
    assert "bow: this label has no usable clip" in error
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_a_bad_cache_changes_nothing(tmp_path, monkeypatch, fault):
    cache, recording = tmp_path / "cache", tmp_path / "take"
    monkeypatch.setenv("MMHRI_CACHE", str(cache))
    write_rgbd_folder(recording, islice(DemoScene().frames(), 2))
    [first] = extracted([recording])
    [cached] = cache.rglob("*.npz")
    cached.write_bytes(cached.read_bytes()[:100])
    if fault == "unwritable":  # even for root, a file cannot be a folder
        monkeypatch.setenv("MMHRI_CACHE", str(cached))
    [second] = extracted([recording])
    assert first.skeletons.any()
    assert np.array_equal(second.skeletons, first.skeletons)


def performed(motions):
    """Give a stream of one example for each label's each motion."""
    streams = []
    for label, listed in enumerate(motions.values()):
        for seed, motion in enumerate(listed):
            xyz, [span] = perform(np.random.default_rng(seed), [motion])
            skeletons = np.dstack([xyz + (0, 0, 2), np.ones(xyz.shape[:2])]).astype(np.float32)
            stream = dict(skeletons=skeletons, hands=None, classes=list(motions), unsure=[])
            labelled = dict(labels=[label], spans=[30 * np.array(span[1:5])], arms=[span.arms])
            streams.append(stream | {key: np.array(value) for key, value in labelled.items()})
    return streams


def higher_hand(stream):
    """Score two labels: the left hand is up, and the right one is."""
    return -stream["skeletons"][:, WRISTS, 1]


def test_mirror_images_are_used_only_if_the_examples_use_both_hands():
    left, right = ["raise_left"] * 3, ["raise_right"] * 3
    assert shows_either_hand(performed(dict(up=left + right, cross=["cross_hands"] * 3)))
    assert not shows_either_hand(performed(dict(up=left, down=right, cross=["cross_hands"])))


@pytest.mark.parametrize(
    ("motions", "twins"),
    [
        (dict(port=["raise_left"] * 6, star=["raise_right"] * 6), dict(port="star", star="port")),
        (dict(left=["raise_left"], right=["raise_right"]), dict(left="right", right="left")),
        (dict(a=["raise_left", "raise_right"] * 3, b=["cross_hands"]), {}),
        (dict(a=["raise_left"] * 6, b=["raise_left", "raise_right"] * 3), None),
        (dict(a_left=["raise_left"], b=["raise_left", "raise_right"]), None),
    ],
)
def test_labels_swap_in_a_mirror_or_forbid_one(motions, twins):
    assert mirror_twins(performed(motions), list(motions), higher_hand) == twins


def test_people_are_held_out_whole(tmp_path):
    for label in ("a", "b"):
        (tmp_path / label).mkdir()
        for name in ("ann_1", "ann_2", "bo_1", "cy_1", "cy_2"):
            (tmp_path / label / f"{name}.mp4").touch()
    examples = with_some_held_out(find_examples(tmp_path, []).examples)
    assert [each.recording.stem for each in examples if each.held_out] == ["cy_1", "cy_2"] * 2
