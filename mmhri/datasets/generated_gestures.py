"""The ten default gestures, generated on the torsos of real people."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from mmhri.datasets.streams import Recording, StreamDataset
from mmhri.registry import DATASETS
from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.people.joints import ELBOWS, HIPS, NECK, SHOULDERS, WRISTS
from mmhri.synthetic import motion
from mmhri.synthetic.arm_paths import FOREARM, GESTURES, UPPER_ARM, Rng


@DATASETS.register_module()
class GeneratedGestureDataset(StreamDataset):
    """Stream i is the same on every run: a few gestures, among motions that are none.

    Args:
        bodies: A stream data set in metres. Half of the streams take their torso from it.
    """

    METAINFO = dict(classes=list(GESTURES))

    def __init__(self, length: int, bodies: dict | None = None, **kwargs: Any) -> None:
        self.length = length
        self.bodies = [] if bodies is None else DATASETS.build(bodies).streams
        self.bodies = [body for body in self.bodies if len(body["skeletons"]) > RATE]
        super().__init__(**kwargs)

    def recordings(self) -> Iterator[Recording]:
        for seed in range(self.length):
            rng = np.random.default_rng(seed)
            arms, spans = self._script(rng)
            body, size = self._torso(rng, len(arms))
            xyz = motion.attach_arms(body, arms, size)
            xyz += rng.uniform((-0.6, 0, 1.2), (0.6, 0.6, 4)) - xyz[0, HIPS].mean(0)
            skeletons = np.concatenate([xyz, np.ones_like(xyz[..., :1])], -1)
            yield Recording(
                f"generated {seed}", str(seed), np.arange(len(xyz)) / RATE, skeletons, spans
            )

    def _script(self, rng: Rng) -> tuple[np.ndarray, list[motion.Span]]:
        choices = [*GESTURES, *[None] * 5]
        labels = [choices[index] for index in rng.integers(len(choices), size=5)]
        if rng.random() < 0.3:
            labels[2] = labels[1]  # a repeat must fire again
        return motion.arm_script(rng, labels)

    def _torso(self, rng: Rng, length: int) -> tuple[np.ndarray, float]:
        """Give (length, 10, 3) joints, and the size of the arms that suit them."""
        if self.bodies and rng.random() < 0.5:
            real = self.bodies[rng.integers(len(self.bodies))]["skeletons"][..., :3]
            # Played slowly, to and fro, any recording is long enough.
            position = rng.uniform(0, len(real)) + rng.uniform(0.1, 0.6) * np.arange(length)
            body = real[
                np.abs(position % (2 * len(real) - 2) - (len(real) - 1)).round().astype(int)
            ]
            spine = body[:, HIPS].mean(1) - body[:, NECK]
            if (spine[:, 1] > 0.9 * np.linalg.norm(spine, axis=1)).all():  # upright throughout
                bones = (body[:, ELBOWS] - body[:, SHOULDERS], body[:, WRISTS] - body[:, ELBOWS])
                reach = np.median(sum(np.linalg.norm(bone, axis=-1) for bone in bones))
                return body.astype(np.float64), reach / (UPPER_ARM + FOREARM)
        return motion.standing_body(rng, length), rng.uniform(0.9, 1.08)


@DATASETS.register_module()
class GeneratedIdleDataset(GeneratedGestureDataset):
    """People who stand with their arms at rest, which is nobody's gesture."""

    def _script(self, rng: Rng) -> tuple[np.ndarray, list[motion.Span]]:
        return motion.arm_script(rng, [], gap=(4, 6))
