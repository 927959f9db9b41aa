"""Writing JSON Lines."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack, contextmanager
from typing import IO, Callable, Iterator

from mmhri.runtime.files import PathLike, atomic


@contextmanager
def json_lines(path: PathLike, live: bool = False) -> Iterator[Callable[[dict], None]]:
    """Give a function that writes and flushes one line. ``-`` is standard output.

    A file appears when it is complete. A live source has no end, so its file grows in place, and
    is first touched when there is a line for it.
    """
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    with ExitStack() as stack:
        file: IO[str] | None = sys.stdout if path == "-" else None
        target = path if file or live or special else stack.enter_context(atomic(path))

        def opened() -> IO[str]:
            nonlocal file
            if file is None:
                os.makedirs(os.path.dirname(os.path.abspath(target)), exist_ok=True)
                file = stack.enter_context(open(target, "w", encoding="utf-8"))
            return file

        def write(record: dict) -> None:
            opened().write(json.dumps(record, allow_nan=False) + "\n")
            opened().flush()

        yield write
        opened()
