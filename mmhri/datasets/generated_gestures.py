"""The default gestures and everyday motion, generated on the torsos of real people."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mmhri.datasets.streams import Recording, Span, StreamDataset
from mmhri.datasets.tracks import looked_at
from mmhri.registry import DATASETS
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.gestures.hand_features import PALM
from mmhri.runtime.people.joints import ELBOWS, HIPS, NECK, SHOULDERS, WRISTS
from mmhri.synthetic import hand, motion
from mmhri.synthetic.arm_paths import GESTURES
from mmhri.synthetic.arm_poses import FOREARM, UPPER_ARM, Rng

MOTIONS_A_STREAM = 5
PALM_TILT = slice(PALM.start, PALM.start + 2)  # x and y
UPRIGHT = 0.9  # the cosine of the most that a borrowed torso may lean


@DATASETS.register_module()
class GeneratedGestureDataset(StreamDataset):
    """Stream i is the same on every run: a few gestures, among motions that are none.

    Args:
        bodies: A stream data set in metres. Half of the streams take their torso from it.
        gestures: What may be performed, each as often as it is listed. None is everyday motion.
        labelled: Without labels, the gestures are motion that the model should not fire on.
    """

    METAINFO = dict(classes=list(GESTURES))

    def __init__(
        self,
        length: int,
        bodies: dict | None = None,
        gestures: Sequence[str | None] = (*GESTURES, *[None] * 10),
        labelled: bool = True,
        first_seed: int = 0,
        **kwargs: Any,
    ) -> None:
        self.seeds = range(first_seed, first_seed + length)
        self.gestures, self.labelled = gestures, labelled
        streams = [] if bodies is None else DATASETS.build(bodies).streams
        self.bodies = [each["skeletons"] for each in streams if len(each["skeletons"]) > RATE]
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        for seed in self.seeds:
            rng = np.random.default_rng(seed)
            arms, cues = motion.arm_script(rng, self._script(rng), hurried=0.15, busy=0.15)
            body, size = self._torso(rng, len(arms))
            xyz, hand_poses = motion.attach_arms(body, arms, size)
            xyz += rng.uniform((-0.6, 0, 1.2), (0.6, 0.6, 4)) - xyz[0, HIPS].mean(0)
            skeletons = np.concatenate([xyz, np.ones_like(xyz[..., :1])], -1)
            # The hands are not turned with the viewpoint later on, so they are turned here.
            hand_poses = motion.turned_hands(hand_poses, motion.rotation(*rng.normal(0, 0.12, 3)))
            hands = hand.features(hand_poses) * looked_at(xyz, rng.normal(0, 0.08))[..., None]
            # The hand stage tells a palm from a back far better than it reads a tilt.
            hands[..., PALM_TILT] *= rng.uniform(0.3, 1) ** 3
            spans = [Span(*cue) for cue in cues if self.labelled]
            times = np.arange(len(xyz)) / RATE
            yield Recording(f"generated {seed}", str(seed), times, skeletons, spans, hands)

    def _script(self, rng: Rng) -> list[str | None]:
        drawn = rng.integers(len(self.gestures), size=MOTIONS_A_STREAM)
        labels = [self.gestures[index] for index in drawn]
        if rng.random() < 0.3:
            labels[2] = labels[1]  # a repeat must fire again
        return labels

    def _torso(self, rng: Rng, length: int) -> tuple[np.ndarray, float]:
        """Give (length, 10, 3) joints, and the size of the arms that suit them."""
        if self.bodies and rng.random() < 0.5:
            real = self.bodies[rng.integers(len(self.bodies))][..., :3]
            # Played slowly, to and fro, any recording is long enough.
            last = len(real) - 1
            position = rng.uniform(0, last) + rng.uniform(0.1, 0.6) * np.arange(length)
            body = real[np.abs(position % (2 * last) - last).round().astype(int)]
            spine = body[:, HIPS].mean(1) - body[:, NECK]
            if (spine[:, 1] > UPRIGHT * np.linalg.norm(spine, axis=1)).all():
                upper = np.linalg.norm(body[:, ELBOWS] - body[:, SHOULDERS], axis=-1)
                fore = np.linalg.norm(body[:, WRISTS] - body[:, ELBOWS], axis=-1)
                return body.astype(np.float64), np.median(upper + fore) / (UPPER_ARM + FOREARM)
        return motion.standing_body(rng, length), rng.uniform(0.9, 1.08)
