"""The demo's recording: one person gestures to a moving camera while others stand and walk by."""

from __future__ import annotations

from typing import Generator, Sequence

import numpy as np

from mmhri.runtime.frames import Frame, Intrinsics
from mmhri.synthetic import motion
from mmhri.synthetic.arm_paths import RATE
from mmhri.synthetic.figure import Figure
from mmhri.synthetic.room import Camera, Room
from mmhri.synthetic.sensor import measure

SCRIPT = ("raise_right", "wave", "come", "point", "stop")
SIZE, LENS = (640, 480), Intrinsics(615, 615, 319.5, 239.5)
TICKS_A_FRAME = 2


class DemoScene:
    """The same seed gives the same scene. ``spans`` says what the interactor does, and when."""

    def __init__(self, seed: int = 4, script: Sequence[str] = SCRIPT) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.room = Room(rng)
        self.figures = [Figure.random(rng) for _ in range(3)]
        self.interactor, self.hands, self.spans = motion.perform_with_hands(rng, script, (0.4, 0.7))
        # The bystander never calls for attention, which would make them the interactor.
        self.bystander, _ = motion.perform(rng, ["swing_left", "cross_hands", "swing_right"] * 4)
        self.passer_by, _ = motion.perform(rng, [], gap=(1, 1))

    def frames(self) -> Generator[Frame, None, None]:
        for tick in range(0, len(self.interactor), TICKS_A_FRAME):
            camera, time = self.camera(tick), tick / RATE
            progress = tick / len(self.interactor)
            canvas = self.room.view(camera)
            self.figures[0].draw(canvas, self.true_joints(tick), hands=self.true_hands(tick))
            bystander = _placed(self.bystander[tick % len(self.bystander)], -1.35, 4.1, -0.3)
            self.figures[1].draw(canvas, camera.see(bystander))
            walker = _placed(self.passer_by[0], 2.6 - 5 * progress, 5.0, np.pi / 2)
            self.figures[2].draw(canvas, camera.see(walker), stride=0.2 * np.sin(4 * time))
            yield Frame(canvas.color, time, measure(canvas.depth, self.rng, 0.6), LENS)

    def camera(self, tick: int) -> Camera:
        t = tick / RATE
        position = np.array([0.35 * np.sin(0.55 * t), -1.3, 0.2 * np.sin(0.4 * t)])
        turn = motion.rotation(-0.1 * np.sin(0.55 * t + 0.4), 0.02 * np.sin(0.9 * t))
        return Camera(position, turn, LENS, SIZE)

    def true_joints(self, tick: int) -> np.ndarray:
        """Give the interactor's (10, 3) joints in the camera frame."""
        return self.camera(tick).see(_placed(self.interactor[tick], 0.15, 2.3, 0.0))

    def true_hands(self, tick: int) -> np.ndarray:
        """Give the interactor's (2, 11) hand poses in the camera frame."""
        return motion.turned_hands(self.hands[tick], self.camera(tick).turn)


def _placed(joints: np.ndarray, x: float, z: float, yaw: float) -> np.ndarray:
    return joints @ motion.rotation(yaw).T + (x, -motion.HIP_HEIGHT, z)
