"""What a person at the screen sees: the preview window and the progress bars."""

import os
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import tqdm

from mmhri.cli import shared
from mmhri.runtime import open_source
from mmhri.runtime.outputs.preview import preview


@pytest.fixture(scope="module")
def xvfb():
    pytest.importorskip("tkinter", exc_type=ImportError)
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x960x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def in_a_window(xvfb, program, *arguments):
    """Tk keeps its display open until it exits, so it gets a process of its own."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, env=dict(os.environ, DISPLAY=xvfb), timeout=100).returncode


SHOWS_THE_SCENE = """
import os, sys, tkinter
from PIL import ImageGrab
from mmhri.cli import main

update, shown = tkinter.Tk.update, []

def photographed(window):
    update(window)
    shown.append(window)
    if len(shown) == 2:
        window.winfo_pointerxy()  # a round trip, after which the server has drawn everything
        ImageGrab.grab((0, 0, 640, 480), xdisplay=os.environ["DISPLAY"]).save(sys.argv[2])
        window.focus_force()
        window.event_generate("<Escape>")

tkinter.Tk.update = photographed
sys.exit(main(["run", sys.argv[1], "--show"]))
"""


def test_show_draws_the_frame_and_escape_ends_the_run(xvfb, folder, scene, tmp_path):
    assert in_a_window(xvfb, SHOWS_THE_SCENE, folder, tmp_path / "screen.png") == 130
    [screen] = open_source(tmp_path / "screen.png")
    changes = np.abs(screen.color.astype(int) - scene.filmed[1].color).max(axis=2)
    assert np.median(changes) < 8
    assert 0.002 < (changes > 60).mean() < 0.2  # the skeleton and its labels


def test_show_without_a_display_says_so(monkeypatch):
    pytest.importorskip("tkinter", exc_type=ImportError)
    monkeypatch.setenv("DISPLAY", "")
    with pytest.raises(ValueError, match="--show needs a display"), preview("mmhri"):
        pass


def test_a_terminal_gets_a_bar_with_a_time_estimate_and_a_log_gets_none(
    folder, capsys, monkeypatch
):
    monkeypatch.setattr(shared, "BAR_DELAY", 0)
    monkeypatch.setattr(tqdm, "tqdm", partial(tqdm.tqdm, mininterval=0))
    assert len(list(shared.with_progress(open_source(folder)))) == 3
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert len(list(shared.with_progress(open_source(folder)))) == 3
    assert "2/3 [00:0" in (shown := capsys.readouterr().err)
    assert "<00:0" in shown
