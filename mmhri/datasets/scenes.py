"""Generated RGB-D scenes with several people, of whom the nearest is the interactor."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from mmhri.datasets.poses import PoseDataset, describe_people
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import pictures_in, read_image
from mmhri.runtime.frames import Intrinsics
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import upper_body_box
from mmhri.synthetic import motion
from mmhri.synthetic.arm_paths import GESTURES, Rng
from mmhri.synthetic.canvas import Canvas
from mmhri.synthetic.figure import Figure
from mmhri.synthetic.room import Camera, Room
from mmhri.synthetic.sensor import measure

WIDTH, HEIGHT = 320, 240
LENS = Intrinsics(308, 308, 159.5, 119.5)  # a D435's field of view
SPINE = 0.5  # metres


class SceneDataset(PoseDataset):
    """Scene i is the same on every run. ``data_root`` holds pictures of nobody, as backdrops.

    Args:
        crowd: The fewest and most people in a scene.
        distance: The nearest and farthest that the interactor stands, in metres.
    """

    def __init__(
        self,
        length: int,
        crowd: tuple[int, int] = (0, 4),
        distance: tuple[float, float] = (0.8, 6.0),
        **kwargs: Any,
    ) -> None:
        self.length, self.crowd, self.distance = length, crowd, distance
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        self.backdrops = [read_image(path) for path in pictures_in(self.data_root)]
        return [dict(group=seed) for seed in range(self.length)]

    def get_data_info(self, idx: int) -> dict:
        sample = super().get_data_info(idx)
        rng = np.random.default_rng(sample["group"])
        count = int(rng.integers(self.crowd[0], self.crowd[1] + 1))
        steps = np.concatenate([[1], rng.uniform(1.05, 1.7, max(count - 1, 0))])[:count]
        distances = np.exp(rng.uniform(*np.log(self.distance))) * steps.cumprod()
        canvas = self.backdrop(rng, distances.max(initial=1.0))
        people = [self.add_person(rng, canvas, z, first=i == 0) for i, z in enumerate(distances)]
        boxes = np.array([upper_body_box(p[p[:, 2] > 0, :2]) for p in people]).reshape(-1, 4)
        sample.update(describe_people(np.array(people).reshape(-1, 10, 3), boxes))
        depth = measure(canvas.depth, rng, rng.uniform(0.3, 1.6))
        return dict(sample, img=canvas.color, depth=depth, prominence=1 / distances)

    def photograph(self, rng: Rng) -> np.ndarray:
        return cv2.resize(self.backdrops[rng.integers(len(self.backdrops))], (WIDTH, HEIGHT))

    def backdrop(self, rng: Rng, behind: float) -> Canvas:
        return Canvas(self.photograph(rng), clutter_depth(rng, behind), LENS)

    def add_person(self, rng: Rng, canvas: Canvas, z: float, first: bool) -> np.ndarray:
        """Draw somebody ``z`` metres away, and give their (10, 3) keypoints."""
        raise NotImplementedError


def clutter_depth(rng: Rng, behind: float) -> np.ndarray:
    """Give the depth of a slanted wall, a floor and some furniture, all farther than ``behind``."""
    x = np.linspace(-1, 1, WIDTH, dtype=np.float32)[None]
    y = np.linspace(-1, 1, HEIGHT, dtype=np.float32)[:, None]
    wall = (behind + 0.2 + rng.exponential(1.5)) * (1 + np.maximum(rng.uniform(-0.5, 0.5) * x, 0))
    floor = rng.uniform(2, 4) / np.maximum(y - rng.uniform(-0.3, 0.5), 1e-3)
    depth = np.minimum(wall, np.maximum(floor, behind + 0.2)).astype(np.float32)
    for _ in range(rng.integers(6)):
        left, top, width, height = rng.integers((0, 0, 15, 15), (WIDTH, HEIGHT, 120, 200))
        depth[top : top + height, left : left + width] = rng.uniform(behind + 0.15, wall.min())
    return depth


def neck_pixel(rng: Rng, first: bool) -> np.ndarray:
    margin = 0.18 if first else 0.03
    return rng.uniform((margin, 0.25), (1 - margin, 0.6)) * (WIDTH, HEIGHT)


@DATASETS.register_module()
class ComposedSceneDataset(SceneDataset):
    """Real people, cut out by their masks and stood at different distances.

    Args:
        people: A ``CocoInteractorDataset`` config; those with polygon masks are used.
    """

    def __init__(self, people: dict, **kwargs: Any) -> None:
        source = DATASETS.build(people)
        samples = map(source.get_data_info, range(len(source)))
        self.cutouts = [
            self._cut_out(sample)
            for sample in samples
            if isinstance(sample["segmentation"], list)
            and sample["segmentation"]
            and sample["keypoints_visible"][0, joints.SHOULDERS].all()
        ]
        if not self.cutouts:
            raise InputError(f"{source.ann_file}: nobody has both shoulders and a polygon mask")
        super().__init__(**kwargs)

    @staticmethod
    def _cut_out(sample: dict) -> tuple[np.ndarray, np.ndarray]:
        """Give a BGRA picture of the sample's subject, and their keypoints in it."""
        color = read_image(sample["img_path"])
        mask = np.zeros(color.shape[:2], np.uint8)
        for polygon in sample["segmentation"]:
            cv2.fillPoly(mask, [np.reshape(polygon, (-1, 2)).round().astype(np.int32)], (255,))
        x, y, width, height = cv2.boundingRect(mask)
        keypoints = np.column_stack(
            [sample["keypoints"][0] - (x, y), sample["keypoints_visible"][0]]
        )
        return np.dstack([color, mask])[y : y + height, x : x + width].copy(), keypoints

    def backdrop(self, rng: Rng, behind: float) -> Canvas:
        canvas = super().backdrop(rng, behind)
        # Pasted things that are not people keep a cut edge or a near blob from giving people away.
        for _ in range(rng.integers(3)):
            shape = self.cutouts[rng.integers(len(self.cutouts))][0][..., 3]
            thing = np.dstack([self.photograph(rng), cv2.resize(shape[::-1], (WIDTH, HEIGHT))])
            scale = rng.uniform((0.15, 0.2), (0.4, 0.7))
            matrix = np.column_stack([np.diag(scale), rng.uniform((-30, 110), (WIDTH, HEIGHT))])
            self._paste(canvas, thing, matrix, rng.uniform(0.7, behind + 1))
        return canvas

    def add_person(self, rng: Rng, canvas: Canvas, z: float, first: bool) -> np.ndarray:
        picture, keypoints = self.cutouts[rng.integers(len(self.cutouts))]
        neck = keypoints[joints.NECK, :2]
        size = joints.body_size(np.where(keypoints[:, 2:] > 0, keypoints[:, :2], neck))
        scale = LENS.fx * SPINE * rng.uniform(0.85, 1.1) / z / size
        matrix = np.column_stack([scale * np.eye(2), neck_pixel(rng, first) - scale * neck])
        if scale < 0.5:  # warping alone would alias
            self._paste(canvas, cv2.pyrDown(picture), matrix * (2, 2, 1), z)
        else:
            self._paste(canvas, picture, matrix, z)
        return np.column_stack([scale * keypoints[:, :2] + matrix[:, 2], keypoints[:, 2]])

    @staticmethod
    def _paste(canvas: Canvas, bgra: np.ndarray, matrix: np.ndarray, z: float) -> None:
        placed = cv2.warpAffine(bgra, matrix, (WIDTH, HEIGHT))
        shown = ((placed[..., 3] > 160) & (canvas.depth > z)).astype(np.uint8)
        cv2.copyTo(cv2.cvtColor(placed, cv2.COLOR_BGRA2BGR), shown, canvas.color)
        np.putmask(canvas.depth, shown > 0, z)


@DATASETS.register_module()
class RenderedSceneDataset(SceneDataset):
    """Drawn figures, caught in the middle of a gesture. Photographs seldom show these poses."""

    def backdrop(self, rng: Rng, behind: float) -> Canvas:
        if rng.random() < 0.7:
            return super().backdrop(rng, behind)
        turn = motion.rotation(*rng.normal(0, (0.2, 0.06, 0.02)))
        camera = Camera(np.array([0, -1.2, 0]), turn, LENS, (WIDTH, HEIGHT))
        return Room(rng, behind + rng.uniform(1, 3)).view(camera)

    def add_person(self, rng: Rng, canvas: Canvas, z: float, first: bool) -> np.ndarray:
        labels = [*GESTURES, None, None]
        poses, _ = motion.perform(rng, [labels[rng.integers(len(labels))]], gap=(0.1, 0.2))
        pose = poses[rng.integers(len(poses))]
        turn = motion.rotation(*rng.normal(0, (0.35 if first else 1.0, 0.1, 0.04)))
        neck = LENS.back_project(neck_pixel(rng, first), np.array(z))
        pose = (pose - pose[joints.NECK]) @ turn.T + neck
        pose[:, 2] = pose[:, 2].clip(0.25)
        Figure.random(rng).draw(canvas, pose, rng.normal(0, 0.08))
        return np.column_stack([LENS.project(pose), np.full(10, 2)])
