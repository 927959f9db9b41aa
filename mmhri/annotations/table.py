"""The one form that all human-object annotations and predictions are read into."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Collection, Iterable, Sequence

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.interactions.detector import NOTHING, Interaction, Triplets, named

NO_BOX = (np.nan,) * 4
COLUMNS = ("pictures", "human_boxes", "object_boxes", "labels", "actions", "scores")
ROWS_AT_ONCE = 128  # few enough to be freed before the garbage collector looks at them


def _arrays(rows: list[tuple], files: Collection[str]) -> tuple[np.ndarray, ...]:
    pictures, humans, objects, labels, actions, scores = zip(*rows) if rows else [()] * len(COLUMNS)
    if {*map(len, humans), *map(len, objects)} - {4}:
        faulty = next(p for p, h, o in zip(pictures, humans, objects) if not len(h) == len(o) == 4)
        raise InputError(f"{list(files)[faulty]} has a box that is not [x1, y1, x2, y2]")
    return (
        np.array(pictures, int),
        np.fromiter(chain.from_iterable(humans), float).reshape(-1, 4),
        np.fromiter(chain.from_iterable(objects), float).reshape(-1, 4),
        np.array(labels, int),
        np.array(actions, int),
        np.array(scores, float),
    )


def columns_of(rows: Iterable[tuple], files: Collection[str]) -> dict[str, np.ndarray]:
    """Turn rows into arrays a few at a time, since Python objects take far more memory."""
    remaining, blocks = iter(rows), [_arrays([], files)]
    while block := list(islice(remaining, ROWS_AT_ONCE)):
        blocks.append(_arrays(block, files))
    return dict(zip(COLUMNS, map(np.concatenate, zip(*blocks))))


@dataclass(frozen=True)
class TripletTable:
    """A row for each triplet of a set of pictures.

    Attributes:
        files, objects, verbs: The names that ``pictures``, ``labels`` and ``actions`` index. A
            verb carries its role, as in ``cut instr``.
        human_boxes, object_boxes: (N, 4) 0-based corners. An absent object is all NaN, and its
            label names ``NOTHING``.
        pairs: The (object, verb) pairs that the layout lists as possible, if it does.
    """

    files: list[str]
    objects: list[str]
    verbs: list[str]
    pictures: np.ndarray
    human_boxes: np.ndarray
    object_boxes: np.ndarray
    labels: np.ndarray
    actions: np.ndarray
    scores: np.ndarray
    pairs: list[tuple[int, int]] = field(default_factory=list)

    @classmethod
    def from_rows(
        cls,
        files: Sequence[str],
        objects: Sequence[str],
        verbs: Sequence[str],
        rows: Sequence[tuple],
        pairs: Iterable[tuple[int, int]] = (),
    ) -> TripletTable:
        """Check (picture, human box, object box, label, verb, score) rows, and tabulate them."""
        return cls.from_columns(files, objects, verbs, columns_of(rows, files), pairs)

    @classmethod
    def from_columns(
        cls,
        files: Sequence[str],
        objects: Sequence[str],
        verbs: Sequence[str],
        columns: dict[str, np.ndarray],
        pairs: Iterable[tuple[int, int]] = (),
    ) -> TripletTable:
        table = cls(list(files), list(objects), list(verbs), **columns, pairs=list(pairs))
        table._refuse(~np.isfinite(table.scores), "a score that is not a number")
        corners = np.hstack([table.human_boxes, table.object_boxes_or_humans])
        table._refuse(~np.isfinite(corners).all(1), "a corner that is not a number")
        for ids, names, kind in ((table.labels, objects, "object"), (table.actions, verbs, "verb")):
            table._refuse(
                (ids < 0) | (ids >= len(names)), f"{kind} ids past the {len(names)} named"
            )
        return table

    def _refuse(self, faulty: Any, fault: str) -> None:
        if faulty.any():
            raise InputError(f"{self.files[self.pictures[faulty.argmax()]]} has {fault}")

    def check_corners(self) -> TripletTable:
        """Refuse boxes that end before they start, as most [x, y, width, height] boxes do."""
        for boxes in (self.human_boxes, self.object_boxes):
            self._refuse((boxes[:, 2:] < boxes[:, :2]).any(1), "a box that is not [x1, y1, x2, y2]")
        return self

    @property
    def has_object(self) -> np.ndarray:
        return ~np.isnan(self.object_boxes).all(1)

    @property
    def object_boxes_or_humans(self) -> np.ndarray:
        return np.where(self.has_object[:, None], self.object_boxes, self.human_boxes)

    def rows(self, kept: Any) -> TripletTable:
        return replace(self, **{name: getattr(self, name)[kept] for name in COLUMNS})

    def by_picture(self) -> list[np.ndarray]:
        """Give each picture's row numbers."""
        order = np.argsort(self.pictures, kind="stable")
        return np.split(order, np.searchsorted(self.pictures[order], range(1, len(self.files))))

    def interactions(self, rows: np.ndarray) -> list[Interaction]:
        triplets = Triplets._make([*(getattr(self, name)[rows] for name in COLUMNS[1:]), rows])
        return named(triplets, self.objects, self.verbs)

    def renamed(self, objects: Sequence[str], verbs: Sequence[str]) -> TripletTable:
        """Index other lists of names. A name that they lack becomes -1."""
        labels, actions = positions(self.objects, objects), positions(self.verbs, verbs)
        pairs = [(int(labels[label]), int(actions[verb])) for label, verb in self.pairs]
        return replace(
            self,
            objects=list(objects),
            verbs=list(verbs),
            labels=labels[self.labels],
            actions=actions[self.actions],
            pairs=[pair for pair in pairs if min(pair) >= 0],
        )


def plain_name(name: str) -> str:
    """Spell a class so that ``Dining_Table`` and ``dining table`` are one."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split())


def positions(names: Sequence[str], among: Sequence[str]) -> np.ndarray:
    index = {plain_name(name): position for position, name in enumerate(among)}
    return np.array([index.get(plain_name(name), -1) for name in names], int)


def with_nothing(objects: Sequence[str]) -> list[str]:
    return list(objects) if NOTHING in objects else [*objects, NOTHING]
