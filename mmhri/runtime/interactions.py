"""Human-object interactions from an exported SSRT or QPIC."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Sequence

import cv2
import numpy as np

from mmhri.runtime.bundle import Bundle
from mmhri.runtime.engines import available_cores, load_engine

PAIR_NMS = 0.7


class Triplets(NamedTuple):
    """(N, 4) corner boxes and (N) class indices and scores, best first."""

    human_boxes: np.ndarray
    object_boxes: np.ndarray
    labels: np.ndarray
    verbs: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class Interaction:
    """Boxes are [x1, y1, x2, y2] in the picture's pixels. ``role`` is V-COCO's obj or instr."""

    human: np.ndarray
    object: np.ndarray
    object_label: str
    verb: str
    role: str
    score: float


def split_role(name: str) -> tuple[str, str]:
    """Split a class name such as ``cut instr``. A verb with no role named acts on its object."""
    verb, _, role = name.rpartition(" ")
    return (verb, role) if verb and role in ("obj", "instr") else (name, "obj")


def box_iou(first: np.ndarray, second: np.ndarray, pixel: float = 0.0) -> np.ndarray:
    """Give (N, M) overlaps of corner boxes. With ``pixel`` 1, both end pixels count."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - low + pixel).clip(0).prod(-1)
    areas = [(boxes[:, 2:] - boxes[:, :2] + pixel).prod(-1) for boxes in (first, second)]
    return shared / np.maximum(areas[0][:, None] + areas[1] - shared, 1e-12)


def select_triplets(
    outputs: Sequence[np.ndarray], shape: Sequence[int], threshold: float = 0.0
) -> Triplets:
    """Keep what scores above ``threshold`` and repeats no better triplet (CDN's pair NMS).

    Args:
        outputs: One picture's (queries, 4) human and object corners in 0 to 1, (queries) object
            classes, and (queries, verbs) scores.
        shape: The picture's height and width.
    """
    humans, objects, labels, scores = outputs
    same = box_iou(humans, humans) * np.sqrt(box_iou(objects, objects)) > PAIR_NMS
    same &= labels[:, None] == labels
    alive, kept = scores > threshold, []
    queries, verbs = np.nonzero(alive)
    for index in np.argsort(-scores[queries, verbs], kind="stable"):
        if alive[queries[index], verbs[index]]:
            alive[same[queries[index]], verbs[index]] = False
            kept.append(index)
    queries, verbs, size = queries[kept], verbs[kept], np.array([shape[1], shape[0]] * 2)
    humans, objects = ((boxes[queries] * size).clip(0, size - 1) for boxes in (humans, objects))
    return Triplets(humans, objects, labels[queries], verbs, scores[queries, verbs])


def letterbox(color: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the graph's inputs: the picture at a square's top left, and its height and width."""
    scale = side / max(color.shape[:2])
    height, width = (max(round(length * scale), 1) for length in color.shape[:2])
    interpolation = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    canvas = np.zeros((1, side, side, 3), np.uint8)
    canvas[0, :height, :width] = cv2.resize(color, (width, height), interpolation=interpolation)
    return canvas, np.array([[height, width]], np.float32)


class InteractionDetector:
    """Finds interactions in BGR pictures with a ``hoi`` bundle."""

    def __init__(self, bundle: Bundle, backend: str = "auto") -> None:
        self.engine = load_engine(bundle.graphs["pairs"], backend, available_cores())
        self.objects, self.verbs = bundle.settings["objects"], bundle.settings["verbs"]
        self.side = bundle.settings["side"]

    def outputs(self, color: np.ndarray) -> list[np.ndarray]:
        return [batch[0] for batch in self.engine(*letterbox(color, self.side))]

    def __call__(self, color: np.ndarray, threshold: float) -> list[Interaction]:
        triplets = select_triplets(self.outputs(color), color.shape, threshold)
        return [
            Interaction(
                human, thing, self.objects[label], *split_role(self.verbs[verb]), float(score)
            )
            for human, thing, label, verb, score in zip(*triplets)
        ]
