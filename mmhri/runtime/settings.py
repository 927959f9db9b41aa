"""What a program may change while the pipeline runs."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Iterable, Mapping, Sequence

from mmhri.runtime.errors import InputError

OPTIONAL_EVENTS = ("gesture_end", "presence", "health")
USUAL_SENSITIVITY = 0.5


@dataclass(frozen=True)
class Settings:
    """The same names serve ``Pipeline``, the command's options and the ROS node's parameters.

    Attributes:
        only: The gestures that are on.
        sensitivity: How readily each gesture fires, from 0 to 1. The model is tuned for 0.5.
        report: The types of event to send besides gestures and interactions.
        lock: The id of the only person who may be the interactor.
        max_distance: Metres beyond which nobody is the interactor. It needs depth.
        require_facing: Only somebody who faces the camera can fire a gesture.
        lost_after: Seconds without a frame, after which the camera is lost.
        frozen_after: Seconds of one same picture, after which the camera is frozen.
    """

    only: tuple[str, ...]
    sensitivity: Mapping[str, float] = field(default_factory=dict)
    report: tuple[str, ...] = ()
    lock: int | None = None
    max_distance: float | None = None
    require_facing: bool = True
    lost_after: float | None = 1.0
    frozen_after: float | None = 2.0

    @classmethod
    def for_gestures(cls, labels: Sequence[str]) -> Settings:
        """Give the defaults for a model that knows these gestures."""
        return cls(tuple(labels), dict.fromkeys(labels, USUAL_SENSITIVITY))

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """Check values that a user gave, and give the settings with them."""
        return replace(self, **{name: self._checked(name, changes[name]) for name in changes})

    def _checked(self, name: str, value: Any) -> Any:
        labels = list(self.sensitivity)
        if name == "only":
            return _chosen(name, "all" if value is None else value, labels)
        if name == "report":
            return _chosen(name, () if value is None else value, OPTIONAL_EVENTS)
        if name == "sensitivity":
            given = value if isinstance(value, Mapping) else dict.fromkeys(labels, value)
            _chosen(name, list(given), labels)
            return {**self.sensitivity, **{label: _share(label, given[label]) for label in given}}
        if name == "lock":
            return _limit(name, value, Integral, "a person's id")
        if name == "max_distance":
            return _limit(name, value, Real, "metres")
        if name in ("lost_after", "frozen_after"):
            return _limit(name, value, Real, "seconds")
        if name == "require_facing":
            if not isinstance(value, bool):
                raise InputError(f"{name}: expected true or false, got {value!r}")
            return value
        names = ", ".join(each.name for each in fields(self))
        raise InputError(f"{name}: no such setting; there are {names}")


def _chosen(name: str, value: Any, choices: Sequence[str]) -> tuple[str, ...]:
    """Take a list of names, or one text: names between commas, ``all`` or ``none``."""
    if isinstance(value, str):
        whole = {"all": choices, "none": (), **{choice: [choice] for choice in choices}}
        value = whole.get(value, [part.strip() for part in value.split(",") if part.strip()])
    if not isinstance(value, Iterable):
        raise InputError(f"{name}: expected a list of names, got {value!r}")
    named = list(value)
    for each in named:
        if each not in choices:
            raise InputError(f"{name}: {each!r} is not one of {', '.join(choices)}")
    return tuple(choice for choice in choices if choice in named)


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _share(label: str, value: Any) -> float:
    if not (_is_number(value, Real) and 0 <= value <= 1):
        raise InputError(f"sensitivity: expected a number from 0 to 1 for {label}, got {value!r}")
    return float(value)


def _limit(name: str, value: Any, kind: type, unit: str) -> Any:
    """0 lifts a limit as None does, since a ROS parameter or an option cannot be None."""
    if value is not None and not (_is_number(value, kind) and value >= 0):
        raise InputError(f"{name}: expected {unit}, or 0 for none, got {value!r}")
    if not value or value == math.inf:
        return None
    return int(value) if kind is Integral else float(value)
