"""Scoring verbs that no model was trained on, with SigLIP 2."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from mmhri.apis.siglip import SigLIP
from mmhri.models.task_modules.sentences import sentence
from mmhri.runtime.interactions.detector import (
    NOTHING,
    THRESHOLD,
    Interaction,
    InteractionDetector,
    join_role,
    named,
    select_triplets,
    split_role,
)
from mmhri.runtime.interactions.fusion import Pairs

PAIRS, PEOPLE = 4, 3  # crops a picture
LIKELY_PAIR, LIKELY_PERSON = 0.08, 0.8  # the detector's least belief for a crop
WIDENING = 1.1
# What any picture of a person fits a little. A phrase is measured from their mean.
EVERYDAY_VERBS = (
    "hold", "look at", "stand near", "sit on", "walk past", "carry", "touch", "use",
    "play with", "point at", "wear", "push", "wash", "buy", "show", "wait for",
)  # fmt: skip
# Logistic regressions on the columns of ``evidence``, from `benchmarks/open_verbs.py --fit 150`.
PAIR_WEIGHTS = np.array([0.32, 0.57, 0.4, -5.29])
PERSON_WEIGHTS = np.array([0.0, 0.0, 0.72, -4.75])


def _crop(color: np.ndarray, subject: Interaction) -> np.ndarray:
    """Cut a square around a subject's boxes, less what lies outside the picture."""
    boxes = [box for box in (subject.human, subject.object) if box is not None]
    corners = np.reshape(boxes, (-1, 2))
    centre = (corners.min(0) + corners.max(0)) / 2
    half = WIDENING * np.ptp(corners, axis=0).max() / 2
    left, top = (centre - half).clip(0).astype(int)
    right, bottom = (centre + half).astype(int) + 1
    return color[top:bottom, left:right]


class OpenVerbDetector:
    """Says which phrases fit the detector's likeliest pairs, and its likeliest people alone.

    A score is a probability, from three things: the detector's belief that the two interact at all,
    how well the phrase suits the object's class, and how well it fits what the picture shows.
    """

    def __init__(self, detector: InteractionDetector, phrases: Sequence[str]) -> None:
        self.detector, self.siglip = detector, SigLIP()
        self.phrases = [split_role(phrase) for phrase in phrases]
        everyday = self._vectors(EVERYDAY_VERBS).mean(0)
        self.with_object = self._vectors(phrases) - everyday
        self.alone = self._vectors([join_role(verb, None) for verb, _ in self.phrases]) - everyday

        objects = self.siglip.sentences([f"a {n.replace('_', ' ')}" for n in detector.objects])
        similarity = objects @ self.with_object.T  # (objects, phrases)
        standardised = (similarity - similarity.mean(0)) / (similarity.std(0) + 1e-6)
        self.suitability = dict(zip(detector.objects, standardised, strict=True))

    def _vectors(self, actions: Sequence[str]) -> np.ndarray:
        return self.siglip.sentences([sentence(NOTHING, action) for action in actions])

    def subjects(
        self, found: Pairs, shape: Sequence[int], ignored: Sequence[str] = ()
    ) -> list[Interaction]:
        """Give pairs, then people with no object. Each one's score is the detector's belief in it.

        Args:
            ignored: Verbs of the detector that are to add nothing to its belief in a pair.
        """
        scores = found.scores[:, ~np.isin(self.detector.verbs, ignored)]
        any_verb = 1 - (1 - scores).prod(1, keepdims=True)
        likely = select_triplets(found._replace(scores=any_verb), shape, LIKELY_PAIR)
        pairs = named(likely, self.detector.objects, [""])
        lone = found.humans, found.humans, np.zeros_like(found.labels), found.human_scores[:, None]
        people = named(select_triplets(lone, shape, LIKELY_PERSON), [NOTHING], [""])
        return [each for each in pairs if each.object is not None][:PAIRS] + people[:PEOPLE]

    def evidence(self, color: np.ndarray, subjects: Sequence[Interaction]) -> np.ndarray:
        """Give (subjects, phrases, 4): belief, suitability, fit to the picture, and a 1."""
        evidence = np.ones((len(subjects), len(self.phrases), 4))
        crops = [_crop(color, subject) for subject in subjects]
        vectors = self.siglip.pictures(crops) if crops else ()
        for row, subject, seen in zip(evidence, subjects, vectors, strict=True):
            alone = subject.object_label is None
            row[:, 0] = 0 if alone else logit(np.clip(subject.score, 1e-3, 1 - 1e-3))
            row[:, 1] = self.suitability.get(subject.object_label, 0)
            row[:, 2] = self.siglip.logit_scale * (self.alone if alone else self.with_object) @ seen
        return evidence

    def scored(self, subjects: Sequence[Interaction], evidence: np.ndarray) -> list[Interaction]:
        """Give every phrase for each subject in turn."""
        found = []
        for subject, row in zip(subjects, evidence, strict=True):
            alone = subject.object is None
            scores = expit(row @ (PERSON_WEIGHTS if alone else PAIR_WEIGHTS))
            for (verb, role), score in zip(self.phrases, scores.tolist(), strict=True):
                if alone or role is not None:  # a phrase that ends in "agent" takes no object
                    role = None if alone else role
                    found.append(replace(subject, verb=verb, role=role, score=score))
        return found

    def __call__(self, color: np.ndarray, threshold: float = THRESHOLD) -> list[Interaction]:
        pairs = self.detector.outputs(color)
        subjects = self.subjects(pairs, color.shape)
        found = self.scored(subjects, self.evidence(color, subjects))
        # For a phrase that the detector was trained on, its own score counts too.
        trained = self.detector.interactions(pairs, color.shape, threshold)
        found += [each for each in trained if (each.verb, each.role) in self.phrases]
        best: dict[tuple, Interaction] = {}
        for each in sorted(found, key=lambda each: -each.score):
            if each.score > threshold:
                box = () if each.object is None else each.object
                best.setdefault((each.verb, each.role, *each.human, *box), each)
        return list(best.values())
