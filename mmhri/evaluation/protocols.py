"""The official V-COCO and HICO-DET scores, and pair mAP, in one form. Scores are fractions."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from mmhri.annotations import TripletTable
from mmhri.annotations.hico import HICO, known_objects, unseen_classes
from mmhri.annotations.vcoco import VCOCO
from mmhri.evaluation import pair_ap
from mmhri.evaluation.pair_ap import OVERLAP, aligned, best_matches, class_aps, mean_of, overlap
from mmhri.evaluation.sources import SourceNames
from mmhri.runtime.interactions.detector import split_role

RECALLS = np.arange(11) * 0.1  # not k / 10: the official code's 0.3, 0.6 and 0.7 are a bit higher


@dataclass
class Scores:
    """Means by name, and each setting's AP for every class."""

    classes: list[str]
    per_class: dict[str, np.ndarray] = field(default_factory=dict)
    means: dict[str, float] = field(default_factory=dict)

    def table(self) -> str:
        width = max(map(len, ["class", *self.classes]))
        lines = ["class".ljust(width) + "".join(f"{name:>14}" for name in self.per_class)]
        for name, *aps in zip(self.classes, *self.per_class.values()):
            if np.isfinite(aps).any():
                lines.append(name.ljust(width) + "".join(f"{100 * ap:14.2f}" for ap in aps))
        return "\n".join(lines)


def _listed(truth: TripletTable, pictures: list[int | None]) -> np.ndarray:
    """Flag the truth's pictures that the predictions have a line for."""
    return np.isin(np.arange(len(truth.files)), [p for p in pictures if p is not None])


def score_pairs(found: TripletTable, truth: TripletTable) -> Scores:
    aps = pair_ap.pair_aps(aligned(found, truth), truth)
    return Scores(truth.verbs, dict(AP=aps), dict(mAP=mean_of(aps)))


def _coco_pictures(files: list[str], ids: list[int]) -> list[int | None]:
    """COCO renamed its files in 2017, and both names end in the id."""
    picture_of = {id_: picture for picture, id_ in enumerate(ids)}
    endings = (re.search(r"(\d+)(\.\w+)?$", name) for name in files)
    return [picture_of.get(int(ending[1])) if ending else None for ending in endings]


def score_vcoco(found: TripletTable, vcoco: VCOCO, only_listed: bool = False) -> Scores:
    """Give role AP in both scenarios.

    Args:
        only_listed: Leave out the truth of pictures that were not predicted on, for validation.
    """
    truth, pictures = vcoco.table, _coco_pictures(found.files, vcoco.ids)
    counted = _listed(truth, pictures)[truth.pictures] | (not only_listed)
    found = aligned(found, truth, pictures)
    people, overlaps = best_matches(
        found.pictures,
        vcoco.people_pictures,
        lambda ours, theirs: overlap(found.human_boxes[ours], vcoco.people_boxes[theirs]),
    )
    kept = np.append(vcoco.annotated, True)[people]  # with nobody in the picture, it is false
    found, people, overlaps = found.rows(kept), people[kept], overlaps[kept]
    row_of = np.full((len(vcoco.annotated) + 1, len(truth.verbs)), -1)
    row_of[vcoco.actors, truth.actions] = np.arange(len(truth.actions))
    claims = row_of[people, found.actions]
    right_person = (claims >= 0) & (overlaps >= OVERLAP)
    right_object = overlap(found.object_boxes, truth.object_boxes[claims]) >= OVERLAP
    positives = np.bincount(truth.actions[counted], minlength=len(truth.verbs))
    roles = {index: split_role(name) for index, name in enumerate(truth.verbs)}
    roles = {index: parts for index, parts in roles.items() if parts[1]}
    scores = Scores([f"{verb}-{role}" for verb, role in roles.values()])
    not_point = np.array([verb != "point" for verb, _ in roles.values()])
    for name, excused in (("scenario_1", False), ("scenario_2", ~truth.has_object[claims])):
        hits = pair_ap.first_claims(found.scores, claims, right_person & (right_object | excused))
        aps = class_aps(found.actions, found.scores, hits, positives)[list(roles)]
        scores.per_class[name] = aps
        scores.means.update({name: mean_of(aps), f"{name}_without_point": mean_of(aps[not_point])})
    return scores


def eleven_point_ap(ranked: np.ndarray, positives: int) -> float:
    hits = np.arange(1, ranked.sum() + 1)
    envelope = np.maximum.accumulate((hits / (np.flatnonzero(ranked) + 1))[::-1])[::-1]
    return float(np.append(envelope, 0)[np.searchsorted(hits / positives, RECALLS)].mean())


def score_hico(found: TripletTable, hico: HICO, only_listed: bool = False) -> Scores:
    """Give mAP in the Default and Known-Object settings, and on the zero-shot splits."""
    truth = hico.table
    pictures = list(map(SourceNames(truth.files).find, found.files))
    truth = truth.rows(_listed(truth, pictures)[truth.pictures]) if only_listed else truth
    class_of = np.full((len(truth.objects) + 1, len(truth.verbs)), -1)  # a last row for label -1
    class_of[tuple(zip(*truth.pairs))] = numbers = np.arange(len(truth.pairs))
    found = aligned(found, truth, pictures)
    found = found.rows(class_of[found.labels, found.actions] >= 0)
    classes, true_classes = (class_of[table.labels, table.actions] for table in (found, truth))
    hits = pair_ap.pair_hits(found, classes, truth, true_classes)
    scores = Scores([f"{split_role(truth.verbs[v])[0]} {truth.objects[o]}" for o, v in truth.pairs])
    settings = dict(default=np.ones((len(truth.files), len(truth.objects)), bool))
    known = known_objects(hico)
    if known is not None:
        settings["known_object"] = known
    for name, allowed in settings.items():
        kept = allowed[found.pictures, found.labels]
        counted = true_classes[allowed[truth.pictures, truth.labels]]
        positives = np.bincount(counted, minlength=len(numbers))
        aps = class_aps(classes[kept], found.scores[kept], hits[kept], positives, eleven_point_ap)
        scores.per_class[name], scores.means[f"{name}_full"] = aps, mean_of(aps)
        if hico.rare is not None:
            rare = np.isin(numbers, hico.rare)
            scores.means[f"{name}_rare"] = mean_of(aps[rare])
            scores.means[f"{name}_non_rare"] = mean_of(aps[~rare])
    for split, listed in unseen_classes(hico).items():
        unseen, aps = np.isin(numbers, listed), scores.per_class["default"]
        scores.means[f"zero_shot_{split}_unseen"] = mean_of(aps[unseen])
        scores.means[f"zero_shot_{split}_seen"] = mean_of(aps[~unseen])
    return scores
