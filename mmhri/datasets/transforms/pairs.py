"""Carrying human-object pairs through mmdet's geometric transforms.

Between ``LoadPairs`` and ``PackHOIInputs``, ``gt_bboxes`` holds the humans and then the objects.
"""

from __future__ import annotations

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import HorizontalBoxes
from mmengine.structures import InstanceData

from mmhri.registry import TRANSFORMS

PER_PAIR = ("labels", "has_object", "verbs")
META = ("img_path", "ori_shape", "img_shape", "flip", "captions")
NO_PAIRS = dict(
    human_boxes=np.zeros((0, 4)),
    object_boxes=np.zeros((0, 4)),
    **{key: np.zeros(0) for key in PER_PAIR},
)


@TRANSFORMS.register_module()
class LoadPairs(BaseTransform):
    def transform(self, results: dict) -> dict:
        boxes = np.concatenate([results["human_boxes"], results["object_boxes"]])
        return dict(results, gt_bboxes=HorizontalBoxes(boxes, dtype=torch.float32))


@TRANSFORMS.register_module()
class RandomPairCrop(BaseTransform):
    """Crop to a random size in a range. A pair goes when either of its boxes is cropped away."""

    def __init__(self, sides: tuple[int, int] = (384, 600)) -> None:
        self.sides = sides

    def transform(self, results: dict) -> dict:
        shape = np.array(results["img"].shape[:2])
        smallest, largest = (np.minimum(side, shape) for side in self.sides)
        size = np.random.randint(smallest, largest + 1)
        top, left = np.random.randint(shape - size + 1).tolist()
        height, width = size.tolist()
        boxes = results["gt_bboxes"].clone()
        boxes.translate_((-left, -top))
        boxes.clip_((height, width))
        visible = (boxes.widths > 0) & (boxes.heights > 0)
        kept = visible.view(2, -1).all(0).numpy()  # (human and object, pairs) -> (pairs)
        return dict(
            results,
            img=results["img"][top : top + height, left : left + width],
            img_shape=(height, width),
            gt_bboxes=boxes[np.tile(kept, 2)],
            **{key: results[key][kept] for key in PER_PAIR},
        )


@TRANSFORMS.register_module()
class ColorJitter(BaseTransform):
    """Scale brightness, contrast and saturation, each by 1 plus or minus ``amount``."""

    def __init__(self, amount: float = 0.4) -> None:
        self.amount = amount

    def transform(self, results: dict) -> dict:
        brightness, contrast, saturation = 1 + np.random.uniform(-self.amount, self.amount, 3)
        luma = np.array([0.114, 0.587, 0.299])
        mixing = brightness * contrast * (saturation * np.eye(3) + (1 - saturation) * luma)
        grey = brightness * (1 - contrast) * (luma @ cv2.mean(results["img"])[:3])
        return dict(
            results, img=cv2.transform(results["img"], np.column_stack([mixing, [grey] * 3]))
        )


@TRANSFORMS.register_module()
class PackHOIInputs(BaseTransform):
    """Boxes are in the transformed picture after ``LoadPairs``, and in the original without it.

    A sample whose picture was not loaded gets one black pixel, and one with no labels no pairs.
    """

    def transform(self, results: dict) -> dict:
        results = NO_PAIRS | results
        pairs = InstanceData(**{key: torch.from_numpy(results[key]) for key in PER_PAIR})
        if "gt_bboxes" in results:
            pairs.human_boxes, pairs.object_boxes = results["gt_bboxes"].tensor.unflatten(
                0, (2, -1)
            )
        else:
            pairs.human_boxes = torch.from_numpy(results["human_boxes"])
            pairs.object_boxes = torch.from_numpy(results["object_boxes"])
        meta = {key: results[key] for key in META if key in results}
        color = results.get("img", np.zeros((1, 1, 3), np.uint8))
        image = torch.from_numpy(np.ascontiguousarray(color.transpose(2, 0, 1)))
        return dict(inputs=image, data_samples=DetDataSample(gt_instances=pairs, metainfo=meta))
