"""Drawing labels, skeletons and interactions on BGR pictures."""

from __future__ import annotations

from typing import Sequence

import cv2
import numpy as np

from mmhri.runtime.interactions.detector import Interaction, paired_iou
from mmhri.runtime.people import joints

Color = Sequence[int]
LEFT, RIGHT, MIDDLE = (255, 190, 60), (60, 150, 255), (235, 235, 235)
ACCENT, INK = (110, 230, 110), (25, 25, 25)
PALETTE = (ACCENT, LEFT, RIGHT, (230, 140, 255), (90, 235, 245), (220, 220, 130))


def stroke(image: np.ndarray) -> int:
    return max(round(max(image.shape[:2]) / 400), 1)


def pixel(point: Sequence[float] | np.ndarray) -> tuple[int, int]:
    x, y = np.clip(point, -30_000, 30_000)
    return round(x), round(y)


def draw_label(
    image: np.ndarray, text: str, corner: Sequence[float], color: Color, size: float = 1.0
) -> int:
    """Draw a tag from its top left corner, moved to lie within the picture; give its height."""
    scale = size * max(max(image.shape[:2]) / 1300, 0.35)
    thickness, pad = max(round(1.5 * scale), 1), round(6 * scale)
    (width, height), base = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, thickness)
    extent = np.array([width + 2 * pad, height + base + pad])
    low = np.maximum(np.minimum(corner, image.shape[1::-1] - extent), 0)
    cv2.rectangle(image, pixel(low), pixel(low + extent), color, cv2.FILLED)
    origin = pixel(low + (pad, height + pad // 2))
    cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, INK, thickness, cv2.LINE_AA)
    return int(extent[1])


def draw_box(image: np.ndarray, box: np.ndarray, color: Color, thickness: int) -> None:
    cv2.rectangle(image, pixel(box[:2]), pixel(box[2:]), color, thickness, cv2.LINE_AA)


def draw_skeleton(image: np.ndarray, keypoints: np.ndarray) -> None:
    """Draw (10, 3) keypoints: left in blue, right in orange, and guesses thin."""
    points, width = [pixel(point) for point in keypoints[:, :2]], stroke(image)
    colors = [MIDDLE, MIDDLE] + [LEFT, RIGHT] * 4
    seen = keypoints[:, 2] >= joints.SEEN
    for a, b in joints.BONES:
        color = MIDDLE if b in joints.HIPS else colors[b]
        cv2.line(
            image, points[a], points[b], color, width if seen[a] and seen[b] else 1, cv2.LINE_AA
        )
    for point, color, solid in zip(points, colors, seen):
        cv2.circle(image, point, 2 * width, color, cv2.FILLED if solid else 1, cv2.LINE_AA)


def draw_interactions(color: np.ndarray, interactions: Sequence[Interaction]) -> np.ndarray:
    """Draw the best few human-object pairs, each in a colour of its own and with all its verbs."""
    pairs: list[list[Interaction]] = []
    for interaction in interactions:
        pair = next((pair for pair in pairs if _same_pair(pair[0], interaction)), None)
        if pair is not None:
            pair.append(interaction)
        elif len(pairs) < len(PALETTE):
            pairs.append([interaction])
    image, width, top = color.copy(), stroke(color), 4
    for (first, *_), shade in zip(pairs, PALETTE):
        draw_box(image, first.human, shade, max(width // 2, 1))
        if first.object is not None:
            draw_box(image, first.object, shade, width)
            ends = [pixel((box[:2] + box[2:]) / 2) for box in (first.human, first.object)]
            cv2.arrowedLine(image, ends[0], ends[1], shade, width, cv2.LINE_AA)
    for pair, shade in zip(pairs, PALETTE):
        verbs = ", ".join(f"{each.verb} {each.score:.2f}" for each in pair[:3])
        thing = pair[0].object_label
        top += 2 + draw_label(image, f"{thing}: {verbs}" if thing else verbs, (4, top), shade)
    return image


def _same_pair(first: Interaction, second: Interaction) -> bool:
    if first.object_label != second.object_label or paired_iou(first.human, second.human) <= 0.5:
        return False
    return (
        first.object is None
        or second.object is None
        or bool(paired_iou(first.object, second.object) > 0.5)
    )
