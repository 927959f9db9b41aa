"""From the records of hand patches to training targets.

A label is the set of classes that a patch may belong to. HaGRID gives one class. Elsewhere the
landmarks decide: a hand that clearly has a shape gets it, one that clearly has none is ``other``,
and for one in between the network may choose.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from mmhri.datasets import hand_geometry as hand
from mmhri.runtime.people.hands_features import FEATURES, SHAPES

CLASSES = (*SHAPES, "other", "no_hand")

HAGRID_SHAPES = dict(
    palm="palm", stop="palm", fist="fist", like="thumbs_up", dislike="thumbs_down",
    one="one", peace="victory", ok="ok", rock="rock", call="call",
)  # fmt: skip
# The clips of IRI in which the raised hand is meant to have one shape, and the part of the time
# that it is up in which it has that shape. They label the distant hands that MediaPipe misses.
CLIP_SHAPES = dict(yes="thumbs_up", stop="palm", come="other")
HELD = (0.35, 0.8)

Range = tuple[float, float]
STRAIGHT, CURLED = (0.85, 1.0), (0.0, 0.4)
UP, DOWN, TO_THE_CAMERA = (-1.0, -0.75), (0.65, 1.0), (-1.0, -0.7)


def _fingers(*ranges: Range) -> dict[str, Range]:
    names = ("forefinger", "middle", "ring", "little")
    return {f"{name}_extension": limits for name, limits in zip(names, ranges, strict=True)}


FIST = _fingers(CURLED, CURLED, CURLED, CURLED)
FRONT = dict(hand_y=UP, palm_z=TO_THE_CAMERA)
# Each range holds about four in five of the shape's photographs in HaGRID's training set.
PATTERNS: dict[str, dict[str, Range]] = dict(
    palm=dict(_fingers(*[STRAIGHT] * 4), **FRONT, thumb_extension=(0.15, 1), forefinger_y=UP),
    fist=dict(FIST, **FRONT, thumb_extension=CURLED),
    thumbs_up=dict(FIST, thumb_extension=STRAIGHT, thumb_y=UP, pinch=(0.7, 2)),
    thumbs_down=dict(FIST, thumb_extension=STRAIGHT, thumb_y=DOWN, pinch=(0.7, 2)),
    one=dict(_fingers(STRAIGHT, *[CURLED] * 3), **FRONT, thumb_extension=CURLED, forefinger_y=UP),
    victory=dict(
        _fingers(STRAIGHT, STRAIGHT, CURLED, CURLED), **FRONT, thumb_extension=CURLED, gap=(0.4, 2)
    ),
    ok=dict(_fingers((0.2, 0.7), *[STRAIGHT] * 3), hand_y=UP, pinch=(0, 0.3)),
    rock=dict(_fingers(STRAIGHT, CURLED, CURLED, STRAIGHT), hand_y=UP),
    call=dict(_fingers(*[CURLED] * 3, STRAIGHT), thumb_extension=STRAIGHT),
)
NEAR_MISS = 0.25  # a hand this far outside a pattern may still have the shape
FAR_MISS = 0.6  # one this far outside does not, even where its source says so
SURE_SIDE = 0.85  # MediaPipe's probability of right, or of left, that is believed
SMUDGE_PIXELS = 50  # a smaller crop of a resting hand is often no more than a smudge
TRUSTED_PIXELS = 22  # on a smaller hand, the landmarks are too rough to settle the shape


def pattern_misses(landmarks: Tensor, chirality: Tensor) -> Tensor:
    """Give (hands, shapes): how far each hand's worst measure lies outside each shape's range."""
    names = FEATURES[len(SHAPES) :]
    measures = dict(zip(names, hand.geometry(landmarks, chirality).T, strict=True))
    measures["thumb_y"] = hand.direction(landmarks, hand.THUMB_KNUCKLE, hand.THUMB_TIP)[:, 1]
    measures["pinch"] = hand.distance(landmarks, hand.THUMB_TIP, hand.FOREFINGER_TIP)
    measures["gap"] = hand.distance(landmarks, hand.FOREFINGER_TIP, hand.MIDDLE_TIP)
    misses = []
    for shape in SHAPES:
        outside = [measures[n] - measures[n].clamp(*ends) for n, ends in PATTERNS[shape].items()]
        misses.append(torch.stack(outside).abs().amax(0))
    return torch.stack(misses, 1)


def held_frames(records: Sequence[dict]) -> set[int]:
    """Give the indices of the records in which a clip's busier arm is holding its gesture."""
    arms: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, record in enumerate(records):
        if "frame" in record:
            arms[record["group"]][record["side"]].append(index)
    held: set[int] = set()
    for sides in arms.values():
        indices = max(sides.values(), key=len)
        start, end = (round(share * len(indices)) for share in HELD)
        held.update(indices[start:end])
    return held


def allowed_classes(record: dict, misses: dict[str, float], held: bool) -> set[str]:
    """Give the classes that one patch may belong to."""
    kind, label = record["kind"], record.get("label", "")
    if kind == "background":
        return {"no_hand"}
    if kind == "crop" and label == "none" and record["pixels"] < SMUDGE_PIXELS:
        return {"other", "no_hand"}
    if kind == "crop":
        return {HAGRID_SHAPES.get(label, "other")}
    if "frame" in record:
        return _allowed_in_video(record, misses, held)
    near = {shape for shape, miss in misses.items() if miss < NEAR_MISS}
    if label == "coco":  # at work or at play, where a closed hand is holding something
        return {"other", "no_hand"} if kind == "wrist" else {"other", *(near - {"fist"})}
    shape = HAGRID_SHAPES.get(label, "other")
    if kind == "wrist":  # the arm may have led nowhere, or be the one that rests
        return {shape, "other", "no_hand"}
    return {shape} if misses.get(shape, 0) < FAR_MISS else {shape, "other"}


def _allowed_in_video(record: dict, misses: dict[str, float], held: bool) -> set[str]:
    found = record["kind"] == "hand"
    if meant := CLIP_SHAPES.get(record["label"]):
        sure = held or (found and misses.get(meant, 0) < NEAR_MISS)
        return {meant} if sure else {meant, "other"}
    if not found:  # too small or blurred for MediaPipe, but a raised arm does end in a hand
        return {"palm", "fist", "one", "other"}
    exact = {shape for shape, miss in misses.items() if miss == 0}
    if len(exact) == 1 and record["pixels"] >= TRUSTED_PIXELS and chirality_of(record):
        return exact
    return {"other", *(shape for shape, miss in misses.items() if miss < NEAR_MISS)}


def chirality_of(record: dict) -> float:
    """Give 1 for a right hand and -1 for a left; 0 if MediaPipe is unsure, or the arm disagrees."""
    right = record.get("right", 0.5)
    if "side" in record and "right" in record:
        on_the_right = record["side"] == "right"
        return 0.0 if on_the_right != (right > 0.5) else (1.0 if on_the_right else -1.0)
    return float(right > SURE_SIDE) - float(right < 1 - SURE_SIDE)


def _has_box(record: dict) -> bool:
    """In video, the arm's guess is the only box that the blurriest hands have."""
    return record["kind"] in ("crop", "hand") or "frame" in record


def hand_targets(records: Sequence[dict]) -> dict[str, Tensor]:
    """Give tensors with a row for each record.

    ``allowed`` is a mask over ``CLASSES``. ``has_box`` and ``has_landmarks`` say which rows of
    ``extent`` and ``landmarks`` are labels, and ``tight`` which patches lack surroundings.
    """
    unknown = [[0.0] * 3] * hand.LANDMARKS
    landmarks = torch.tensor([record.get("landmarks", unknown) for record in records])
    chirality = torch.tensor([chirality_of(record) for record in records])
    # A hand of unknown side may be showing either its palm or its back.
    as_right, as_left = (
        pattern_misses(landmarks, torch.where(chirality == 0, side, chirality)) for side in (1, -1)
    )
    misses = torch.minimum(as_right, as_left).tolist()
    held = held_frames(records)
    allowed, has_landmarks = [], []
    for index, (record, row) in enumerate(zip(records, misses, strict=True)):
        by_shape = dict(zip(SHAPES, row, strict=True))
        classes = allowed_classes(record, by_shape, index in held)
        allowed.append([name in classes for name in CLASSES])
        contradicted = min(by_shape.get(name, 0) for name in classes) > FAR_MISS
        has_landmarks.append("landmarks" in record and not contradicted)
    return dict(
        allowed=torch.tensor(allowed),
        landmarks=landmarks,
        has_landmarks=torch.tensor(has_landmarks),
        chirality=chirality,
        extent=torch.tensor([record["extent"] for record in records]),
        pixels=torch.tensor([float(record["pixels"]) for record in records]),
        has_box=torch.tensor([_has_box(record) for record in records]),
        tight=torch.tensor([record["kind"] == "crop" for record in records]),
    )
