"""Video files."""

from __future__ import annotations

import logging
import os
from typing import Any, Generator

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike
from mmhri.runtime.frames import Frame
from mmhri.runtime.sources.decoding import Decoder, decoding, is_untimed
from mmhri.runtime.sources.frame_times import DEFAULT_FPS

MICROSECOND = 1e-6  # the unit of a container's duration
STATING_DURATION = ("matroska", "flv", "asf", "mxf")  # for others, FFmpeg measures what is there
SLACK = 0.1  # seconds by which a whole file may end before its stated duration


class _Extent:
    """Compares the packets that a file holds with what its header promises."""

    def __init__(self, decoder: Decoder) -> None:
        self.container, self.stream = decoder.container, decoder.stream
        self.packets = 0  # of video
        self.end = 0.0  # seconds, of any stream: the sound may outlast the pictures
        self.last_dts: int | None = None
        self.last_step = 0.0
        self.torn = False

    def add(self, packet: Any) -> None:
        if not packet.size:
            return
        self.torn = packet.is_corrupt  # the last packet's flag says that it was read only in part
        tick = packet.dts if packet.pts is None else packet.pts
        if tick is not None:
            self.end = max(self.end, (tick + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream.index == self.stream.index:
            self.packets += 1
            if packet.dts is not None and self.last_dts is not None:
                self.last_step = (packet.dts - self.last_dts) * float(packet.time_base)
            self.last_dts = packet.dts

    def check(self) -> None:
        kind, promised = self.container.format.name, self.stream.frames
        if "mp4" in kind and self.packets < promised - 1:
            raise InputError(f"cut short: it has {self.packets} of {promised} frames")
        stated = 0.0
        if kind == "avi":  # it counts ticks, which may outnumber the frames
            stated = promised * float(self.stream.time_base)
        elif kind.startswith(STATING_DURATION):
            stated = (self.container.duration or 0) * MICROSECOND
        if self.end + self.last_step + SLACK < stated:
            raise InputError(f"cut short: it has {self.end:.1f} of {stated:.1f} seconds")
        if self.torn:
            raise InputError(f"cut short: it ends within frame {self.packets}")


def _opened(path: PathLike) -> Any:
    # FFmpeg would take the start of a relative name with a colon in it for a protocol.
    return decoding(os.path.abspath(path), path)


def video_frames(path: PathLike, fps: float | None = None) -> Generator[Frame, None, None]:
    """Give a video's frames at their own times, or at ``fps`` if it holds none."""
    with _opened(path) as decoder:
        container, stream = decoder.container, decoder.stream
        untimed = is_untimed(container)
        rate = float(stream.guessed_rate or DEFAULT_FPS)
        if untimed and fps is not None:
            rate = fps
        # These store no presentation times, and FFmpeg's guesses are out of order with B-frames.
        decoding_order = container.format.name in ("avi", "asf")
        extent, start, seconds = _Extent(decoder), None, 0.0
        for packet in container.demux():
            extent.add(packet)
            if packet.stream.index != stream.index:
                continue
            for frame, color in decoder.decode(packet):
                if untimed and fps is None and decoder.count == 1:
                    logging.getLogger("mmhri").warning(
                        "%s: holds no times; taking %g frames a second, which --fps sets",
                        path,
                        rate,
                    )
                tick = frame.dts if decoding_order else frame.pts
                if untimed or tick is None:
                    seconds += 1 / rate
                else:
                    seconds = tick * float(stream.time_base)
                start = seconds if start is None else start
                yield Frame(color, seconds - start)
        if not decoder.count:
            raise InputError("not a readable video: it holds no frames")
        extent.check()


def video_length(path: PathLike) -> int | None:
    """Estimate the number of frames."""
    with _opened(path) as decoder:
        seconds = (decoder.container.duration or 0) * MICROSECOND
        return decoder.stream.frames or round(seconds * (decoder.stream.average_rate or 0)) or None
