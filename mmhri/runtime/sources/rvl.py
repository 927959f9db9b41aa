"""RVL, the lossless depth coding that ROS's compressedDepth may use.

Wilson, "Fast Lossless Depth Image Compression", 2017: https://doi.org/10.1145/3132272.3134144

The data is a series of numbers: a count of unmeasured pixels, a count of measured ones, each
measured pixel's difference from the one before, and so on.
"""

from __future__ import annotations

import struct

import numpy as np

from mmhri import MAX_SIDE
from mmhri.runtime.errors import InputError

SIZE = struct.Struct("<II")  # width and height, which ROS puts first
MORE, BITS = 0b1000, 3  # a nibble has a flag for "more follow", and three bits of its number
MOST_NIBBLES = 10  # of a count of pixels


def _numbers(data: np.ndarray) -> np.ndarray:
    """Nibbles fill little-endian words from the top, and give a number's lowest bits first."""
    words = data[: len(data) // 4 * 4].reshape(-1, 4)  # (words, bytes)
    octets = words[:, ::-1].ravel()
    nibbles = np.stack([octets >> 4, octets & 0xF], axis=1).ravel()
    ends = np.flatnonzero(nibbles < MORE)
    lengths = np.diff(ends, prepend=-1)
    numbers = nibbles[ends].astype(np.int32)
    longer = np.flatnonzero(lengths > 1)
    for back in range(1, MOST_NIBBLES):
        numbers[longer] = numbers[longer] << BITS | nibbles[ends[longer] - back] & (MORE - 1)
        longer = longer[lengths[longer] > back + 1]
    return numbers


def decode_rvl(data: np.ndarray) -> np.ndarray:
    """Turn uint8 data into (height, width) uint16."""
    damaged = InputError("an RVL depth image is damaged")
    width, height = SIZE.unpack_from(data.data) if len(data) >= SIZE.size else (0, 0)
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise damaged
    numbers = _numbers(data[SIZE.size :])
    counts, position, pixels = [], 0, 0  # ``counts`` has the position of each pair of counts
    while pixels < width * height and position + 2 <= len(numbers):
        unmeasured, measured = numbers[position : position + 2].tolist()
        counts.append(position)
        position += 2 + measured
        pixels += unmeasured + measured
    if pixels != width * height or position > len(numbers):
        raise damaged
    run_positions = np.add.outer(counts, [0, 1]).ravel()
    zigzag = np.delete(numbers[:position], run_positions)
    differences = (zigzag >> 1) ^ -(zigzag & 1)
    is_measured = np.repeat(np.tile([False, True], len(counts)), numbers[run_positions])
    depth = np.zeros(width * height, np.uint16)
    depth[is_measured] = np.cumsum(differences)
    return depth.reshape(height, width)
