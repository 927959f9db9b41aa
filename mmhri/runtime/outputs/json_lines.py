"""Writing JSON Lines."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack, contextmanager
from typing import IO, Callable, Iterator

from mmhri.runtime.files import STANDARD_OUTPUT, PathLike, atomic, is_stream, writing


def _print(line: str) -> None:
    with writing(STANDARD_OUTPUT), ExitStack() as stack:
        if sys.stdout.isatty():  # a progress bar may be on the same line
            from tqdm import tqdm

            stack.enter_context(tqdm.external_write_mode())
        sys.stdout.write(line)
        sys.stdout.flush()


def _ends_mid_line(path: PathLike) -> bool:
    """A power cut leaves that behind."""
    if is_stream(path) or not os.path.isfile(path) or not os.path.getsize(path):
        return False
    with open(path, "rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


@contextmanager
def _appending(path: PathLike) -> Iterator[IO[bytes]]:
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    with writing(path), open(path, "ab") as file:
        if _ends_mid_line(path):
            file.write(b"\n")
        yield file


@contextmanager
def json_lines(path: PathLike, live: bool = False) -> Iterator[Callable[[dict], None]]:
    """Give a function that writes and flushes one line. ``-`` is standard output.

    A file appears when it is complete. A live source has no end, so its lines are added to the
    file at once, after those of earlier runs.
    """

    def line_of(record: dict) -> str:
        return json.dumps(record, allow_nan=False) + "\n"

    if path == "-":
        yield lambda record: _print(line_of(record))
        return
    with ExitStack() as stack:
        if live or is_stream(path):
            file = stack.enter_context(_appending(path))
        else:
            file = stack.enter_context(stack.enter_context(atomic(path)).open("wb"))

        def write(record: dict) -> None:
            with writing(path):
                file.write(line_of(record).encode())
                file.flush()

        yield write
