"""A small graph with a known answer, for finding out whether a back end works.

Like the shipped graphs, it takes uint8 pixels and has weights stored in float16. It sums each 3 x 3
block of pixels over the channels, and divides by 32. tests/runtime/test_backends.py has its source.
"""

from __future__ import annotations

from pathlib import Path
from typing import Callable

import numpy as np

GRAPH = Path(__file__).with_name("probe.onnx")
BLOCKS, BLOCK_SIDE, CHANNELS, DIVISOR = 4, 3, 3, 32
TOLERANCE = 0.01  # as a share of the answer; float16 rounds each partial sum by 0.05%


def check(engine: Callable[[np.ndarray], list[np.ndarray]]) -> None:
    """Raise unless an engine of the graph is right twice, since a stale buffer is right once."""
    side = BLOCKS * BLOCK_SIDE
    ramp = np.linspace(0, 255, CHANNELS * side * side).astype(np.uint8)
    for values in (ramp, 255 - ramp):
        [actual] = engine(values.reshape(1, CHANNELS, side, side))
        # (channel, block's row, row in it, block's column, column in it)
        blocks = values.reshape(CHANNELS, BLOCKS, BLOCK_SIDE, BLOCKS, BLOCK_SIDE)
        expected = blocks.sum(axis=(0, 2, 4)) / DIVISOR
        if not np.allclose(actual[0, 0], expected, rtol=TOLERANCE):
            raise ArithmeticError("it gives a wrong answer on a small graph")
