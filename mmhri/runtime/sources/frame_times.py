"""The times in the names of a folder's frames."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Sequence

import numpy as np

DEFAULT_FPS = 30.0
DAY = 86_400  # seconds
UNITS = (1.0, 1e-3, 1e-6, 1e-9)  # seconds, ms, us and ns
UNIX_TIMES = (1e9, 4e9)  # from 2001 to 2096
LONGEST_STEP = 4.0  # seconds; a longer median step means that the unit is a smaller one
LONGEST_UNIX_STEP = 3600.0  # the same, where the numbers' size also speaks for the unit
# Whole numbers that rise by less count frames, perhaps with some left out. In milliseconds, 15
# is a frame at 66 a second.
SMALLEST_STAMP_STEP = 15
CLOCK = re.compile(
    r"""
    (?<!\d)
    (?:
        (?P<date> 20\d\d [-_.]? [01]\d [-_.]? [0-3]\d ) \D{0,4}
        (?P<clock> [0-2]\d \D? [0-5]\d \D? [0-5]\d )
      |
        (?P<lone_clock> [0-2]\d [-_:.h] [0-5]\d [-_:.m] [0-5]\d ) (?=[.,]\d+(?![-_:.]?\d))
    )
    (?: (?P<point>\D?) (?P<fraction>\d+) )?
    """,
    re.VERBOSE,
)
NUMBER = re.compile(r"\d+(?:\.\d+)?")
OUR_NAME = re.compile(r"0\d{5}\.\d{6}")  # seconds, as ``mmhri record`` writes them
SECONDS_AND_NANOSECONDS = re.compile(r"(?<!\d)(1\d{9})[-_](\d{9}|\d{6}|\d{3})(?!\d)")


def _median_step(numbers: np.ndarray) -> float:
    return float(np.median(np.diff(np.sort(numbers)))) if len(numbers) > 1 else 0.0


def _whole_seconds(clock: re.Match) -> float:
    hours, minutes, seconds = map(int, re.findall(r"\d\d", clock["clock"] or clock["lone_clock"]))
    date = re.sub(r"\D", "", clock["date"] or "20000101")
    days = datetime(int(date[:4]), int(date[4:6]), int(date[6:])).toordinal()
    return days * DAY + hours * 3600 + minutes * 60 + seconds


def _by_clock(names: Sequence[str]) -> np.ndarray | None:
    """Read names such as ``2026-01-05_12-00-59.500000`` and ``IMG_20260105_120059_500``."""
    clocks = [clock for clock in map(CLOCK.search, names) if clock]
    if len(clocks) < len(names):
        return None
    try:
        seconds = np.array([_whole_seconds(clock) for clock in clocks], float)
    except ValueError:  # no such date
        return None
    if np.ptp(seconds) == 0:  # the session's start, or one second: another number tells the time
        return None
    if clocks[0]["lone_clock"]:
        seconds = np.unwrap(seconds, period=DAY)
    digits = [clock["fraction"] or "0" for clock in clocks]  # Python leaves out a fraction of 0
    if any(clock["point"] in (".", ",") for clock in clocks):
        return seconds + [float(f"0.{each}") for each in digits]
    numbers = np.array(digits, float)
    if np.median(np.diff(numbers)) == 1:
        return _spread(seconds)  # they count frames
    return seconds + numbers / 10 ** max(map(len, digits))


def _spread(seconds: np.ndarray) -> np.ndarray | None:
    """Space frames that are dated only to the second evenly, at their mean rate."""
    firsts = np.flatnonzero(np.diff(seconds)) + 1  # the first frame of each new second
    if len(firsts) < 2:
        return None
    step = (seconds[firsts[-1]] - seconds[firsts[0]]) / (firsts[-1] - firsts[0])
    return seconds[firsts[0]] + step * (np.arange(len(seconds)) - firsts[0])


def _unit(numbers: np.ndarray) -> float:
    step = _median_step(numbers)
    for unit in UNITS:
        if UNIX_TIMES[0] < numbers[0] * unit < UNIX_TIMES[1] and step * unit <= LONGEST_UNIX_STEP:
            return unit
    return next((unit for unit in UNITS if step * unit <= LONGEST_STEP), UNITS[-1])


def _by_number(names: Sequence[str], has_rate: bool) -> np.ndarray | None:
    """Read the last number in the names that can be a time."""
    rows = [NUMBER.findall(SECONDS_AND_NANOSECONDS.sub(r"\1.\2", name)) for name in names]
    if len(set(map(len, rows))) > 1:
        return None
    for column in reversed(list(zip(*rows))):
        numbers = np.array(column, float)
        step = _median_step(numbers)
        if len(names) > 1 and not step:
            continue
        if all(map(OUR_NAME.fullmatch, column)):
            return numbers
        fractional = any("." in number for number in column)
        huge = numbers.min() > UNIX_TIMES[0] * 1e3  # Unix time in ms, or in a smaller unit
        if fractional or huge or (step >= SMALLEST_STAMP_STEP and not has_rate):
            return numbers * _unit(numbers)
    return None


def times_in(names: Sequence[str], has_rate: bool = False) -> np.ndarray | None:
    """Give each name's time in seconds, or None if the names only count.

    Args:
        names: Without suffixes, in counting order.
        has_rate: The user stated a frame rate, so small whole numbers are not guessed to be times.
    """
    times = _by_clock(names)
    return _by_number(names, has_rate) if times is None else times


def frame_numbers(names: Sequence[str]) -> np.ndarray:
    """Count frames from 0. A gap in names that otherwise rise by one is a dropped frame."""
    found = [re.findall(r"\d+", name) for name in names]
    if len(names) > 1 and all(found):
        numbers = np.array([each[-1] for each in found], float)
        steps = np.diff(numbers)
        if steps.min() >= 1 and np.median(steps) == 1:
            return numbers - numbers[0]
    return np.arange(len(names), dtype=float)
