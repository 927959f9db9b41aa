import numpy as np
import pytest

from mmhri.runtime.interactions.detector import select_triplets
from mmhri.runtime.interactions.fusion import Pairs, fused, with_closer_looks
from mmhri.runtime.interactions.views import View, close_views

SHAPE = (600, 1000, 3)
WHOLE = View.whole(SHAPE)
PERSON, CUP, KITE = np.array(
    [[100, 200, 200, 500], [190, 300, 220, 340], [800, 20, 900, 90]], float
)


def box_of(mask):
    """Give the corners of what is true in a picture, as shares of its sides."""
    rows, columns = np.nonzero(mask)
    corners = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    return np.array([corners]) / np.tile(mask.shape[::-1], 2)


def found_in(view, *objects_and_scores):
    objects, scores = map(np.array, zip(*objects_and_scores))
    humans = view.from_picture(np.array([PERSON] * len(objects)))
    ones = np.ones(len(objects))
    return Pairs(humans, view.from_picture(objects), ones.astype(int), scores[:, None], ones)


def test_a_view_holds_its_person_and_stays_in_the_picture(rng):
    for _ in range(200):
        shape = rng.integers(1, 1500, 2)
        person = np.sort(rng.uniform(0, shape[::-1], (2, 2)), 0).ravel()
        view = View.around(person, shape)
        assert 0 <= view.left < view.right <= shape[1]
        assert 0 <= view.top < view.bottom <= shape[0]
        assert (view.box[:2] <= person[:2] + 1).all()
        assert (view.box[2:] >= person[2:] - 1).all()


def test_neighbours_share_a_view_and_the_background_gets_none():
    far = [600, 200, 610, 230]
    people = np.array([PERSON, PERSON + [20, 0, 20, 0], PERSON + [700, 0, 700, 0], far, KITE])
    views = close_views(people, np.array([1, 1, 1, 1, 0.5]), SHAPE)
    assert [view.shows(people[:3]).tolist() for view in views] == [[1, 1, 0], [0, 0, 1]]
    assert close_views(people, np.zeros(5), SHAPE) == []


def test_what_a_closer_look_finds_comes_back_in_the_pictures_pixels():
    color, widths = np.zeros(SHAPE, np.uint8), []
    for channel, (left, top, right, bottom) in enumerate(np.array([PERSON, CUP], int)):
        color[top:bottom, left:right, channel] = 1

    def look(part):
        widths.append(part.shape[1])
        score = np.array([[0.8 if part.shape[1] < 500 else 0.2]])
        return Pairs(box_of(part[..., 0]), box_of(part[..., 1]), np.ones(1, int), score, np.ones(1))

    found = select_triplets(with_closer_looks(look, color), SHAPE)
    assert widths == [1000, 420]
    assert found.scores == pytest.approx([0.5])
    assert found.human_boxes[0] == pytest.approx(PERSON)
    assert found.object_boxes[0] == pytest.approx(CUP)


def test_a_view_votes_only_on_what_it_shows():
    close = View.around(PERSON, SHAPE, mirrored=True)
    nothing = found_in(close, (PERSON, 0.0))
    joined = fused([WHOLE, close], [found_in(WHOLE, (CUP, 0.5), (KITE, 0.9)), nothing])
    found = select_triplets(joined, SHAPE)
    assert found.object_boxes == pytest.approx(np.array([KITE, CUP]))
    assert found.scores == pytest.approx([0.9, 0.25])
