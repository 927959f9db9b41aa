"""Network cameras."""

from __future__ import annotations

import re
import time
from typing import Generator

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame
from mmhri.runtime.sources.decoding import decoding, is_untimed
from mmhri.runtime.urls import escaped, safe_name

TIMEOUT = 10.0  # seconds


def _options(url: str) -> dict[str, str]:
    # Frames that FFmpeg held back to study them would all seem to come at one moment.
    options = {"fpsprobesize": "0"}
    if not re.search(r"^rtmp|flv", url, re.IGNORECASE):  # whose video may begin after its sound
        options["analyzeduration"] = "100000"  # microseconds
    if url.lower().startswith("rtsp"):
        # Firewalls and containers drop UDP without a word. A camera that refuses TCP gets UDP.
        options["rtsp_flags"] = "prefer_tcp"
    return options


def stream_frames(url: str) -> Generator[Frame, None, None]:
    """Date frames by the camera's clock, or by their arrival if the stream has no clock."""
    # Threads that decode several frames at once would add delay.
    settings: dict = dict(threads="SLICE", timeout=TIMEOUT, container_options=_options(url))
    with decoding(escaped(url), safe_name(url), **settings) as decoder:
        container = decoder.container
        untimed = is_untimed(container)
        is_clip = not untimed and container.duration is not None
        start = first_stamp = None
        for packet in container.demux(decoder.stream):
            for frame, color in decoder.decode(packet):
                now = time.monotonic()
                start = now if start is None else start
                seconds = arrival = now - start
                if not untimed and frame.pts is not None:  # RTSP leaves its first frame unstamped
                    first_stamp = frame.time - arrival if first_stamp is None else first_stamp
                    seconds = frame.time - first_stamp
                if is_clip:  # played at its own pace, or most of its frames would be dropped
                    time.sleep(min(max(seconds - arrival, 0), TIMEOUT))
                yield Frame(color, seconds)
        if not decoder.count:
            raise InputError("not a readable video: it holds no frames")
        if not is_clip:
            raise InputError("the stream broke off")
