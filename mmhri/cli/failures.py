"""How commands end: bad input gives one line and a non-zero status, never a traceback."""

from __future__ import annotations

import io
import os
import signal
import sys
from argparse import ArgumentParser
from contextlib import suppress
from typing import Callable, NoReturn

INTERRUPTED, PIPE_CLOSED = 130, 141  # the shell's statuses for SIGINT and SIGPIPE
WINDOW_LIBRARIES = ("libGL", "libglib", "libxcb")  # which an OpenCV with windows needs
# How OpenCV, Python's threads and the back ends say that memory has run out.
OUT_OF_MEMORY = (
    "Insufficient memory",
    "can't start new thread",
    "bad_alloc",
    "Failed to allocate memory",
)


class Parser(ArgumentParser):
    """argparse repeats a misplaced argument, which may be a URL with a password."""

    def error(self, message: str) -> NoReturn:
        from mmhri.runtime.urls import safe_name

        super().error(" ".join(map(safe_name, message.split(" "))))


def report(error: BaseException | str) -> None:
    from tqdm import tqdm

    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    # A data-loading process puts its traceback before the message.
    last_line = message.strip().rpartition("\n")[2]
    with suppress(OSError):  # the terminal may have hung up
        tqdm.write(f"error: {last_line}", file=sys.stderr)


def _end_as_by_ctrl_c() -> None:
    """A service manager's stop, or a closed terminal, then completes the outputs too."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)


def _discard_stdout() -> None:
    """Python flushes it at exit, and would fail again."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def guarded(command: Callable[[], int | None]) -> int:
    """Run a command, and give its exit status."""
    try:
        from mmhri.runtime.errors import InputError
        from mmhri.runtime.files import STANDARD_OUTPUT, writing
    except ImportError as error:
        if not any(library in str(error) for library in WINDOW_LIBRARIES):
            raise
        from mmhri.extras import reinstall_opencv_command

        report(f"{error}; run: {reinstall_opencv_command()}")
        return 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels in an ASCII locale
    _end_as_by_ctrl_c()
    try:
        status = command() or 0
        with writing(STANDARD_OUTPUT):
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        _discard_stdout()
        return PIPE_CLOSED
    except (InputError, OSError) as error:
        if getattr(error, "filename", None) == STANDARD_OUTPUT:
            _discard_stdout()
        report(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError as error:
        report(error if "out of memory" in str(error) else "out of memory")
    except Exception as error:
        if not any(sign in str(error) for sign in OUT_OF_MEMORY):
            raise
        report("out of memory")
    return 1
