"""Pairing colour with depth by time."""

from __future__ import annotations

from typing import Any, Iterable, Iterator

FARTHEST_PAIR = 0.1  # seconds between a colour frame and its depth


def nearest_pairs(
    colors: Iterable[tuple[float, Any]], depths: Iterable[tuple[float, Any]]
) -> Iterator[tuple[float, Any, Any | None]]:
    """Turn two series of (time, item) into (seconds from the start, colour, depth or None)."""
    depths, start = iter(depths), None
    nearest, following = next(depths, None), next(depths, None)
    for time, color in colors:
        start = time if start is None else start
        if nearest is None:
            yield time - start, color, None
            continue
        while following is not None and following[0] - time <= time - nearest[0]:
            nearest, following = following, next(depths, None)
        depth_time, depth = nearest
        yield time - start, color, depth if abs(depth_time - time) <= FARTHEST_PAIR else None
