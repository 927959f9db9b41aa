"""Other bodies, viewpoints and sensors for (T, 10, 4) skeletons. With z zero they are in pixels."""

from __future__ import annotations

import numpy as np
from mmcv.transforms import BaseTransform

from mmhri.datasets.base import fresh_rng
from mmhri.datasets.streams import mirrored_sample
from mmhri.registry import TRANSFORMS
from mmhri.runtime.gestures.clock import RATE, resample
from mmhri.runtime.people import joints
from mmhri.runtime.people.joints import ELBOWS, HEAD, HIPS, NECK, SHOULDERS, WRISTS
from mmhri.synthetic.arm_paths import Rng
from mmhri.synthetic.motion import rotation, wander


class PositionTransform(BaseTransform):
    """Moves the joints and keeps their confidences."""

    def move(self, xyz: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def transform(self, results: dict) -> dict:
        skeletons = results["skeletons"].copy()
        skeletons[..., :3] = self.move(skeletons[..., :3])
        return dict(results, skeletons=skeletons)


def _is_flat(xyz: np.ndarray) -> bool:
    return not xyz[0, NECK, 2]


@TRANSFORMS.register_module()
class RandomRotation(PositionTransform):
    """The paper's *rot*: turn the window about the camera, by up to ``degrees``."""

    def __init__(self, degrees: float = 5.0) -> None:
        self.limit = np.radians(degrees)

    def move(self, xyz: np.ndarray) -> np.ndarray:
        axis = np.random.normal(size=3)
        turn = rotation(*axis / np.linalg.norm(axis) * np.random.uniform(0, self.limit))
        return (xyz.reshape(-1, 3) @ turn.astype(np.float32)).reshape(xyz.shape)


@TRANSFORMS.register_module()
class RandomDistance(PositionTransform):
    """The paper's *dist*: move the person toward or from the camera, by up to ``share``."""

    def __init__(self, share: float = 0.05) -> None:
        self.share = share

    def move(self, xyz: np.ndarray) -> np.ndarray:
        return xyz + xyz[:, NECK].mean(0) * np.random.uniform(-self.share, self.share)


@TRANSFORMS.register_module()
class RandomBody(PositionTransform):
    """Change the proportions, as people and pose models differ in where they put each joint."""

    def move(self, xyz: np.ndarray) -> np.ndarray:
        rng, neck = fresh_rng(), xyz[:, [NECK]]
        across, spine, head, upper, fore, hips = np.exp(
            rng.normal(0, (0.08, 0.13, 0.2, 0.08, 0.08, 0.2))
        ).tolist()
        pelvis = xyz[:, HIPS].mean(1, keepdims=True)
        new = xyz.copy()
        new[:, [HEAD]] = neck + head * (xyz[:, [HEAD]] - neck)
        new[:, SHOULDERS] = neck + across * (xyz[:, SHOULDERS] - neck)
        new[:, HIPS] = neck + spine * (pelvis - neck) + hips * (xyz[:, HIPS] - pelvis)
        new[:, ELBOWS] = new[:, SHOULDERS] + upper * (xyz[:, ELBOWS] - xyz[:, SHOULDERS])
        new[:, WRISTS] = new[:, ELBOWS] + fore * (xyz[:, WRISTS] - xyz[:, ELBOWS])
        if not _is_flat(xyz):
            new[:, HEAD] += rng.normal((0, 0, -0.03), (0.015, 0.015, 0.05))
        return new


@TRANSFORMS.register_module()
class RandomStyle(PositionTransform):
    """Make the motion smaller or larger, and hold each bone of the arms at another angle.

    People differ in these far more than in their proportions.
    """

    def __init__(self, amplitude: tuple[float, float] = (0.6, 1.2), degrees: float = 11) -> None:
        self.amplitude, self.spread = amplitude, np.radians(degrees)

    def move(self, xyz: np.ndarray) -> np.ndarray:
        rng, usual = fresh_rng(), xyz.mean(0)
        share, new = rng.uniform(*self.amplitude), xyz.copy()
        new[:, joints.TORSO] = (usual + share * (xyz - usual))[:, joints.TORSO]
        for parent, child in zip(SHOULDERS + ELBOWS, ELBOWS + WRISTS, strict=True):
            bone, mean = xyz[:, child] - xyz[:, parent], usual[child] - usual[parent]
            turned = mean + share * rng.uniform(0.85, 1.15) * (bone - mean)
            turned = turned @ rotation(*rng.normal(0, self.spread, 3))
            lengths = [np.linalg.norm(each, axis=1, keepdims=True) for each in (bone, turned)]
            new[:, child] = new[:, parent] + turned * lengths[0] / (lengths[1] + 1e-6)
        return new


@TRANSFORMS.register_module()
class RandomViewpoint(PositionTransform):
    """Look at the person from elsewhere, perhaps from a moving camera, perhaps without depth.

    Args:
        degrees: The spread of yaw, pitch and roll about the person.
    """

    def __init__(self, degrees: tuple = (17, 7, 3), moving: float = 0.3, flat: float = 0.4) -> None:
        self.spread, self.moving, self.flat = np.radians(degrees), moving, flat

    def move(self, xyz: np.ndarray) -> np.ndarray:
        rng, flat, centre = fresh_rng(), _is_flat(xyz), xyz[:, NECK].mean(0)
        turn = rotation(*rng.normal(0, self.spread) * ((0, 0, 1) if flat else 1))
        xyz = ((xyz - centre).reshape(-1, 3) @ turn).reshape(xyz.shape)
        if rng.random() < self.moving:
            unit = np.array([2, 2, 0]) * joints.body_size(xyz[0, :, :2]) if flat else 1
            sway = rng.uniform(0, (0.5, 0.12, 0.4)) * wander(rng, len(xyz), 3, rng.uniform(1.5, 4))
            xyz += unit * sway[:, None]
        if flat:
            return xyz
        place = rng.uniform((-0.3, -0.3, 1.0), (0.3, 0.1, 4.5))
        xyz += (place[0] * place[2], place[1] * place[2], place[2])
        xyz[..., 2] += max(0.5 - xyz[..., 2].min(), 0)
        return xyz / xyz[..., 2:] * (600, 600, 0) if rng.random() < self.flat else xyz


@TRANSFORMS.register_module()
class RandomMirror(BaseTransform):
    """Swap left and right, in the labels too if they name a hand on both sides.

    Args:
        twins: Each label's mirror image, where the names do not say.
    """

    def __init__(self, probability: float = 0.5, twins: dict[str, str] | None = None) -> None:
        self.probability, self.twins = probability, twins

    def transform(self, results: dict) -> dict:
        if np.random.random() >= self.probability:
            return results
        return mirrored_sample(results, self.twins)


@TRANSFORMS.register_module()
class SensorFaults(BaseTransform):
    """Jitter, glitches, guessed and missing joints, low frame rates and dropped frames.

    Args:
        jitter: The largest spread of the noise, in body sizes.
    """

    def __init__(self, jitter: float = 0.025) -> None:
        self.jitter = jitter

    def transform(self, results: dict) -> dict:
        rng, skeletons, hands = fresh_rng(), results["skeletons"].copy(), results["hands"]
        length, flat = len(skeletons), _is_flat(skeletons)
        size = joints.body_size(skeletons[0, :, :2]) if flat else 0.5
        axes = size * np.array([1, 1, 0 if flat else 2], np.float32)
        noise = rng.standard_normal((length + 1, 10, 3), np.float32)
        skeletons[..., :3] += 0.7 * rng.uniform(0, self.jitter) * axes * (noise[1:] + noise[:-1])
        for _ in range(rng.poisson(length / 120)):
            start = rng.integers(length)
            glitch = skeletons[start : start + rng.integers(1, 5), rng.choice(ELBOWS + WRISTS)]
            glitch[:, :3] += rng.normal(0, 0.15, 3) * axes
            glitch[:, 3] *= rng.random()
        self._hide(rng, skeletons, axes)
        if rng.random() < 0.4:
            kept = np.arange(length) % rng.integers(1, 4) == 0
            kept &= rng.random(length) > rng.uniform(0, 0.25)
            kept[[0, -1]] = True
            times = np.flatnonzero(kept) / RATE
            skeletons = resample(times, skeletons[kept])
            hands = None if hands is None else resample(times, hands[kept])
        return dict(results, skeletons=skeletons, hands=hands)

    @staticmethod
    def _hide(rng: Rng, skeletons: np.ndarray, axes: np.ndarray) -> None:
        hidden = np.zeros(skeletons.shape[:2], bool)
        if rng.random() < 0.25:  # the frame ends at the belly, or just above the head
            height = (skeletons[..., 1] - skeletons[:, [NECK], 1]) / axes[1]
            hidden = (height > rng.uniform(0.6, 1.1)) | (height < -rng.uniform(0.55, 1.5))
            drift = 0.06 * axes * wander(rng, len(skeletons), 30, 0.6).reshape(-1, 10, 3)
            skeletons[hidden, :3] += drift[hidden]
            skeletons[hidden, 3] *= 0.1
        if rng.random() < 0.25:
            lost = np.zeros_like(hidden)
            lost[:, HIPS] = rng.random() < 0.5
            lost[:, ELBOWS + WRISTS] = rng.random((len(lost), 4)) < rng.uniform(-0.1, 0.15)
            for start in rng.integers(len(skeletons), size=6):
                lost[start : start + rng.integers(1, 8), rng.choice([HEAD, *range(4, 10)])] = True
            skeletons[lost] = 0
