"""What goes wrong with hands and whole arms, between a person and the recogniser."""

from __future__ import annotations

import numpy as np
from mmcv.transforms import BaseTransform

from mmhri.datasets.base import fresh_rng
from mmhri.registry import TRANSFORMS
from mmhri.runtime.gestures import hand_features
from mmhri.runtime.gestures.hand_features import COLUMNS, EXTENSIONS, OFFSET, SEEN, SHAPE, SIZE
from mmhri.runtime.people import joints
from mmhri.runtime.people.joints import ELBOWS, SHOULDERS, WRISTS
from mmhri.synthetic.arm_poses import Rng

DIRECTIONS = slice(hand_features.AXIS.start, hand_features.PALM.stop)
# The spread of each column's error on a hand that can hardly be read.
ERRORS = np.zeros(COLUMNS, np.float32)
ERRORS[SHAPE], ERRORS[EXTENSIONS], ERRORS[DIRECTIONS] = 0.04, 0.14, 0.22
ERRORS[OFFSET], ERRORS[SIZE] = 0.045, 0.04
# What the hand stage says of a hand that it cannot read.
UNREADABLE = np.zeros(COLUMNS, np.float32)
UNREADABLE[SHAPE], UNREADABLE[EXTENSIONS] = 0.02, (0.55, 0.8, 0.68, 0.58, 0.6)
UNREADABLE[hand_features.AXIS], UNREADABLE[hand_features.FOREFINGER] = (0, -0.35), (0, -0.2)
LOOSENESS = (0.75, 1.7)  # of a box, which differs between hand models
MISREAD = 0.2  # how often the thumb and forefinger are wrong throughout, as from the side


def _flicker(rng: Rng, length: int) -> np.ndarray:
    """Give (length, 2, columns) noise of about unit size: part fixed, part slow and part quick."""
    draws = rng.standard_normal((length // 2 + length // 8 + 3, 2, COLUMNS), np.float32)
    ticks = np.arange(length)
    return 0.6 * draws[-1] + 0.55 * draws[ticks // 2] + 0.55 * draws[-2 - ticks // 8]


@TRANSFORMS.register_module()
class HandFaults(BaseTransform):
    """Hands that are small, blurred, misread, lost for a moment, or never seen.

    Args:
        doubt: The least and the most by which a hand's features fade, from 0 to 1.
        blind: The chance that no hand is ever seen, as with a pose model that has no hand stage.
        needs_hands: Gestures that are none without a hand to be seen.
        needs_hands_or_depth: Gestures that are then not scored, unless there is depth.
    """

    def __init__(
        self,
        doubt: tuple[float, float] = (0.0, 0.8),
        blind: float = 0.15,
        needs_hands: tuple[str, ...] = (),
        needs_hands_or_depth: tuple[str, ...] = (),
    ) -> None:
        self.doubt, self.blind = doubt, blind
        self.needs_hands, self.needs_hands_or_depth = needs_hands, needs_hands_or_depth

    def transform(self, results: dict) -> dict:
        rng, hands = fresh_rng(), results["hands"]
        if hands is None:
            return results
        if rng.random() < self.blind:
            return self._without_hands(results)
        doubt = rng.uniform(*self.doubt)
        seen = (hands[..., SEEN] > 0) & (results["skeletons"][:, WRISTS, 3] > 0.1)
        for _ in range(rng.poisson(doubt * len(hands) / 30)):
            start = rng.integers(len(hands))
            seen[start : start + rng.integers(1, 8), rng.integers(2)] = False
        # A hand that moves is blurred.
        movement = np.abs(np.diff(hands[..., OFFSET], axis=0, prepend=hands[:1, :, OFFSET])).sum(-1)
        fading = np.minimum(doubt * (1 + 10 * movement), 0.9)[..., None]
        read = slice(0, DIRECTIONS.stop)
        hands = hands.copy()
        hands[..., read] += fading * (UNREADABLE[read] - hands[..., read])
        hands[..., SHAPE] *= 1 - doubt * rng.random()  # a name is lost sooner than the fingers are
        hands[..., SIZE] *= rng.uniform(*LOOSENESS)
        hands[..., OFFSET] *= 1 - doubt * rng.uniform(0, 0.6)
        hands += (0.25 + doubt) * ERRORS * _flicker(rng, len(hands))
        if rng.random() < MISREAD:
            hands[..., EXTENSIONS.start : EXTENSIONS.start + 2] += rng.normal(0, 0.4, 2)
        hands[..., : EXTENSIONS.stop] = hands[..., : EXTENSIONS.stop].clip(0, 1)
        return dict(results, hands=hands * seen[..., None])

    def _without_hands(self, results: dict) -> dict:
        names = [results["classes"][label] for label in results["labels"]]
        kept = np.array([name not in self.needs_hands for name in names], bool)
        changed = {key: results[key][kept] for key in ("labels", "spans", "arms")}
        if not results["skeletons"][0, :, 2].any():
            vague = np.array([name in self.needs_hands_or_depth for name in names], bool)
            changed["unsure"] = np.append(results["unsure"], results["labels"][vague])
        return dict(results, hands=None, **changed)


@TRANSFORMS.register_module()
class LostArm(BaseTransform):
    """The pose model loses an arm for a moment, while its gesture goes on.

    The loss never hides a gesture's beginning, which would teach the model to guess.
    """

    def __init__(self, probability: float = 0.3, longest: int = 28) -> None:
        self.probability, self.longest = probability, longest

    def transform(self, results: dict) -> dict:
        rng = fresh_rng()
        if rng.random() >= self.probability:
            return results
        positions = np.concatenate([results["past_positions"], results["positions"]])
        start = rng.integers(len(results["past_positions"]) // 2, len(positions))
        lost = slice(start, start + rng.integers(2, self.longest))
        first, last = positions[lost][[0, -1]]
        began, _, evident, _ = results["spans"].T
        hides_a_beginning = ((first < evident + 5) & (last > began)).any()
        if hides_a_beginning or first < positions[0] + 8:
            return results
        skeletons, side = results["skeletons"].copy(), int(rng.integers(2))
        self._lose(rng, skeletons[lost], side)
        hands = results["hands"]
        if hands is not None:
            hands = hands.copy()
            hands[lost, side] = 0
        return dict(results, skeletons=skeletons, hands=hands)

    @staticmethod
    def _lose(rng: Rng, skeletons: np.ndarray, side: int) -> None:
        """Drop the arm, or guess that it hangs or is where it was."""
        arm = [ELBOWS[side], WRISTS[side]]
        kind = rng.choice(["missing", "hanging", "in place"])
        if kind == "missing":
            skeletons[:, arm] = 0
            return
        if kind == "hanging":
            has_depth = skeletons[0, :, 2].any()
            body = 0.5 if has_depth else joints.body_size(skeletons[0, :, :2])
            hanging = body * np.array([(0, 0.55, 0), (0, 1.05, 0)])
            skeletons[:, arm, :3] = skeletons[:, [SHOULDERS[side]], :3] + hanging
        is_brief = len(skeletons) < 9
        skeletons[:, arm, 3] = rng.uniform(0.02, 0.8 if is_brief else joints.SEEN)
