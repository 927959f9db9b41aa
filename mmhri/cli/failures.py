"""How commands end: bad input gives one line and a non-zero status, never a traceback."""

from __future__ import annotations

import io
import os
import signal
import sys
from typing import Callable

INTERRUPTED, PIPE_CLOSED = 130, 141


def report(error: Exception) -> None:
    named = isinstance(error, OSError) and error.filename
    message = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore
    # A data-loading process puts its traceback before the message.
    print(f"error: {message.strip().splitlines()[-1]}", file=sys.stderr)


def guarded(command: Callable[[], int | None]) -> int:
    """Run a command, and give its exit status."""
    try:
        from mmhri.runtime.errors import InputError
    except ImportError as error:
        if "libGL" not in str(error) and "libglib" not in str(error) and "libxcb" not in str(error):
            raise
        report(
            ImportError(
                f"{error}; run: pip install --force-reinstall --no-deps opencv-python-headless"
            )
        )
        return 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels in an ASCII locale
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return command() or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return PIPE_CLOSED
    except (InputError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
