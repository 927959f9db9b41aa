"""Reading frames on a thread of their own, so that decoding overlaps with inference."""

from __future__ import annotations

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Condition, Thread
from typing import Generator, TypeVar

Item = TypeVar("Item")
AHEAD = 3


def prefetched(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """Give every item, reading a few ahead."""
    with closing(items), ThreadPoolExecutor(1) as reader:
        pending = deque(reader.submit(next, items, None) for _ in range(AHEAD))
        while (item := pending.popleft().result()) is not None:
            pending.append(reader.submit(next, items, None))
            yield item


def newest(items: Generator[Item | None, None, None]) -> Generator[Item, None, None]:
    """Give the newest item each time, dropping those that came while the caller was busy.

    None stands for no item: a source that is waiting gives it, so that it can be stopped.
    """
    changed = Condition()
    slot: deque[Item] = deque(maxlen=1)
    ended: list[Exception | None] = []

    def read() -> None:
        failure = None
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
            ended.append(failure)
            changed.notify()

    reader = Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: slot or ended)
                if not slot:
                    break
                item = slot.pop()
            yield item
        if ended[0] is not None:
            raise ended[0]
    finally:
        ended.append(None)
        reader.join(1.0)  # let it release the device
