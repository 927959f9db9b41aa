"""Reading frames on a thread of their own, so that decoding overlaps with inference."""

from __future__ import annotations

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Condition, Thread
from typing import Generator, TypeVar

Item = TypeVar("Item")
AHEAD = 3  # items
WAKE_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt a wait, so no wait may be long
RELEASE_SECONDS = 1.0  # for a reader to let go of its device


def prefetched(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """Give every item, reading a few ahead."""
    with closing(items), ThreadPoolExecutor(1) as reader:
        pending = deque(reader.submit(next, items, None) for _ in range(AHEAD))
        while (item := pending.popleft().result()) is not None:
            pending.append(reader.submit(next, items, None))
            yield item


def newest(
    items: Generator[Item | None, None, None], idle: float | None = None
) -> Generator[Item | None, None, None]:
    """Give the newest item each time, dropping those that came while the caller was busy.

    Args:
        items: A source that is waiting gives None, so that it can be stopped.
        idle: Give None whenever no item has come for this many seconds.
    """
    changed = Condition()
    slot: deque[Item] = deque(maxlen=1)
    failure: Exception | None = None
    ended = False

    def read() -> None:
        nonlocal failure, ended
        try:
            with closing(items):
                for item in items:
                    with changed:
                        if ended:
                            return
                        if item is not None:
                            slot.append(item)
                            changed.notify()
        except Exception as error:  # raised again on the caller's thread
            failure = error
        with changed:
            ended = True
            changed.notify()

    reader = Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: slot or ended, idle or WAKE_SECONDS)
                if ended and not slot:
                    break
                item = slot.pop() if slot else None
            if item is not None or idle is not None:
                yield item
        if failure is not None:
            raise failure
    finally:
        ended = True
        reader.join(RELEASE_SECONDS)
