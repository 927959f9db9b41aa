"""Photographs with human-object pairs.

A sample has (N, 4) ``human_boxes`` and ``object_boxes`` as corners, (N) object ``labels`` and
``has_object``, and (N, verbs) multi-hot ``verbs``. An absent object borrows its human's box.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mmhri.annotations import TripletTable, read_hico, read_triplets, read_vcoco
from mmhri.annotations.hico import unseen_classes
from mmhri.annotations.research import ppdm_table
from mmhri.datasets.base import SplitDataset
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, read_json
from mmhri.runtime.interactions.detector import Triplets


def predicted_triplets(instances: Any) -> Triplets:
    """Read ``pred_instances``, or the dictionary that a metric is given for them."""
    return Triplets(*(instances.get(key).cpu().numpy() for key in Triplets._fields))


def true_triplets(instances: Any) -> Triplets:
    """Read ``gt_instances`` as a triplet for each verb of each pair."""
    keys = ("human_boxes", "object_boxes", "labels", "verbs")
    *columns, flags = (instances.get(key).cpu().numpy() for key in keys)
    rows, verbs = flags.nonzero()
    return Triplets._make([*(column[rows] for column in columns), verbs, np.ones(len(rows)), rows])


def _merged(table: TripletTable) -> dict:
    """Join the triplets of one picture that share a pair into one target."""
    keys = np.column_stack(
        [table.human_boxes, table.object_boxes_or_humans, table.labels, table.has_object]
    ).astype(np.float32)
    pairs: dict[tuple, int] = {}
    rows = [pairs.setdefault(tuple(key), len(pairs)) for key in keys.tolist()]
    verbs = np.zeros((len(pairs), len(table.verbs)), np.float32)
    verbs[rows, table.actions] = 1
    keys = np.array(list(pairs), np.float32).reshape(-1, 10)
    return dict(
        human_boxes=keys[:, :4],
        object_boxes=keys[:, 4:8],
        labels=keys[:, 8].astype(np.int64),
        has_object=keys[:, 9] > 0,
        verbs=verbs,
    )


@DATASETS.register_module()
class HOIDataset(SplitDataset):
    """Our own layout, or the per-image one. docs/formats.md gives their fields.

    The classes and the possible pairs come from the file. Give ``metainfo`` with ``objects`` and
    ``verbs`` to index another file's classes.

    Args:
        captions: COCO caption files, for the ablation that reads them.
        except_verbs: Verbs whose triplets are left out, to test on verbs that a model never saw.
    """

    def __init__(
        self, captions: Sequence[str] = (), except_verbs: Sequence[str] = (), **kwargs: Any
    ) -> None:
        self.captions, self.except_verbs = captions, except_verbs
        super().__init__(**kwargs)

    def read(self) -> TripletTable:
        table = read_triplets(self.ann_file)
        with blamed_on(self.ann_file, "a file of interactions"):
            return table.check_corners()

    def image_path(self, name: str) -> str:
        return str(Path(self.data_prefix["img_path"], name))

    def _with_given_names(self, table: TripletTable) -> TripletTable:
        given = (self._metainfo.get(kind, getattr(table, kind)) for kind in ("objects", "verbs"))
        renamed = table.renamed(*given)
        for kind, column in (("objects", "labels"), ("verbs", "actions")):
            strangers = getattr(table, column)[getattr(renamed, column) < 0]
            if len(strangers):
                name = getattr(table, kind)[strangers[0]]
                raise InputError(f"{self.ann_file}: {name!r} is not among the model's {kind}")
        return renamed

    def load_data_list(self) -> list[dict]:
        table = self._with_given_names(self.read())
        pairs = {*table.pairs, *zip(table.labels.tolist(), table.actions.tolist(), strict=True)}
        self._metainfo.update(objects=table.objects, verbs=table.verbs, pairs=sorted(pairs))
        table = table.rows(~np.isin(table.verbs, self.except_verbs)[table.actions])
        samples = [
            dict(_merged(table.rows(rows)), img_path=self.image_path(name), group=name)
            for name, rows in zip(table.files, table.by_picture(), strict=True)
        ]
        for path in (Path(self.data_root or "", name) for name in self.captions):
            with blamed_on(path, "COCO's captions"):
                _add_captions(samples, read_json(path))
        return samples


def _add_captions(samples: list[dict], coco: dict) -> None:
    names, said = {image["id"]: image["file_name"] for image in coco["images"]}, defaultdict(list)
    for each in coco["annotations"]:
        said[names[each["image_id"]]].append(each["caption"])
    for sample in samples:
        sample.setdefault("captions", []).extend(said[Path(sample["img_path"]).name])


@DATASETS.register_module()
class VCOCODataset(HOIDataset):
    """``vcoco_<split>.json``. The image prefix is the folder with ``train2014`` and ``val2014``."""

    def __init__(self, instances: str | None = None, **kwargs: Any) -> None:
        self.instances = instances
        super().__init__(**kwargs)

    def read(self) -> TripletTable:
        return read_vcoco(self.ann_file, self.instances).table

    def image_path(self, name: str) -> str:
        folder = re.match(r"COCO_(\w+2014)_", name)
        return super().image_path(f"{folder[1]}/{name}" if folder else name)


@DATASETS.register_module()
class HICODetDataset(HOIDataset):
    """``anno_bbox.mat``, or a JSON file made from it.

    Args:
        zero_shot: A split in ``zero_shot_unseen_hoi.json``, whose unseen classes are left out.
    """

    def __init__(self, split: str, zero_shot: str | None = None, **kwargs: Any) -> None:
        self.split, self.zero_shot = split, zero_shot
        super().__init__(**kwargs)

    def read(self) -> TripletTable:
        hico = read_hico(self.ann_file, self.split)
        table, splits = hico.table, unseen_classes(hico)
        if self.zero_shot and self.zero_shot not in splits:
            raise InputError(f"{hico.path}: no split {self.zero_shot!r} lies beside it")
        seen = np.ones((len(table.objects), len(table.verbs)), bool)
        for number in splits[self.zero_shot] if self.zero_shot else ():
            seen[table.pairs[number]] = False
        return _without_backward_boxes(table.rows(seen[table.labels, table.actions]))


@DATASETS.register_module()
class PPDMDataset(HOIDataset):
    """The layout of PPDM and QPIC. ``metainfo`` names its ids, as in ``ppdm_table``."""

    def __init__(self, first_verb: int = 1, **kwargs: Any) -> None:
        self.first_verb = first_verb
        super().__init__(**kwargs)

    def read(self) -> TripletTable:
        objects, verbs = (self._metainfo.pop(kind, None) for kind in ("objects", "verbs"))
        with blamed_on(self.ann_file, "in PPDM's layout"):
            table = ppdm_table(read_json(self.ann_file), objects, verbs, self.first_verb)
        return _without_backward_boxes(table)


def _without_backward_boxes(table: TripletTable) -> TripletTable:
    """The public sets have a few boxes whose corners were clicked in the other order."""
    humans, things = (
        np.sort(boxes.reshape(-1, 2, 2), 1).reshape(-1, 4)
        for boxes in (table.human_boxes, table.object_boxes)
    )
    return replace(table, human_boxes=humans, object_boxes=things)
