import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine import init_default_scope
from mmengine.structures import InstanceData

from mmhri.apis import load_config
from mmhri.registry import MODELS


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
