"""OpenMMLab logs to standard output, where our results go, and ignores ``logging.disable``."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

from mmengine.logging import MMLogger


@contextmanager
def silenced() -> Iterator[None]:
    MMLogger.handle = lambda logger, record: None
    try:
        yield
    finally:
        del MMLogger.handle
