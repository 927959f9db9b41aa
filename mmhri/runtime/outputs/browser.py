"""Watching the pipeline in a browser, for a robot that has no screen."""

from __future__ import annotations

import ipaddress
import json
import socket
import socketserver
import sys
import threading
from collections import deque
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import cv2

from mmhri.runtime.errors import InputError
from mmhri.runtime.events import Event
from mmhri.runtime.outputs.annotator import EVENT_SECONDS, Annotator
from mmhri.runtime.outputs.records import event_record, pose_record
from mmhri.runtime.results import AnyFrame, Result

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8765
PAGE = Path(__file__).with_name("browser.html")
LISTED_EVENTS = 50
LONGEST_SIDE = 1280  # pixels


class BrowserView:
    """Serves a page with the annotated picture, the camera's state and the latest events.

    Pictures are drawn when a browser asks, on the server's threads, so an unwatched view costs
    nothing. Use it in a ``with`` statement, or call ``close``.

    Args:
        address: ``PORT``, ``HOST`` or ``HOST:PORT``. The host is loopback unless one is named,
            and port 0 takes any that is free.

    Attributes:
        url: Where the page is.
    """

    def __init__(self, address: str | int = DEFAULT_PORT) -> None:
        self.lock = threading.Lock()
        self.frame: AnyFrame | None = None
        self.result: Result | None = None
        self.events: deque[Event] = deque(maxlen=LISTED_EVENTS)
        self.updates = 0
        try:
            self.server = _Server(*_host_and_port(str(address)), self)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "expected PORT, HOST or HOST:PORT"
            raise InputError(f"{address}: cannot serve there: {cause}") from error
        host, port = self.server.socket.getsockname()[:2]
        self.url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        threading.Thread(target=self.server.serve_forever, args=(0.1,), daemon=True).start()

    def update(self, frame: AnyFrame | None, result: Result) -> None:
        """Show a result. Without a frame, as when the camera is lost, there is no picture."""
        with self.lock:
            self.frame, self.result = frame, result
            self.events.extend(result.events)
            self.updates += 1

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def __enter__(self) -> BrowserView:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def state(self) -> dict:
        with self.lock:
            frame, result, events, updates = self.frame, self.result, [*self.events], self.updates
        return dict(
            updates=updates,
            has_picture=frame is not None,
            result=result and pose_record("", result),
            events=[event_record("", event) for event in events],
        )

    def jpeg(self) -> bytes | None:
        with self.lock:
            frame, result, events = self.frame, self.result, [*self.events]
        if frame is None or result is None:
            return None
        recent = [event for event in events if 0 <= result.time - event.time < EVENT_SECONDS]
        picture = Annotator().update(frame, replace(result, events=recent))
        scale = LONGEST_SIDE / max(picture.shape)
        if scale < 1:
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _host_and_port(address: str) -> tuple[str, int]:
    parts = urlsplit(f"//:{address}" if address.isdecimal() else f"//{address}")
    if parts.path:
        raise ValueError(address)
    return parts.hostname or LOOPBACK, DEFAULT_PORT if parts.port is None else parts.port


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _Server(socketserver.ThreadingTCPServer):
    """Not ``HTTPServer``, which asks DNS for its own name and can wait long on a robot."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # where it would share a port that is in use

    def __init__(self, host: str, port: int, view: BrowserView) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Request)
        self.view = view
        self.is_private = _is_loopback(self.socket.getsockname()[0])

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # a browser may leave at any moment
            super().handle_error(request, client_address)


class _Request(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10  # seconds, for a browser that stops reading

    def do_GET(self) -> None:
        view, path = self.server.view, urlsplit(self.path).path
        # A web site can point its own name at loopback, and would then see through the camera.
        asked_for = urlsplit(f"//{self.headers.get('Host', 'localhost')}").hostname
        if self.server.is_private and not _is_loopback(asked_for):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as localhost")
        elif path == "/":
            self._send("text/html; charset=utf-8", PAGE.read_bytes())
        elif path == "/state.json":
            self._send("application/json", json.dumps(view.state()).encode())
        elif path == "/picture.jpg" and (jpeg := view.jpeg()) is not None:
            self._send("image/jpeg", jpeg)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Frame-Options", "DENY")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Keep standard error for the pipeline's own messages."""
