import cv2
import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine import init_default_scope
from mmengine.structures import InstanceData

from mmhri.apis import load_config
from mmhri.registry import MODELS
from mmhri.runtime.people import joints


@pytest.fixture(autouse=True)
def scope():
    init_default_scope("mmhri")
    torch.manual_seed(0)


@pytest.fixture
def build():
    """Build a shipped config's model, with options as on the command line."""
    return lambda name, **options: MODELS.build(load_config(f"mmhri::{name}.py", options).model)


@pytest.fixture
def shrunk():
    """Give an interaction config a small trunk with no dropout, so that tests are quick."""

    def shrink(cfg):
        model = cfg.model
        model.pretrained, model.num_queries, model.neck.in_channels = None, 40, [64]
        if "PairHead" in model.bbox_head.type:
            model.bbox_head.backbone_channels = 64
        model.backbone.update(depth=18, base_channels=8, stem_channels=8)
        for part in filter(None, map(model.get, ("encoder", "decoder", "query_refiner"))):
            part.num_layers = 1
            part.layer_cfg.ffn_cfg.update(feedforward_channels=64, ffn_drop=0.0)
            for name in part.layer_cfg.keys() - {"ffn_cfg"}:
                part.layer_cfg[name].update(attn_drop=0.0, proj_drop=0.0)
        for change in (change for change in model.fast if "Compiled" in change["type"]):
            change["backend"] = "eager"  # traced as ever, but not built with a C++ compiler
        return cfg

    return shrink


@pytest.fixture
def hoi_sample():
    def make(shape, pairs, objects=80, verbs=24):
        corners = torch.rand(2, pairs, 2) * min(shape) / 2
        humans, things = torch.cat([corners, corners + min(shape) / 3], -1)
        truth = InstanceData(
            human_boxes=humans,
            object_boxes=things,
            labels=torch.randint(objects, (pairs,)),
            verbs=torch.eye(verbs)[:pairs],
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
