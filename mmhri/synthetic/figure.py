"""A clothed figure, drawn around ten joints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterator

import numpy as np

from mmhri.runtime.people.joints import ELBOWS, HEAD, HIPS, NECK, SHOULDERS, WRISTS
from mmhri.synthetic import hand
from mmhri.synthetic.arm_poses import Rng, unit
from mmhri.synthetic.canvas import Canvas

DARK = np.array([35.0, 30.0, 30.0])
CLOTH = 0.007  # metres that a sleeve adds to an arm's radius


@dataclass(frozen=True)
class Figure:
    """How somebody looks. Colours are BGR; ``sleeve`` runs from 0 (shoulder) to 2 (wrist)."""

    skin: np.ndarray
    hair: np.ndarray
    shirt: np.ndarray
    trousers: np.ndarray
    sleeve: float = 0.6
    build: float = 1.0

    @classmethod
    def random(cls, rng: Rng) -> Figure:
        def cloth() -> np.ndarray:
            return (rng.uniform(20, 230) + rng.normal(0, rng.uniform(0, 60), 3)).clip(10, 250)

        tone = rng.random()
        skin = (1 - tone) * np.array([50, 70, 110]) + tone * np.array([185, 205, 245])
        hair = np.array([0.45, 0.7, 1.0]) * rng.uniform(15, 150)
        sleeve = float(rng.choice([0.1, 0.55, 0.7, 1.4, 1.95]))
        return cls(skin, hair, cloth(), 0.7 * cloth(), sleeve, rng.uniform(0.85, 1.2))

    def draw(
        self,
        canvas: Canvas,
        joints: np.ndarray,
        stride: float = 0.0,
        hands: np.ndarray | None = None,
    ) -> None:
        """Draw (10, 3) camera-frame joints.

        Args:
            stride: How far the legs swing, in metres.
            hands: (2, 11) hand poses. Without them the hands are mittens, which are quick to draw.
        """
        left = unit(joints[SHOULDERS[0]] - joints[SHOULDERS[1]])
        down = unit(joints[HIPS].mean(0) - joints[NECK])
        axes = np.stack([left, down, np.cross(down, left)])  # the last is forward
        for start, end, (thick, thin), color in self._limbs(joints, axes, stride, hands is None):
            canvas.capsule(start, end, (thick * self.build, thin * self.build), color)
        if hands is not None:
            for side, wrist in enumerate(joints[WRISTS]):
                for start, end, radii in hand.bones(wrist, hands[side], side):
                    canvas.capsule(start, end, radii, self.skin)
        self._draw_head(canvas, joints[HEAD], joints[NECK], axes)

    def _limbs(
        self, joints: np.ndarray, axes: np.ndarray, stride: float, mittens: bool
    ) -> Iterator[tuple]:
        """Give each capsule's two ends, their radii, and its colour."""
        left, down, forward = axes
        neck, pelvis = joints[NECK], joints[HIPS].mean(0)
        yield neck + 0.09 * down, pelvis - 0.1 * down, (0.115, 0.105), self.shirt
        for arm, side in enumerate((1, -1)):
            shoulder, elbow, wrist = joints[[SHOULDERS[arm], ELBOWS[arm], WRISTS[arm]]]
            hip = joints[HIPS[arm]]
            flank = shoulder + (-0.085 * side, 0.07, 0) @ axes
            yield flank, hip + (-0.03 * side, -0.08, 0) @ axes, (0.092, 0.088), self.shirt
            yield neck - 0.02 * down, shoulder + 0.005 * down, (0.055, 0.052), self.shirt
            knee = hip + (0.005 * side, 0.43, 0.02 + 0.6 * stride * side) @ axes
            ankle = hip + (0.015 * side, 0.86, stride * side) @ axes
            toe = ankle + (0.03 * side, 0.04, 0.15) @ axes
            yield hip - 0.015 * side * left, knee, (0.088, 0.06), self.trousers
            yield knee, ankle, (0.06, 0.042), self.trousers
            yield ankle + 0.03 * down, toe, (0.045, 0.035), DARK
            yield from self._arm_bone(shoulder, elbow, (0.048, 0.04), self.sleeve)
            yield from self._arm_bone(elbow, wrist, (0.04, 0.027), self.sleeve - 1)
            if mittens:
                along = unit(wrist - elbow)
                thumb = wrist + 0.09 * along - 0.055 * side * unit(np.cross(forward, along))
                yield wrist + 0.045 * along, wrist + 0.13 * along, (0.037, 0.027), self.skin
                yield wrist + 0.03 * along, thumb, (0.016, 0.011), self.skin

    def _arm_bone(
        self, start: np.ndarray, end: np.ndarray, radii: tuple[float, float], covered: float
    ) -> Iterator[tuple]:
        """Give the skin and the sleeve of a bone, a share of which is covered."""
        covered = min(covered, 1.0)
        if covered < 1:
            yield start, end, radii, self.skin
        if covered > 0:
            thick, thin = radii
            cuff = thick + covered * (thin - thick)
            yield start, start + covered * (end - start), (thick + CLOTH, cuff + CLOTH), self.shirt

    def _draw_head(
        self, canvas: Canvas, nose: np.ndarray, neck: np.ndarray, axes: np.ndarray
    ) -> None:
        canvas.capsule(neck, nose + (0, 0.04, -0.11) @ axes, (0.05, 0.045), 0.9 * self.skin)
        parts = [
            ((0, -0.04, -0.095), (0, 0.035, -0.078), (0.08, 0.064), self.skin),
            ((0, -0.068, -0.112), (0, -0.03, -0.135), (0.087, 0.078), self.hair),
            ((0, -0.025, -0.018), (0, 0, -0.008), (0.008, 0.013), 0.95 * self.skin),
            (
                (-0.02, 0.042, -0.016),
                (0.02, 0.042, -0.016),
                (0.006, 0.006),
                self.skin * (0.5, 0.5, 0.8),
            ),
        ]
        for x in (0.032, -0.032):
            parts += [
                ((0.85 * x, -0.03, -0.024), (1.15 * x, -0.03, -0.026), (0.008, 0.008), DARK),
                ((0.6 * x, -0.052, -0.02), (1.5 * x, -0.052, -0.03), (0.005, 0.004), self.hair),
                ((2.45 * x, -0.03, -0.1), (2.35 * x, 0, -0.095), (0.014, 0.01), self.skin),
            ]
        for start, end, radii, color in parts:
            canvas.capsule(nose + start @ axes, nose + end @ axes, radii, color)
