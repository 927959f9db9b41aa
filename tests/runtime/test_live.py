"""Cameras, which are servers of our own on the loopback interface."""

import base64
import json
import re
import signal
import socket
import socketserver
import struct
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from itertools import count, islice

import av
import cv2
import numpy as np
import pytest

from mmhri.runtime import InputError, open_source
from mmhri.runtime.outputs.json_lines import json_lines
from mmhri.runtime.outputs.video import video_file
from mmhri.runtime.sources import Source
from mmhri.runtime.urls import safe_name

TENTH = Fraction(1, 10)
PICTURE = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
JPEG = cv2.imencode(".jpg", PICTURE)[1].tobytes()
LARGE_JPEG = cv2.imencode(".jpg", np.tile(PICTURE, (8, 8, 1)))[1].tobytes()


@contextmanager
def serving(talk):
    """Give the address of a server that calls ``talk(handler)`` for each connection."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                talk(self)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def request_to(handler):
    lines = []
    while (line := handler.rfile.readline()).strip():
        lines.append(line.decode())
    return "".join(lines)


def mjpeg(fps, multipart=True, login=None):
    def talk(handler):
        request = request_to(handler)
        if login and base64.b64encode(login.encode()).decode() not in request:
            handler.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n')
            return
        kind = b"multipart/x-mixed-replace; boundary=frame" if multipart else b"video/x-motion-jpeg"
        handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: %s\r\n\r\n" % kind)
        part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(JPEG)
        start = time.monotonic()
        for index in count(1):
            handler.wfile.write(part + JPEG + b"\r\n" if multipart else LARGE_JPEG)
            time.sleep(max(start + index / fps - time.monotonic(), 0))

    return talk


def rtsp_behind_a_firewall(handler):
    """Agree to send H.264 over UDP or over TCP, but deliver it only over TCP."""
    sdp = "v=0\r\ns=a\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:a\r\n"
    over_tcp = False
    while request := request_to(handler):
        reply, body = f"CSeq: {re.search(r'CSeq: (.*)', request)[1]}\nSession: 1\r\n", ""
        if request.startswith("DESCRIBE"):
            reply, body = f"{reply}Content-Length: {len(sdp)}\r\n", sdp
        if request.startswith("SETUP"):
            transport = re.search(r"Transport: [^\r]*", request)[0]
            reply, over_tcp = f"{reply}{transport}\r\n", "TCP" in transport
        handler.wfile.write(f"RTSP/1.0 200 OK\r\n{reply}\r\n{body}".encode())
        if request.startswith("PLAY") and over_tcp:
            break
    else:
        return
    encoder, sequence = av.CodecContext.create("libx264", "w"), count()
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 64, 64, "yuv420p", TENTH
    encoder.options = dict(tune="zerolatency", threads="1")
    for index in count():
        [packet] = encoder.encode(av.VideoFrame.from_ndarray(np.full_like(PICTURE, 99)))
        units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
        for unit in units:
            kind = 96 | 0x80 * (unit is units[-1])  # the marker ends a frame
            rtp = struct.pack(">BBHII", 0x80, kind, next(sequence), 9000 * index, 1) + unit
            handler.wfile.write(b"$\0" + struct.pack(">H", len(rtp)) + rtp)
        time.sleep(0.02)


@pytest.fixture
def refusing():
    """The address of a camera that is switched off."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def first_frames(url, number):
    with closing(iter(open_source(url))) as frames:
        return [(time.monotonic(), frame) for frame in islice(frames, number)]


@pytest.mark.parametrize("multipart", [True, False])
def test_an_mjpeg_cameras_time_is_the_real_one(multipart):
    with serving(mjpeg(5, multipart)) as address:
        *_, (start, first), _, _, _, (end, last) = first_frames(f"http://{address}/video", 9)
    assert end - start > 0.6
    assert last.time - first.time == pytest.approx(end - start, rel=0.25)


def test_rtsp_works_where_udp_is_blocked_and_keeps_the_cameras_clock():
    with serving(rtsp_behind_a_firewall) as address:
        frames = [frame for _, frame in first_frames(f"rtsp://{address}/live", 8)]
    assert frames[-1].color.mean() == pytest.approx(99, abs=3)
    tenths = 10 * (frames[-1].time - frames[-2].time)
    assert tenths == pytest.approx(max(round(tenths), 1), abs=1e-3)


def test_a_password_with_a_slash_logs_in():
    with serving(mjpeg(50, login="admin:a/b#c?d")) as address:
        assert first_frames(f"http://admin:a/b#c?d@{address}/video", 1)


SECRET_URLS = [
    "rtsp://admin:hunter2@{}/live",
    "rtsp://admin:hun@ter2@{}/live",
    "rtsp://admin:hun/ter2@{}/live",
    "rtsp://hunter2@{}",
    "rtsp://{}/user=admin_password=hunter2_channel=1_stream=0.sdp",
    "rtsp://{}/live/hunter2",
    "http://{}/video.cgi?loginuse=admin&loginpas=hunter2",
    "http://{}/video?auth=hunter2",
    "http://{}/video;jsessionid=hunter2",
    "http://{}/video#hunter2",
    "http://{}/video?pwd=hun@ter2",
    "http://{}?hunter2",
    "rtsp:/admin:hunter2@{}/live",
    "rtsp//admin:hunter2@{}/live",
    "rtsp:admin:hunter2@{}",
    "rtsp:/{}/live/hunter2",
    "admin:hunter2@{}/live",
    "{}/video?auth=hunter2",
    " rtsp://admin:hunter2@{}",
]


@pytest.mark.parametrize("url", SECRET_URLS)
def test_no_secret_is_in_a_name_a_repr_or_a_traceback(url, refusing):
    with pytest.raises(InputError) as raised:
        shown = ""
        source = open_source(url.format(refusing))
        shown = f"{source.name} {source!r} {source.read!r}"
        list(source)
    shown += "".join(traceback.format_exception(raised.type, raised.value, None))
    assert not re.search("hun|ter2", shown)


@pytest.mark.parametrize(
    "url", ["rtsp://a:1/ter2@cam/1", "rtsp://a:x@hun/ter2@cam", "rtsp://admin:hunter2/live"]
)
def test_a_url_that_reads_two_ways_shows_neither(url):
    assert safe_name(url) == "rtsp://***"


@pytest.mark.parametrize(
    "name",
    [
        "rtsp://10.0.0.7:554/Streaming/Channels/101",
        "rtsp://nvr.local/cam/realmonitor?channel=2&subtype=0",
        "http://[::1]:8080/axis-cgi/mjpg/video.cgi",
        "photos/cat@2x.png",
        "C:\\clips\\me@home.mp4",
        "takes/date=2026-01-05/12:00.mp4",
    ],
)
def test_what_is_safe_is_shown_whole(name):
    assert safe_name(name) == name


def test_a_misplaced_url_is_not_repeated(mmhri, capfd, folder, refusing):
    url = f"rtsp://admin:hunter2@{refusing}/live"
    for arguments in (["--events", url], ["--gestures", url], [url.replace("//", "/")]):
        result = mmhri("run", folder, *arguments)
        assert result.status == 1
        assert "hunter2" not in result.err
    for arguments in ([url], ["record", folder, url, "--out", "take"]):
        with pytest.raises(SystemExit):
            mmhri(*arguments)
        assert "hunter2" not in capfd.readouterr().err


def test_a_camera_that_refuses_leaves_the_log_and_the_video(refused, tmp_path, refusing):
    with video_file(tmp_path / "seen.mp4") as video:
        video.write(PICTURE, 0)
    (tmp_path / "events.jsonl").write_text('{"source": "0", "time": 1, "type": "gesture"}\n')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outputs = ["--events", tmp_path / "events.jsonl", "--video", tmp_path / "seen.mp4"]
    refused(["run", f"http://{refusing}/video", *outputs], refusing, "refused")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_line_that_a_power_cut_tore_does_not_spoil_the_next(tmp_path):
    (tmp_path / "log").write_text('{"a": 1}\n{"a"')
    with json_lines(tmp_path / "log", live=True) as write:
        write(dict(a=3))
    assert (tmp_path / "log").read_text().splitlines() == ['{"a": 1}', '{"a"', '{"a": 3}']


def test_a_robot_that_is_killed_keeps_its_log_and_its_videos(tmp_path):
    log, last_times = tmp_path / "poses.jsonl", []

    def lines():
        return log.read_text().split("\n")[:-1] if log.exists() else []

    with serving(mjpeg(15)) as address:
        command = [sys.executable, "-m", "mmhri", "run", f"http://me:hunter2@{address}/video"]
        for blow in (signal.SIGKILL, signal.SIGHUP):
            earlier = len(lines())
            outputs = ["--poses", log, "--video", tmp_path / "seen.mp4"]
            with subprocess.Popen(command + outputs, stderr=subprocess.PIPE, text=True) as process:
                while len(lines()) < earlier + 25 and process.poll() is None:
                    time.sleep(0.05)
                process.send_signal(blow)
                assert not re.search("Traceback|hunter2", process.stderr.read())
            last_times.append(json.loads(lines()[-1])["time"])
    assert process.returncode == 0
    assert [json.loads(line)["frame"] for line in lines()].count(0) == 2
    assert "hunter2" not in log.read_text()
    for name, last_time in zip(("seen.1.mp4", "seen.mp4"), last_times):
        assert list(open_source(tmp_path / name))[-1].time > last_time - 1


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
def test_a_live_video_plays_while_it_is_written(tmp_path, name):
    with video_file(tmp_path / name, live=True) as video:
        for index in range(60):
            video.write(PICTURE, index / 20)
        assert list(open_source(tmp_path / name))[-1].time > 2.3
    assert len(list(open_source(tmp_path / name))) == 60


@pytest.fixture
def webcam(monkeypatch):
    """A camera that notes the threads that open it."""

    class Webcam:
        threads = []

        def __init__(self, _):
            self.threads.append(threading.current_thread())

        def isOpened(self):
            return True

        def read(self):
            time.sleep(0.005)
            return True, PICTURE[:32]

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    return Webcam


def test_a_webcam_is_opened_on_the_main_thread_as_macos_requires(webcam):
    with closing(iter(open_source(0, rotate=90))) as frames:
        assert next(frames).color.shape == (64, 32, 3)
    assert webcam.threads == [threading.main_thread()]


def test_a_webcam_works_on_an_opencv_without_utils_logging(webcam, monkeypatch):
    monkeypatch.delattr(cv2.utils, "logging", raising=False)
    assert first_frames(0, 2)


def test_no_wait_for_a_camera_is_long_since_windows_cannot_interrupt_one(monkeypatch):
    back, timeouts, wait = threading.Event(), [], threading.Condition.wait

    def away():
        back.wait()
        yield "frame"

    def noted(condition, timeout=None):
        if threading.current_thread() is threading.main_thread() and timeout is not None:
            timeouts.append(timeout)
            if len(timeouts) == 2:
                back.set()
        return wait(condition, timeout)

    monkeypatch.setattr(threading.Condition, "wait", noted)
    give_up = threading.Timer(5, back.set)
    give_up.start()
    assert list(Source("camera", True, away)) == ["frame"]
    give_up.cancel()
    assert len(timeouts) >= 2
    assert max(timeouts) <= 0.5


def test_a_camera_that_is_away_gives_none_to_those_who_ask():
    back = threading.Event()

    def away():
        back.wait()
        yield "frame"

    frames = Source("camera", True, away).frames(idle=0.01)
    assert next(frames) is None
    back.set()
    assert list(filter(None, frames)) == ["frame"]
