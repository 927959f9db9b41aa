"""What the frozen DETR found in views of pictures, as tools/dataset_converters/extract_views.py
saves it. The default model's head trains on these, so DETR runs once for each view.

A picture has one ``.npz`` file. Each of its arrays has a row for each view: ``view``, the fields of
``View``; ``shape``, its height and width in the graph; and DETR's ``states`` and ``features``.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmcv.transforms import BaseTransform

from mmhri.annotations import read_triplets
from mmhri.datasets.hoi import HOIDataset
from mmhri.datasets.transforms.pairs import PER_PAIR, PackHOIInputs
from mmhri.registry import DATASETS, TRANSFORMS
from mmhri.runtime.files import blamed_on, existing, pictures_in
from mmhri.runtime.interactions.views import View

LEAST_SHOWN = 0.25  # of each box's area, for a pair to count as being in a view


def calibration_pictures(data: Path) -> list[str]:
    """Give the 16 training pictures on which the default model's INT8 ranges are measured."""
    vcoco = read_triplets(data / "vcoco/mini_train.json").files[:720:60]
    shapes = sorted(existing(data / "hagrid/photos/train").iterdir())
    hagrid = [path for folder in shapes for path in sorted(pictures_in(folder))][::400]
    return [*(str(data / "coco/images" / name) for name in vcoco), *map(str, hagrid)]


def _in_view(picture: dict, view: View, shape: np.ndarray) -> dict:
    """Keep the pairs that a view shows, with their boxes cut to it and in the graph's pixels."""
    boxes = {key: picture[key] for key in ("human_boxes", "object_boxes")}
    kept = np.minimum(*map(view.shows, boxes.values())) >= LEAST_SHOWN
    height, width = shape.astype(int).tolist()
    scale = np.array([width, height] * 2, np.float32)
    moved = {key: view.from_picture(each[kept]).clip(0, 1) * scale for key, each in boxes.items()}
    labels = {key: picture[key][kept] for key in PER_PAIR}
    return dict(picture, **moved, **labels, img_shape=(height, width))


@DATASETS.register_module()
class DETRViewDataset(HOIDataset):
    """A sample for each view of each picture. The image prefix is the folder of ``.npz`` files.

    Args:
        unlabelled_verbs: Verbs of which the annotations say nothing, either way.
    """

    def __init__(self, unlabelled_verbs: Sequence[str] = (), **kwargs: Any) -> None:
        self.unlabelled_verbs = unlabelled_verbs
        super().__init__(**kwargs)

    def image_path(self, name: str) -> str:
        return super().image_path(f"{name}.npz")

    def load_data_list(self) -> list[dict]:
        pictures, samples = super().load_data_list(), []
        unlabelled = [self._metainfo["verbs"].index(verb) for verb in self.unlabelled_verbs]
        for picture in pictures:
            path = existing(picture["img_path"])
            with blamed_on(path, "a file of views"), np.load(path) as saved:
                views, shapes = saved["view"].tolist(), saved["shape"]
            for index, (view, shape) in enumerate(zip(views, shapes, strict=True)):
                sample = _in_view(picture, View(*view), shape)
                samples.append(dict(sample, view=index, unlabelled_verbs=unlabelled))
        return samples


@TRANSFORMS.register_module()
class PackDETRView(BaseTransform):
    """In place of a picture, the sample has DETR's (queries, channels) states and features."""

    def transform(self, results: dict) -> dict:
        packed = PackHOIInputs().transform(results)
        sample = packed["data_samples"]
        sample.set_metainfo(dict(unlabelled_verbs=results["unlabelled_verbs"]))
        with np.load(results["img_path"]) as saved:
            sample.detr_states = torch.from_numpy(saved["states"][results["view"]])
            sample.detr_features = torch.from_numpy(saved["features"][results["view"]])
        return packed
