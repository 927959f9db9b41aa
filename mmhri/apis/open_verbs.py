"""Scoring verbs that no model was trained on, with CLIP."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import torch
from PIL import Image

from mmhri.models.task_modules.sentences import CLIPSentences, sentence
from mmhri.runtime.interactions.detector import (
    NOTHING,
    THRESHOLD,
    Interaction,
    InteractionDetector,
    join_role,
    select_triplets,
    split_role,
)

PAIRS, PEOPLE = 6, 3  # crops a picture
TEMPERATURE = 0.01  # CLIP's own
WIDENING = 1.15
# What a phrase must beat. Each is left out if it is asked for.
WITH_OBJECT = ("hold obj", "look obj", "no_interaction obj")
ALONE = ("stand agent", "sit agent", "walk agent")


def _crop(picture: Image.Image, *boxes: np.ndarray) -> Image.Image:
    corners = np.reshape(boxes, (-1, 2))
    centre, half = (corners.min(0) + corners.max(0)) / 2, np.ptp(corners, axis=0).max() / 2
    half = max(WIDENING * half, 4)
    return picture.crop((*(centre - half).round().tolist(), *(centre + half).round().tolist()))


class OpenVerbDetector:
    """Asks CLIP which phrases fit the detector's likeliest pairs, and its likeliest people alone.

    A score is the detector's belief in the pair or person, times the phrase's share against a few
    everyday verbs. It ranks, but is not a calibrated chance.
    """

    def __init__(self, detector: InteractionDetector, phrases: Sequence[str]) -> None:
        self.detector, self.phrases, self.clip = detector, list(phrases), CLIPSentences()
        self.vectors: dict[str | None, tuple[torch.Tensor, torch.Tensor]] = {}

    def _sentences(self, thing: str | None) -> tuple[torch.Tensor, torch.Tensor]:
        if thing not in self.vectors:
            parts = map(split_role, self.phrases)
            asked = [join_role(verb, role if thing else None) for verb, role in parts]
            rivals = [rival for rival in (WITH_OBJECT if thing else ALONE) if rival not in asked]
            said = self.clip([sentence(thing or NOTHING, action) for action in asked + rivals])
            self.vectors[thing] = said[: len(asked)], said[len(asked) :]
        return self.vectors[thing]

    def subjects(self, color: np.ndarray) -> list[tuple]:
        """Give (human, object, label, belief) for pairs, then for people."""
        humans, things, labels, scores, presence = self.detector.outputs(color)
        together = 1 - (1 - scores).prod(1, keepdims=True)
        pairs = select_triplets([humans, things, labels, together], color.shape, 0.02)
        people = select_triplets([humans, humans, 0 * labels, presence[:, None]], color.shape, 0.7)
        names = self.detector.objects
        paired = [(h, o, names[label], belief) for h, o, label, _, belief, _ in zip(*pairs)]
        alone = [(h, None, None, belief) for h, belief in zip(people.human_boxes, people.scores)]
        return [each for each in paired if each[2] != NOTHING][:PAIRS] + alone[:PEOPLE]

    def scored(self, color: np.ndarray, subjects: list[tuple]) -> list[Interaction]:
        picture, found = Image.fromarray(color[..., ::-1]), []
        crops = [_crop(picture, h, h if o is None else o) for h, o, _, _ in subjects]
        for (human, thing, label, belief), seen in zip(
            subjects, self.clip.pictures(crops) if crops else ()
        ):
            asked, rivals = (vectors @ seen / TEMPERATURE for vectors in self._sentences(label))
            scores = (float(belief) * (asked - rivals.logsumexp(0)).sigmoid()).tolist()
            for (verb, role), score in zip(map(split_role, self.phrases), scores):
                found.append(Interaction(human, thing, label, verb, label and role, score))
        return sorted(found, key=lambda each: -each.score)

    def __call__(self, color: np.ndarray, threshold: float = THRESHOLD) -> list[Interaction]:
        return [each for each in self.scored(color, self.subjects(color)) if each.score > threshold]
