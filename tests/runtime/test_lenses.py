"""Lens distortion, against OpenCV's own projection."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from mmhri.runtime import Frame, Intrinsics
from mmhri.runtime.people.lifting import FLESH, lift
from mmhri.runtime.sources.alignment import DepthAligner
from mmhri.runtime.sources.rotation import rotated

PINHOLE = Intrinsics(400, 410, 325, 236)
K = np.array([[400.0, 0, 325], [0, 410, 236], [0, 0, 1]])
LENSES = {
    "wide": replace(PINHOLE, distortion=(-0.3, 0.1, 0.004, -0.003, -0.01)),
    "rational": replace(PINHOLE, distortion=(0.5, -2.6, 0.001, -0.002, 1.5, 0.4, -2.4, 1.4)),
    "fisheye": replace(PINHOLE, distortion=(0.02, -0.03, 0.01, -0.002), fisheye=True),
}


def seen_by_opencv(lens, xyz):
    project = cv2.fisheye.projectPoints if lens.fisheye else cv2.projectPoints
    return project(xyz[:, None], np.zeros(3), np.zeros(3), K, np.array(lens.distortion))[0][:, 0]


@pytest.fixture(params=LENSES)
def lens(request):
    return LENSES[request.param]


@pytest.fixture
def xyz(rng):
    return rng.uniform((-1.5, -1.1, 2), (1.5, 1.1, 3), (200, 3))


def test_points_go_to_pixels_and_back(lens, xyz):
    xy = seen_by_opencv(lens, xyz)
    assert np.abs(xy - PINHOLE.project(xyz)).max() > 5
    assert lens.project(xyz) == pytest.approx(xy)
    assert lens.back_project(xy, xyz[:, 2]) == pytest.approx(xyz, abs=1e-4)


def test_lifting_undoes_the_distortion(lens, scene):
    truth = scene.true_joints(0) + (1.2, 0, 0)
    truth[:, 2] = 2.5
    wall = np.full((480, 640), 2.5 - FLESH, np.float32)
    lifted = lift(seen_by_opencv(lens, truth).astype(np.float32), wall, lens, 2.5 - FLESH)
    assert lifted == pytest.approx(truth, abs=0.005)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_frame_has_the_lens_of_a_turned_camera(lens, xyz, quarters):
    column, row = lens.project(xyz[0]).round().astype(int)
    depth = np.zeros((480, 640), np.float32)
    depth[row, column] = 2
    x, y, z = lens.back_project(np.array([column, row]), np.array(2.0))
    for _ in range(quarters):
        x, y = -y, x
    frame = rotated(Frame(np.zeros((480, 640, 3), np.uint8), 0, depth, lens), 90 * quarters)
    [(row, column)] = np.argwhere(frame.depth)
    assert frame.intrinsics.project(np.array([x, y, z])) == pytest.approx([column, row], abs=0.01)


def test_depth_is_aligned_into_a_distorted_picture(lens):
    very_wide = Intrinsics(150, 150, 319.5, 239.5)
    depth = np.full((480, 640), 4, np.float32)
    depth[270:290, 390:410] = 2
    depth[:, :40] = depth[:, -40:] = 1  # far outside the colour's view
    align = DepthAligner(very_wide, (640, 480), lens, (640, 480), np.eye(3), np.zeros(3))
    aligned = align(depth)
    middle = very_wide.back_project(np.array([[399.5, 279.5]]), np.array([2.0]))
    assert np.argwhere(aligned == 2).mean(0)[::-1] == pytest.approx(
        seen_by_opencv(lens, middle)[0], abs=2
    )
    assert not (aligned == 1).any()


@pytest.mark.parametrize("shift", [(0.1, 0, 0), (-0.1, 0, 0), (0, 0.1, 0), (0, -0.1, 0)])
def test_the_nearer_surface_hides_the_farther_from_any_side(shift):
    depth = np.full((480, 640), 4, np.float32)
    depth[200:280, 280:360] = 1
    align = DepthAligner(PINHOLE, (640, 480), PINHOLE, (640, 480), np.eye(3), np.array(shift))
    assert (align(depth) == 1).sum() == pytest.approx(80 * 80, rel=0.05)
