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


def reconnecting(
    read: Callable[[], Generator[Frame, None, None]],
) -> Generator[Frame | None, None, None]:
    """Open a source again whenever it fails, with its clock running on. Give None while waiting.

    A source that never gave a frame was named wrongly, so its error is raised.
    """
    last: tuple[float, float] | None = None  # the newest frame's time, and when it came
    while True:
        offset = None
        try:
            with closing(read()) as frames:
                for frame in frames:
                    if offset is None:
                        offset = 0.0 if last is None else last[0] + time.monotonic() - last[1]
                    last = frame.time + offset, time.monotonic()
                    yield replace(frame, time=last[0])
            return
        except InputError as error:
            if last is None:
                raise
            if offset is not None:
                logging.getLogger("mmhri").warning("%s; waiting for it to return", error)
        time.sleep(RETRY_SECONDS)
        yield None
