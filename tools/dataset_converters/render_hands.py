"""Cut patches around the hands of rendered figures, such as the demo's, with exact landmarks."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np
from tqdm import trange

from mmhri.annotations.hand_patches import Landmarks, PatchWriter, hand_centres
from mmhri.cli.failures import guarded
from mmhri.runtime.frames import Intrinsics
from mmhri.runtime.people import joints
from mmhri.runtime.people.hands import SIDES, Arm
from mmhri.synthetic import hand, motion
from mmhri.synthetic.canvas import Canvas
from mmhri.synthetic.figure import Figure
from mmhri.synthetic.room import Camera, Room

SIZE, LENS = (400, 340), Intrinsics(500, 500, 199.5, 169.5)
# The gestures that depend on the hand come up more often. None is everyday motion.
SCRIPT = (
    "stop", "thumbs_up", "thumbs_down", "come", "point", "wave", "thumbs_up",
    "raise_left", "raise_right", "circle_right", "push_left", None, None,
)  # fmt: skip
FRAMES_A_FIGURE = 20
HAND_RADIUS = 0.03  # metres from a landmark to the skin, at most


def landmarks_of(wrist: np.ndarray, pose: np.ndarray, side: int) -> np.ndarray:
    """Give MediaPipe's 21 points in metres: the wrist, the thumb's base, and each bone's end."""
    starts, ends, _ = zip(*hand.bones(wrist, pose, side), strict=True)
    return np.array([wrist, starts[0], *ends])


def is_visible(canvas: Canvas, landmarks: np.ndarray) -> bool:
    """Say whether a hand is wholly in the picture, and mostly not behind the head or the body."""
    pixels = LENS.project(landmarks)
    if not ((pixels > 0) & (pixels < SIZE)).all():
        return False
    columns, rows = pixels.astype(int).T
    return np.median(canvas.depth[rows, columns]) > landmarks[:, 2].min() - HAND_RADIUS


def render_figure(writer: PatchWriter, rng: np.random.Generator, group: str) -> None:
    body, hands, _ = motion.perform_with_hands(rng, SCRIPT, gap=(0.1, 0.2))
    figure, room = Figure.random(rng), Room(rng)
    for tick in rng.choice(len(body), FRAMES_A_FIGURE, replace=False):
        yaw = motion.rotation(rng.normal(0, 0.25))
        camera = Camera(np.array([0, rng.uniform(-1.5, -1.2), 0]), np.eye(3), LENS, SIZE)
        points = camera.see(body[tick] @ yaw.T + (0, -motion.HIP_HEIGHT, rng.uniform(1.8, 3)))
        poses, canvas = motion.turned_hands(hands[tick], yaw.T), room.view(camera)
        figure.draw(canvas, points, hands=poses)
        keypoints = np.column_stack([LENS.project(points), np.ones(len(points))])
        for index, side in enumerate(SIDES):
            metres = landmarks_of(points[joints.WRISTS[index]], poses[index], index)
            if is_visible(canvas, metres) and Arm.of(keypoints, side).is_shown():
                distance, pixels = metres[:, 2].mean(), LENS.project(metres)
                depth = (metres[:, 2] - distance) * LENS.fx / distance
                found = Landmarks(np.column_stack([pixels, depth]), 1.0, float(side == "right"))
                record = dict(kind="hand", group=group, label="rendered", side=side)
                writer.add(canvas.color, found.box(), found, frame=int(tick), **record)
        if rng.random() < 0.15:
            writer.add_background(canvas.color, keypoints, hand_centres(keypoints), group)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the patches and hands.json")
    parser.add_argument("--figures", type=int, default=40)
    args = parser.parse_args()
    writer, rng = PatchWriter(args.out), np.random.default_rng(0)
    for number in trange(args.figures, unit="figure"):
        render_figure(writer, rng, f"figure{number}")
    writer.save()


if __name__ == "__main__":
    sys.exit(guarded(main))
