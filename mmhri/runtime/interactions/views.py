"""The parts of a picture that the detector is shown: all of it, or what is in a person's reach."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

REACH = (0.3, 0.2)  # added on each side of a person's box, in x and y, as shares of its longer side
SMALLEST_SIDE = 160  # pixels; enlarging less than this would show only blur
MOST_CLOSE_VIEWS = 3
SURE_PERSON = 0.8  # DETR's score for a person who is worth a closer look
SMALLEST_PERSON = 0.3  # of the largest person's longer side; the rest are background
SIMILAR_ZOOM = 1.6  # a view serves a person if it is at most this much wider than their own


class View(NamedTuple):
    """A rectangle of a picture in whole pixels, and whether it is shown as a mirror image."""

    left: int
    top: int
    right: int
    bottom: int
    mirrored: bool = False

    @classmethod
    def whole(cls, shape: Sequence[int]) -> View:
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def around(
        cls,
        person: np.ndarray,
        shape: Sequence[int],
        mirrored: bool = False,
        reach: tuple[float, float] = REACH,
    ) -> View:
        """Give a square that holds a person's reach, moved or cut to lie inside the picture."""
        picture = np.array([shape[1], shape[0]])
        low, high = _reach(person, shape, reach)
        sides = np.minimum(max(*(high - low), SMALLEST_SIDE), picture).round()
        corner = ((low + high - sides) / 2).round().clip(0, picture - sides)
        left, top, right, bottom = map(int, (*corner, *(corner + sides)))
        return cls(left, top, right, bottom, mirrored)

    @property
    def box(self) -> np.ndarray:
        return np.array(self[:4], np.float32)

    @property
    def sides(self) -> np.ndarray:
        """Give the width and the height."""
        return self.box[2:] - self.box[:2]

    def cut(self, color: np.ndarray) -> np.ndarray:
        part = color[self.top : self.bottom, self.left : self.right]
        return part[:, ::-1] if self.mirrored else part

    def to_picture(self, boxes: np.ndarray) -> np.ndarray:
        """Move (N, 4) corners from shares of this view to the picture's pixels."""
        shares = _mirrored(boxes) if self.mirrored else boxes
        return shares * np.tile(self.sides, 2) + np.tile(self.box[:2], 2)

    def from_picture(self, boxes: np.ndarray) -> np.ndarray:
        """Undo ``to_picture``. What lies outside this view is outside 0 to 1."""
        shares = (boxes - np.tile(self.box[:2], 2)) / np.tile(self.sides, 2)
        return _mirrored(shares) if self.mirrored else shares

    def shows(self, boxes: np.ndarray) -> np.ndarray:
        """Give the share of each of (N, 4) boxes' area that lies in this view."""
        inside = np.minimum(boxes[:, 2:], self.box[2:]) - np.maximum(boxes[:, :2], self.box[:2])
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
        return inside.clip(0).prod(1) / np.maximum(areas, 1e-6)


def _mirrored(shares: np.ndarray) -> np.ndarray:
    left, top, right, bottom = shares.T
    return np.stack([1 - right, top, 1 - left, bottom], 1)


def _reach(
    person: np.ndarray, shape: Sequence[int], reach: tuple[float, float] = REACH
) -> tuple[np.ndarray, np.ndarray]:
    """Give the two corners of what a person can reach, within the picture."""
    picture = np.array([shape[1], shape[0]])
    margin = np.array(reach) * (person[2:] - person[:2]).max()
    return (person[:2] - margin).clip(0, picture), (person[2:] + margin).clip(0, picture)


def close_views(people: np.ndarray, scores: np.ndarray, shape: Sequence[int]) -> list[View]:
    """Choose views for the largest of (N, 4) people. Neighbours of one size share a view.

    They are mirror images, whose errors have less in common with those of the whole picture.
    """
    people = people[scores > SURE_PERSON]
    sizes = (people[:, 2:] - people[:, :2]).max(1)
    views: list[View] = []
    for index in np.argsort(-sizes, kind="stable"):
        if len(views) == MOST_CLOSE_VIEWS or sizes[index] < SMALLEST_PERSON * sizes.max():
            break
        own = View.around(people[index], shape, mirrored=True)
        reach = np.concatenate(_reach(people[index], shape))[None]
        similar = (view for view in views if view.sides.max() < SIMILAR_ZOOM * own.sides.max())
        if not any(view.shows(reach)[0] > 0.85 for view in similar):
            views.append(own)
    return views
