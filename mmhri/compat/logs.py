"""OpenMMLab logs to standard output, where our results go, and ignores ``logging.disable``."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO

from mmengine.logging import MMLogger


@contextmanager
def silenced() -> Iterator[None]:
    MMLogger.handle = lambda logger, record: None
    try:
        with redirect_stdout(StringIO()):  # some of it is printed outright
            yield
    finally:
        del MMLogger.handle
