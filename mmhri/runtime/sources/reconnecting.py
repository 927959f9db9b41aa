"""Outlasting a camera that drops out."""

from __future__ import annotations

import logging
import time
from contextlib import closing
from dataclasses import replace
from typing import Callable, Generator

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame

RETRY_SECONDS = 0.5
Frames = Generator[Frame, None, None]


def reconnecting(read: Callable[[], Frames]) -> Generator[Frame | None, None, None]:
    """Open a source again whenever it fails, with its clock running on. Give None while waiting.

    A source that never gave a frame was named wrongly, so its error is raised. ``read`` is first
    called here, on the caller's thread: macOS asks for leave to use a camera only on the main one.
    """
    return _frames(read(), read)


def _frames(first: Frames, read: Callable[[], Frames]) -> Generator[Frame | None, None, None]:
    newest_time, arrival = 0.0, None
    while True:
        offset = None
        try:
            with closing(first if arrival is None else read()) as frames:
                for frame in frames:
                    now = time.monotonic()
                    if offset is None:
                        offset = 0.0 if arrival is None else newest_time + now - arrival
                    newest_time, arrival = frame.time + offset, now
                    yield replace(frame, time=newest_time)
            return
        except InputError as error:
            if arrival is None:
                raise
            if offset is not None:  # said once, and not at each attempt
                logging.getLogger("mmhri").warning("%s; waiting for it to return", error)
        time.sleep(RETRY_SECONDS)
        yield None
