"""Human-object interactions from an exported model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Sequence

import cv2
import numpy as np

from mmhri.runtime.engines import (
    BACKENDS,
    Engine,
    available_cores,
    check_backend,
    cpu_backend,
    fastest_backend,
    is_usable,
    load_engine,
)
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on
from mmhri.runtime.interactions.boxes import mutual_iou, paired_iou  # noqa: F401
from mmhri.runtime.interactions.default_model import DETR_BYTES, default_bundle
from mmhri.runtime.interactions.fusion import Pairs, with_closer_looks
from mmhri.runtime.interactions.views import View

PAIR_NMS = 0.7  # as in CDN (Zhang et al. 2021)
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


def select_triplets(
    outputs: Sequence[np.ndarray], shape: Sequence[int], threshold: float = 0.0
) -> Triplets:
    """Keep what scores above ``threshold`` and repeats no better triplet (CDN's pair NMS).

    Args:
        outputs: The fields of ``Pairs`` for one picture. The humans' scores are not needed.
        shape: The picture's height and width.
    """
    rows = np.flatnonzero((outputs[3] > threshold).any(1))
    humans, objects, labels, scores = (column[rows] for column in outputs[:4])
    same = mutual_iou(humans) * np.sqrt(mutual_iou(objects)) > PAIR_NMS
    same &= labels[:, None] == labels
    alive = scores > threshold  # (pairs, verbs)
    pairs, verbs = np.nonzero(alive)
    kept = []
    for index in np.argsort(-scores[pairs, verbs], kind="stable"):
        pair, verb = pairs[index], verbs[index]
        if alive[pair, verb]:
            alive[same[pair], verb] = False
            kept.append(index)
    pairs, verbs = pairs[kept], verbs[kept]
    size = np.array([shape[1], shape[0]] * 2)
    humans, objects = ((boxes[pairs] * size).clip(0, size - 1) for boxes in (humans, objects))
    return Triplets(humans, objects, labels[pairs], verbs, scores[pairs, verbs], rows[pairs])


def named(triplets: Triplets, objects: Sequence[str], verbs: Sequence[str]) -> list[Interaction]:
    found = []
    for human, box, label, verb, score, _ in zip(*triplets):
        box, name = (None, None) if objects[label] == NOTHING else (box, objects[label])
        found.append(Interaction(human, box, name, *split_role(verbs[verb]), float(score)))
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
    """Finds interactions in BGR pictures, with a ``hoi`` bundle.

    A bundle with the setting ``close_views`` was trained on views around people as well as on whole
    pictures, and is shown both. Any other sees whole pictures only.
    """

    def __init__(self, bundle: Bundle, backend: str = "auto", threads: int | None = None) -> None:
        self.objects, self.verbs = bundle.settings["objects"], bundle.settings["verbs"]
        self.sizes, self.graphs = bundle.settings["sizes"], dict(bundle.graphs)
        self.close_views = bundle.settings.get("close_views", False)
        if backend == "auto" and bundle.settings.get("cpu_only"):
            backend = cpu_backend(self.graphs["pairs"])
        self.backend, self.threads = backend, threads or available_cores()
        self.engines: dict[str, Engine] = {}
        self._engine("pairs")

    def _engine(self, name: str) -> Engine:
        if name not in self.engines:
            self.engines[name] = load_engine(self.graphs.pop(name), self.backend, self.threads)
        return self.engines[name]

    def look(self, color: np.ndarray) -> Pairs:
        """Run once, with whichever graph fits the picture's shape best."""
        name = max(self.sizes, key=lambda name: _scale(color, self.sizes[name]))
        batches = self._engine(name)(*letterbox(color, self.sizes[name]))
        return Pairs._make(batch[0].copy() for batch in batches)  # an engine reuses its buffers

    def outputs(self, color: np.ndarray) -> Pairs:
        return with_closer_looks(self.look, color) if self.close_views else self.look(color)

    def interactions(
        self, pairs: Pairs, shape: Sequence[int], threshold: float
    ) -> list[Interaction]:
        return named(select_triplets(pairs, shape, threshold), self.objects, self.verbs)

    def __call__(self, color: np.ndarray, threshold: float = THRESHOLD) -> list[Interaction]:
        return self.interactions(self.outputs(color), color.shape, threshold)

    def within(self, color: np.ndarray, view: View, threshold: float) -> list[Interaction]:
        """Take one look, at no more than ``view`` if the model can. Boxes are the picture's."""
        whole = View.whole(color.shape)
        view = view if self.close_views else whole
        return self.interactions(
            self.look(view.cut(color)).moved(view, whole), color.shape, threshold
        )


def load_detector(
    model: PathLike = "default",
    backend: str = "auto",
    threads: int | None = None,
    detr: PathLike | None = None,
    few_pictures: bool = False,
) -> InteractionDetector:
    """Open the default model or a bundle.

    Args:
        detr: A folder with DETR's weights, so that the default model needs no download.
        few_pictures: On a CPU, ``auto`` then takes the back end that starts soonest.
    """
    check_backend(backend)
    if backend == "auto" and few_pictures and not runs_on_gpu(backend):
        backend = "onnxruntime"
    if model == "default":
        bundle = default_bundle(runs_on_gpu(backend), detr)
        return InteractionDetector(bundle, backend, threads)
    with blamed_on(model, "a hoi bundle"):
        return InteractionDetector(Bundle.load(model, "hoi"), backend, threads)


def runs_on_gpu(backend: str) -> bool:
    """Say whether a back end, or the one that ``auto`` gives DETR here, is a GPU's."""
    if backend == "auto":
        if not any(each.needs_gpu and is_usable(name) for name, each in BACKENDS.items()):
            return False  # and no time is spent on trying the CPU's back ends
        backend = fastest_backend(DETR_BYTES)
    return BACKENDS[backend].needs_gpu
