"""Training crops for PAPNet's stages, cut with the geometry that the runtime uses."""

from __future__ import annotations

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmhri.datasets.base import fresh_rng
from mmhri.registry import TRANSFORMS
from mmhri.runtime.people.crops import Square, upper_body_box, warp, warp_rgbd
from mmhri.runtime.people.joints import MIRROR, TORSO
from mmhri.synthetic.arm_paths import Rng

RIVAL_PROMINENCE = (0.7, 0.95)  # of the interactor's: a rival's box is dark below, and full above


def empty_square(rng: Rng, results: dict) -> Square | None:
    """Look for a part of the picture that nobody's box touches."""
    height, width = results["img"].shape[:2]
    boxes = results["bbox"]
    for _ in range(8):
        side = rng.uniform(0.25, 1.0) * min(height, width)
        centre = rng.uniform(0.3 * side, (width - 0.3 * side, height - 0.3 * side))
        apart = (boxes[:, :2] > centre + side / 2) | (boxes[:, 2:] < centre - side / 2)
        if apart.any(1).all():
            return Square(centre[0], centre[1], side)
    return None


def jittered(rng: Rng, square: Square, size: int, shift: float, degrees: float) -> np.ndarray:
    """Give the affine map of a shifted, turned, squeezed and perhaps mirrored crop."""
    x, y = rng.normal(square[:2], shift * square.side)
    angle = rng.normal(0, degrees) * (rng.random() < 0.6)
    matrix = Square(x, y, square.side).matrix(size, angle)
    squeeze = rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.07))
    matrix[0] = squeeze * matrix[0] + (0, 0, (1 - squeeze) * (size - 1) / 2)
    return matrix


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (points @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)


def within(points: np.ndarray, low: np.ndarray | float, high: np.ndarray | tuple) -> np.ndarray:
    return np.all((points >= low) & (points < high), axis=-1)


@TRANSFORMS.register_module()
class RandomPoseCrop(BaseTransform):
    """Cut a crop around the sample's subject, as the pre-attention stage or the tracker might.

    It sets what mmpose's ``TopdownAffine`` sets, so any of mmpose's codecs can follow. It also sets
    ``keypoint_labels`` (1, 10, 3): x, y, and whether the camera shows the joint.

    Args:
        nobody: The chance of cutting a part of the picture with nobody in it instead.
        cut_off: The chance of blacking out one side, as the edge of a camera's frame does.
        degrees: The spread of the crop's turn.
    """

    def __init__(
        self, size: int, nobody: float = 0.0, cut_off: float = 0.0, degrees: float = 17
    ) -> None:
        self.size, self.nobody, self.cut_off, self.degrees = size, nobody, cut_off, degrees

    def transform(self, results: dict) -> dict:
        rng, size = fresh_rng(), self.size
        look_away = not len(results["bbox"]) or rng.random() < self.nobody
        square = empty_square(rng, results) if look_away else None
        xy, labelled = np.zeros((10, 2), np.float32), np.zeros(10, bool)
        if square is None:
            xy, labelled = results["keypoints"][0], results["keypoints_visible"][0] > 0
            square = self._around(rng, xy, labelled)
        shown = labelled & within(xy, 0, results["img"].shape[1::-1])
        matrix = jittered(rng, square, size, shift=0.05, degrees=self.degrees)
        crop, xy = warp(results["img"], matrix, size), moved(xy, matrix)
        low, high = self._black_out(rng, crop)
        labels = np.column_stack([xy, shown & within(xy, low, high)])
        labelled = labelled & within(xy, 0, (size, size))
        order = MIRROR if np.linalg.det(matrix[:, :2]) < 0 else slice(None)
        weights = labelled[order][None].astype(np.float32)
        return dict(
            img=crop,
            input_size=(size, size),
            keypoints=xy[order][None],
            transformed_keypoints=xy[order][None],
            keypoints_visible=weights,
            keypoint_weights=weights,
            keypoint_labels=labels[order][None],
        )

    @staticmethod
    def _around(rng: Rng, xy: np.ndarray, labelled: np.ndarray) -> Square:
        square = Square.around_box(upper_body_box(xy[labelled]), rng.uniform(1.05, 1.9))
        if labelled[TORSO].all() and rng.random() < 0.6:
            x, y, side = Square.around_torso(xy)
            square = Square(x, y, max(side * rng.uniform(0.75, 1.2), 0.6 * square.side))
        return square

    def _black_out(self, rng: Rng, crop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the corners of what is left."""
        window = np.array([0, 0, self.size, self.size])
        if rng.random() < self.cut_off:
            edge = rng.choice(4, p=[0.15, 0.25, 0.15, 0.45])  # left, top, right, bottom
            cut = int(self.size * rng.uniform(0.1, 0.42 if edge == 3 else 0.3))
            window[edge] += cut if edge < 2 else -cut
            left, top, right, bottom = window
            crop[:top] = crop[bottom:] = crop[:, :left] = crop[:, right:] = 0
        return window[:2], window[2:]


@TRANSFORMS.register_module()
class RandomErasePeople(BaseTransform):
    """Paint over everybody, leaving their horse or their pizza as the picture's only subject.

    Pictures that keep their people get a patch too, so that a patch does not mean "nobody".
    """

    def __init__(self, probability: float) -> None:
        self.probability = probability

    def transform(self, results: dict) -> dict:
        rng, image, boxes = fresh_rng(), results["img"].copy(), results["bbox"]
        if rng.random() < self.probability:
            people = ("keypoints", "keypoints_visible", "bbox", "prominence")
            results = dict(results, **{key: results[key][:0] for key in people})
        else:
            square = empty_square(rng, results) if rng.random() < 0.5 else None
            reach = rng.uniform(0.2, 0.5, 2) * (square.side if square else 0)
            boxes = [np.concatenate([square[:2] - reach, square[:2] + reach])] if square else []
        for box in boxes:
            x1, y1, x2, y2 = (box + (-4, -4, 4, 4)).clip(0).astype(int)
            patch = image[y1:y2, x1:x2]
            if patch.size:
                corners = patch[[0, -1]][:, [0, -1]]
                patch[:] = cv2.resize(np.ascontiguousarray(corners), patch.shape[1::-1])
        return dict(results, img=image)


@TRANSFORMS.register_module()
class RandomAttentionView(BaseTransform):
    """Make the pre-attention input, and its target: the interactor's filled upper-body box.

    Args:
        rivals: Also light up people nearly as prominent as the interactor. Without this, the
            best answer to two equal people is half a map on each, which is no answer.
        nobody: The chance of showing only a part of the picture with nobody in it.
        no_depth: The chance of hiding the depth, so that one model serves plain cameras too.
    """

    def __init__(
        self, size: int = 224, rivals: bool = False, nobody: float = 0.0, no_depth: float = 0.0
    ) -> None:
        self.size, self.rivals, self.nobody, self.no_depth = size, rivals, nobody, no_depth

    def transform(self, results: dict) -> dict:
        rng = fresh_rng()
        x, y, side = Square.around_image(results["img"])
        square = empty_square(rng, results) if rng.random() < self.nobody else None
        square = square or Square(x, y, side * rng.uniform(0.7, 1.25))
        matrix = jittered(rng, square, self.size, shift=0.05, degrees=6)
        depth = None if rng.random() < self.no_depth else results.get("depth")
        view = warp_rgbd(results["img"], depth, matrix, self.size)
        target = self._target(results, matrix)
        if not target.any() and rng.random() < 0.6:
            # Views of nobody are square. A wide camera's black bars must not suggest a person.
            bar = int(self.size * rng.uniform(0.1, 0.22))
            view[:bar] = view[-bar:] = 0
        return dict(img=view, heatmaps=target[None])

    def _target(self, results: dict, matrix: np.ndarray) -> np.ndarray:
        people = []
        keypoints = moved(results["keypoints"], matrix)
        for xy, flags, prominence in zip(
            keypoints, results["keypoints_visible"], results["prominence"], strict=True
        ):
            if within(xy[flags > 0], 0, (self.size, self.size)).sum() >= 2:
                people.append((prominence, upper_body_box(xy[flags > 0])))
        people.sort(key=lambda person: person[0])
        target = np.zeros((self.size, self.size), np.float32)
        for prominence, box in people if self.rivals else people[-1:]:
            x1, y1, x2, y2 = (box + 0.5).round().clip(0, self.size).astype(int)
            share_of_most = prominence / people[-1][0]
            target[y1:y2, x1:x2] = np.interp(share_of_most, RIVAL_PROMINENCE, (0, 1))
        return cv2.resize(target, (self.size // 4,) * 2, interpolation=cv2.INTER_AREA)
