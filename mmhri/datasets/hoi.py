"""Photographs with human-object pairs.

A sample has (N, 4) ``human_boxes`` and ``object_boxes`` as corners, (N) object ``labels`` and
``has_object``, and (N, verbs) multi-hot ``verbs``.
"""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Sequence

import numpy as np

from mmhri.datasets.base import SplitDataset
from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, read_json


def merge_triplets(triplets: Iterable[tuple[Sequence, Sequence, int, int]], num_verbs: int) -> dict:
    """Join the (human, object, label, verb) triplets that share a pair into one target."""
    pairs: dict[tuple, np.ndarray] = {}
    for human, thing, label, verb in triplets:
        pairs.setdefault((*human, *thing, label), np.zeros(num_verbs, np.float32))[verb] = 1
    keys = np.array(list(pairs), np.float32).reshape(len(pairs), 9)
    return dict(
        human_boxes=keys[:, :4],
        object_boxes=keys[:, 4:8],
        labels=keys[:, 8].astype(np.int64),
        has_object=np.ones(len(pairs), bool),
        verbs=np.array(list(pairs.values()), np.float32).reshape(-1, num_verbs),
    )


@DATASETS.register_module()
class PerImageHOIDataset(SplitDataset):
    """One JSON file that lists each image's triplets; docs/formats.md gives its fields."""

    def load_data_list(self) -> list[dict]:
        content = read_json(self.ann_file)
        with blamed_on(self.ann_file, "a per-image HOI file"):
            verbs, first = content["classes"], int(content["objects"][0] == "background")
            objects = content["objects"][first:]
            listed = enumerate(content.get("action_to_object", []))
            pairs = [(label - first, verb) for verb, labels in listed for label in labels]
            samples = [
                self._sample(image, first, len(objects), len(verbs))
                for image in content["annotations"]
            ]
        for sample in samples:
            rows, columns = sample["verbs"].nonzero()
            pairs += zip(sample["labels"][rows].tolist(), columns.tolist())
        self._metainfo.update(objects=objects, verbs=verbs, pairs=sorted(set(pairs)))
        return samples

    def _sample(self, image: dict, first: int, num_objects: int, num_verbs: int) -> dict:
        name, labels = image["file_name"], [label - first for label in image["objects"]]
        columns = image["boxes_h"], image["boxes_o"], labels, image["actions"]
        if len({len(column) for column in columns}) > 1:
            raise InputError(f"{name} has lists of unequal length")
        for key, ids, count in (
            ("objects", labels, num_objects),
            ("actions", columns[3], num_verbs),
        ):
            if not all(0 <= index < count for index in ids):
                raise InputError(f"{name} has {key} {image[key]}, outside the {count} named")
        sample = merge_triplets(zip(*columns), num_verbs)
        boxes = np.concatenate([sample["human_boxes"], sample["object_boxes"]])
        if not (boxes[:, 2:] >= boxes[:, :2]).all():
            raise InputError(f"{name} has a box that is not [x1, y1, x2, y2]")
        return dict(sample, img_path=str(Path(self.data_prefix["img_path"], name)), group=name)
