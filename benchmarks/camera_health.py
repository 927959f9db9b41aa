"""How often real pictures are called covered or dark, as they are and with made-up faults."""

from __future__ import annotations

import argparse
from collections import Counter
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from mmhri.runtime import open_source
from mmhri.runtime.sources.health import CameraHealth, blindness

LONGEST_CLIP = 300  # frames
NOISE = 4  # grey levels
FAULTS = {
    "as they are": lambda color: color,
    "at a third of the light": lambda color: color / 3,
    "at a tenth of the light": lambda color: color / 10,
    "blurred by a twentieth of their width": lambda color: cv2.GaussianBlur(
        color, (0, 0), color.shape[1] / 20
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, np.random.default_rng(0)

    pictures = [cv2.imread(str(path)) for path in sorted(data.glob("coco/nobody/val*/*.jpg"))]
    for name, fault in FAULTS.items():
        noisy = (fault(color) + rng.normal(0, NOISE, color.shape) for color in pictures)
        verdicts = Counter(blindness(color.clip(0, 255).astype(np.uint8)) for color in noisy)
        print(f"{len(pictures)} photographs without people, {name}: {dict(verdicts)}")

    states: Counter[str] = Counter()
    for path in tqdm(sorted(data.glob("everyday/val/none/*.mp4")), unit=" clips"):
        health = CameraHealth()
        for frame in islice(open_source(path), LONGEST_CLIP):
            states[health.update(frame, somebody=False, frozen_after=2.0)] += 1
    print(f"frames of everyday video, as if nobody had been found in them: {dict(states)}")


if __name__ == "__main__":
    main()
