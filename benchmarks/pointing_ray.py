"""Measure the ray of ``point`` on rendered RGB-D scenes, against the figure's true arm."""

from __future__ import annotations

import argparse
from itertools import takewhile

import numpy as np
from tqdm import trange

from mmhri.runtime import Pipeline
from mmhri.runtime.people.joints import WRISTS
from mmhri.synthetic import hand
from mmhri.synthetic.arm_poses import RATE
from mmhri.synthetic.demo_scene import DemoScene


def ray_errors(pipeline: Pipeline, seed: int) -> tuple[float, float] | None:
    """Give degrees from the true hand's axis and metres from the true wrist, if ``point`` fires."""
    scene = DemoScene(seed, ["point"])
    [cue] = scene.spans
    pipeline.reset(live=False)
    for frame in takewhile(lambda frame: frame.time <= cue.released, scene.frames()):
        for event in pipeline.update(frame).events:
            if event.label != "point" or event.origin is None:
                return None
            tick, side = round(event.time * RATE), cue.arms.index(True)
            cosine = np.dot(event.direction, scene.true_hands(tick)[side, hand.AXIS])
            offset = np.subtract(event.origin, scene.true_joints(tick)[WRISTS[side]])
            return float(np.degrees(np.arccos(cosine.clip(-1, 1)))), float(np.linalg.norm(offset))
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=30)
    parser.add_argument("--gestures", default="default", metavar="MODEL")
    parser.add_argument("--pose-model", default="default", metavar="MODEL")
    args = parser.parse_args()
    pipeline = Pipeline(args.gestures, args.pose_model)
    errors = [ray_errors(pipeline, 1000 + scene) for scene in trange(args.scenes, disable=None)]
    degrees, metres = np.array([each for each in errors if each]).T
    print(f"point fired first in {len(degrees)} of {args.scenes} rendered scenes")
    for name, share in (("median", 50), ("90th percentile", 90)):
        angle, offset = np.percentile(degrees, share), np.percentile(metres, share)
        print(f"{name}: direction {angle:.0f} degrees off, origin {100 * offset:.0f} cm off")


if __name__ == "__main__":
    main()
