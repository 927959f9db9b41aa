"""The crops that a trained finder asks for, right and wrong, as examples for the pose stage.

Random crops of nobody are too easy. The pose stage has to refuse what fools the finder.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

from mmhri.datasets.people_table import People
from mmhri.datasets.picture_bank import Views
from mmhri.runtime.people.crops import TORSO_WIDENING

CROWD = 6  # where this many people are labelled, others often are not
# The distance between two necks in body sizes, and the ratio of two sizes.
SAME_PERSON, MAYBE_SAME_PERSON = (0.4, 1.7), (0.9, 2.5)


class Squares(NamedTuple):
    """Crops in the pictures' pixels. ``places`` are their subjects' among a picture's people."""

    pictures: Tensor
    places: Tensor
    centre: Tensor
    side: Tensor

    def at(self, index: Tensor) -> Squares:
        return Squares(*(field[index] for field in self))

    def drawn(self, count: int) -> Squares:
        return self.at(torch.randint(len(self.side), (count,), device=self.side.device))


def joined(*parts: Squares) -> Squares:
    return Squares(*map(torch.cat, zip(*parts, strict=True)))


def judged(
    views: Views, rows: Tensor, neck: Tensor, size: Tensor, people: People
) -> tuple[Squares, Squares]:
    """Split a finder's proposals into those on a labelled person and those on nobody.

    Args:
        rows, neck, size: For each proposal, its view, and its neck and body size in that view.
        people: Everybody in each of the bank's pictures.
    """
    views = views._replace(
        picture=views.picture[rows], centre=views.centre[rows], axes=views.axes[rows]
    )
    neck, size = views.to_picture(neck[:, None])[:, 0], size * views.step
    labelled = people.at(views.picture)
    # These two are (proposals, people).
    distance = (labelled.neck - neck[:, None]).norm(dim=-1) / size[:, None]
    misfit = (labelled.size / size[:, None]).log().abs()

    def within(limits: tuple[float, float]) -> Tensor:
        return (distance < limits[0]) & (misfit < math.log(limits[1]))

    is_right, places = within(SAME_PERSON).any(1), (distance + misfit).argmin(1)
    is_wrong = ~within(MAYBE_SAME_PERSON).any(1) & (labelled.size.count_nonzero(1) < CROWD)
    centre = neck + torch.stack([torch.zeros_like(size), 0.15 * size], -1)
    squares = Squares(views.picture, places, centre, TORSO_WIDENING * size)
    return squares.at(is_right), squares.at(is_wrong)
