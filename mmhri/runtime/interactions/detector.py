"""Human-object interactions from an exported model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Sequence

import cv2
import numpy as np

from mmhri.runtime.engines import Engine, available_cores, fastest_backend, load_engine
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError

PAIR_NMS = 0.7
THRESHOLD = 0.3  # gives a picture that can be read
NOTHING = "(nothing)"  # the object class of an action that has no object
ROLES = ("obj", "instr", "agent")  # V-COCO's; an agent acts alone


class Triplets(NamedTuple):
    """(N, 4) corner boxes, and (N) class indices, scores and query numbers, best first."""

    human_boxes: np.ndarray
    object_boxes: np.ndarray
    labels: np.ndarray
    verbs: np.ndarray
    scores: np.ndarray
    queries: np.ndarray


@dataclass(frozen=True)
class Interaction:
    """Boxes are [x1, y1, x2, y2] in the picture's pixels. ``role`` is V-COCO's obj or instr.

    With no object in view, its box and label are None. A verb that takes none has no role either.
    """

    human: np.ndarray
    object: np.ndarray | None
    object_label: str | None
    verb: str
    role: str | None
    score: float


def split_role(name: str) -> tuple[str, str | None]:
    """Split a class name such as ``cut instr``. A verb with no role named acts on its object."""
    verb, _, role = name.rpartition(" ")
    if not verb or role not in ROLES:
        return name, "obj"
    return verb, None if role == "agent" else role


def join_role(verb: str, role: str | None) -> str:
    if role not in (None, *ROLES):
        raise InputError(f"expected the role obj, instr or null, got {role!r}")
    return f"{verb} {role or 'agent'}"


def paired_iou(first: np.ndarray, second: np.ndarray, pixel: float = 0.0) -> np.ndarray:
    """Give the overlaps of (..., 4) corner boxes. With ``pixel`` 1, both end pixels count."""
    low = np.maximum(first[..., :2], second[..., :2])
    shared = (np.minimum(first[..., 2:], second[..., 2:]) - low + pixel).clip(0).prod(-1)
    areas = [(boxes[..., 2:] - boxes[..., :2] + pixel).prod(-1) for boxes in (first, second)]
    return shared / np.maximum(areas[0] + areas[1] - shared, 1e-12)


def select_triplets(
    outputs: Sequence[np.ndarray], shape: Sequence[int], threshold: float = 0.0
) -> Triplets:
    """Keep what scores above ``threshold`` and repeats no better triplet (CDN's pair NMS).

    Args:
        outputs: One picture's (queries, 4) human and object corners in 0 to 1, (queries) object
            classes, (queries, verbs) scores, and how sure the model is of each (queries) human.
        shape: The picture's height and width.
    """
    humans, objects, labels, scores = outputs[:4]
    same = (
        paired_iou(humans[:, None], humans) * np.sqrt(paired_iou(objects[:, None], objects))
        > PAIR_NMS
    )
    same &= labels[:, None] == labels
    alive, kept = scores > threshold, []
    queries, verbs = np.nonzero(alive)
    for index in np.argsort(-scores[queries, verbs], kind="stable"):
        if alive[queries[index], verbs[index]]:
            alive[same[queries[index]], verbs[index]] = False
            kept.append(index)
    queries, verbs, size = queries[kept], verbs[kept], np.array([shape[1], shape[0]] * 2)
    humans, objects = ((boxes[queries] * size).clip(0, size - 1) for boxes in (humans, objects))
    return Triplets(humans, objects, labels[queries], verbs, scores[queries, verbs], queries)


def named(triplets: Triplets, objects: Sequence[str], verbs: Sequence[str]) -> list[Interaction]:
    found = []
    for human, box, label, verb, score, _ in zip(*triplets):
        thing, name = (None, None) if objects[label] == NOTHING else (box, objects[label])
        found.append(Interaction(human, thing, name, *split_role(verbs[verb]), float(score)))
    return found


def _scale(color: np.ndarray, size: Sequence[int]) -> float:
    return min(size[0] / color.shape[1], size[1] / color.shape[0])


def letterbox(color: np.ndarray, size: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Give a graph's inputs: the picture at the top left of a canvas, and its shape there."""
    scale = _scale(color, size)
    height, width = (max(round(length * scale), 1) for length in color.shape[:2])
    interpolation = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    canvas = np.zeros((1, size[1], size[0], 3), np.uint8)
    canvas[0, :height, :width] = cv2.resize(color, (width, height), interpolation=interpolation)
    return canvas, np.array([[height, width]], np.float32)


class InteractionDetector:
    """Finds interactions in BGR pictures by whichever graph of a ``hoi`` bundle fits best."""

    def __init__(self, bundle: Bundle, backend: str = "auto", threads: int | None = None) -> None:
        self.objects, self.verbs = bundle.settings["objects"], bundle.settings["verbs"]
        self.sizes, self.graphs = bundle.settings["sizes"], dict(bundle.graphs)
        if backend == "auto":
            backend = fastest_backend(
                len(self.graphs["pairs"]), not bundle.settings.get("cpu_only")
            )
        self.backend, self.threads = backend, threads or available_cores()
        self.engines: dict[str, Engine] = {}
        self._engine("pairs")

    def _engine(self, name: str) -> Engine:
        if name not in self.engines:
            self.engines[name] = load_engine(self.graphs.pop(name), self.backend, self.threads)
        return self.engines[name]

    def outputs(self, color: np.ndarray) -> list[np.ndarray]:
        name = max(self.sizes, key=lambda name: _scale(color, self.sizes[name]))
        return [batch[0] for batch in self._engine(name)(*letterbox(color, self.sizes[name]))]

    def __call__(self, color: np.ndarray, threshold: float = THRESHOLD) -> list[Interaction]:
        triplets = select_triplets(self.outputs(color), color.shape, threshold)
        return named(triplets, self.objects, self.verbs)
