import json
import signal
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from mmhri.runtime import Annotator, Event, InputError, Pipeline, Result
from mmhri.runtime.outputs.browser import BrowserView
from mmhri.runtime.sources.skeleton_file import write_skeletons


def get(url, path, **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


@pytest.fixture
def view():
    with BrowserView(0) as view:
        yield view


def test_it_serves_the_newest_picture_and_the_events(view, scene):
    assert json.loads(get(view.url, "/state.json")[1])["result"] is None
    frame = scene.filmed[0]
    result = Pipeline().update(frame)
    view.update(frame, result)
    served = cv2.imdecode(np.frombuffer(get(view.url, "/picture.jpg")[1], np.uint8), 1)
    drawn = Annotator().update(frame, result)
    marked = (drawn != frame.color).any(axis=2)
    assert (
        cv2.absdiff(served, drawn)[marked].mean() < cv2.absdiff(served, frame.color)[marked].mean()
    )

    lost = Event(0, 2.0, "health", "lost", 1.0, None)
    view.update(None, Result(0, 2.0, None, [lost], camera="lost"))
    state = json.loads(get(view.url, "/state.json")[1])
    assert state["result"]["camera"] == state["events"][0]["label"] == "lost"
    assert get(view.url, "/picture.jpg")[0] == 404


def test_it_is_for_this_machine_only(view):
    assert view.server.socket.getsockname()[0] == "127.0.0.1"
    assert get(view.url, "/", Host="localhost:9000")[0] == 200  # as through an SSH tunnel
    assert get(view.url, "/state.json", Host="another-site.example")[0] == 403
    assert get(view.url, "/browser.py")[0] == 404


def test_addresses_that_cannot_be_used(view):
    with pytest.raises(InputError, match=r"cannot serve there: .* in use"):
        BrowserView(urlsplit(view.url).port)
    for address in ("99999", "localhost:http", "http://localhost/"):
        with pytest.raises(InputError, match="HOST:PORT"):
            BrowserView(address)


def test_the_command_plays_a_recording_at_its_own_speed(tmp_path):
    write_skeletons(tmp_path / "a.npz", np.arange(3000) / 30, np.zeros((3000, 10, 4)))
    command = [sys.executable, "-m", "mmhri", "run", "a.npz", "--serve", "0"]
    started = time.monotonic()
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            url, played = process.stderr.readline().split()[-1], 0
            while played < 1:
                time.sleep(0.1)
                result = json.loads(get(url, "/state.json")[1])["result"]
                played = result["time"] if result else 0
            assert played < time.monotonic() - started
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
