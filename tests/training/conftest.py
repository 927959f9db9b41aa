import cv2
import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine import init_default_scope
from mmengine.structures import InstanceData

from mmhri.apis import load_config
from mmhri.registry import MODELS
from mmhri.runtime import joints


@pytest.fixture(autouse=True)
def scope():
    init_default_scope("mmhri")
    torch.manual_seed(0)


@pytest.fixture
def build():
    """Build a shipped config's model, with options as on the command line."""
    return lambda name, **options: MODELS.build(load_config(f"mmhri::{name}.py", options).model)


@pytest.fixture
def hoi_sample():
    def make(shape, pairs):
        corners = torch.rand(2, pairs, 2) * min(shape) / 2
        humans, objects = torch.cat([corners, corners + min(shape) / 3], -1)
        truth = InstanceData(
            human_boxes=humans,
            object_boxes=objects,
            labels=torch.randint(80, (pairs,)),
            verbs=torch.eye(24)[:pairs],
            has_object=torch.ones(pairs, dtype=torch.bool),
        )
        meta = dict(img_path=str(shape), img_shape=shape, ori_shape=shape)
        return DetDataSample(gt_instances=truth, metainfo=meta)

    return make


@pytest.fixture
def dotted():
    """A picture whose left wrist is a red dot and whose right wrist is a blue one."""
    xy = 100 * np.array([[3, 1.5], [3, 2], [3.4, 2], [2.6, 2], [3.5, 2.5], [2.5, 2.5],
                         [3.6, 2.9], [2.4, 2.9], [3.2, 3], [2.8, 3]], np.float32)  # fmt: skip
    image = np.zeros((480, 640, 3), np.uint8)
    for joint, color in ((joints.LEFT_WRIST, (0, 0, 255)), (joints.RIGHT_WRIST, (255, 0, 0))):
        cv2.circle(image, xy[joint].astype(int).tolist(), 8, color, -1)
    box = np.array([[230, 130, 370, 400]])
    return dict(
        img=image,
        keypoints=xy[None],
        keypoints_visible=np.ones((1, 10)),
        bbox=box,
        prominence=np.ones(1),
    )
