"""What video files and network streams share: opening them, and showing pictures as players do."""

from __future__ import annotations

import errno
from contextlib import contextmanager
from typing import Any, Iterator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike

# These hold no times, and FFmpeg invents 25 frames a second for them.
UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "h264", "hevc", "image2", "image2pipe")
OUT_OF_MEMORY = (errno.ENOMEM, errno.EAGAIN)  # the second is for a thread's stack
ATTACHED_PICTURE = 1 << 10  # AV_DISPOSITION_ATTACHED_PIC


def is_untimed(container: Any) -> bool:
    name = container.format.name
    return name in UNTIMED_FORMATS or name.endswith("_pipe")


class Decoder:
    """Turns a container's video packets into BGR pictures that are upright, with square pixels.

    Attributes:
        count: The pictures given so far.
    """

    def __init__(self, container: Any) -> None:
        self.container = container
        self.stream: Any = next(filter(_is_moving, container.streams.video), None)
        self.count = 0
        self.matrix: np.ndarray | None = None

    def decode(self, packet: Any) -> Iterator[tuple[Any, np.ndarray]]:
        """Give each of FFmpeg's frames in a packet, with its picture."""
        for frame in packet.decode():
            if not self.count and (found := frame.side_data.get("DISPLAYMATRIX")) is not None:
                self.matrix = np.frombuffer(found, np.int32).reshape(3, 3).copy()
            width = round(frame.width * float(self.stream.sample_aspect_ratio or 1))
            color = frame.to_ndarray(format="bgr24", width=max(width, 1), height=frame.height)
            yield frame, color if self.matrix is None else _displayed(color, self.matrix)
            self.count += 1


def _is_moving(stream: Any) -> bool:
    """Tell a video from a cover picture."""
    disposition = getattr(stream, "disposition", 0)  # PyAV 12 has none
    return not getattr(disposition, "value", disposition) & ATTACHED_PICTURE


def _displayed(color: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Turn and mirror by a display matrix, which takes (x, y) to (a x + c y, b x + d y)."""
    (a, b), (c, d) = matrix[:2, :2].tolist()
    across, down = a, d
    if abs(b) > abs(a):
        color = cv2.transpose(color)
        across, down = c, b
    if across < 0:
        color = cv2.flip(color, 1)
    if down < 0:
        color = cv2.flip(color, 0)
    return color


@contextmanager
def decoding(url: str, name: PathLike, threads: str = "AUTO", **options: Any) -> Iterator[Decoder]:
    """Open a file or stream. Errors show ``name``, and never the URL."""
    import av

    if int(av.__version__.split(".")[0]) < 19:  # a title that is not UTF-8 is then an error
        options["metadata_errors"] = "ignore"
    decoder = None
    try:
        with av.open(url, **options) as container:
            decoder = Decoder(container)
            if decoder.stream is None or container.format.name == "tty":
                raise InputError("not a readable video: it holds no pictures")
            if decoder.stream.codec_context is None:
                raise InputError("not a readable video: FFmpeg does not know its codec")
            decoder.stream.codec_context.thread_type = threads
            yield decoder
    except av.FFmpegError as error:
        code, cause = error.errno, error.strerror
    except MemoryError:
        code, cause = errno.ENOMEM, ""
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    else:
        return
    # Raised out here, the error keeps no link to FFmpeg's, which holds the whole URL.
    if code in OUT_OF_MEMORY:
        raise MemoryError(f"{name}: out of memory while reading it")
    where = f"damaged after frame {decoder.count}" if decoder and decoder.count else None
    raise InputError(f"{name}: {where or 'not a readable video'}: {cause}")
