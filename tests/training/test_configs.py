from pathlib import Path

import pytest
import torch
import yaml
from mmaction.registry import MODELS as MMACTION_MODELS
from mmaction.structures import ActionDataSample
from mmengine import init_default_scope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.hub import get_config

from mmhri.apis import load_config
from mmhri.registry import MODELS

CONFIGS = Path(__file__).parents[2] / "configs"
NAMES = sorted(p.relative_to(CONFIGS).as_posix() for p in CONFIGS.glob("[!_]*/**/*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_every_config_builds_and_every_learnt_weight_gets_a_gradient(name, hoi_sample, dotted):
    cfg = load_config(f"mmhri::{name}")
    model = MODELS.build(cfg.model)
    if name.startswith("aganet"):
        sample = ActionDataSample(gt_label=torch.ones(100, model.cls_head.num_classes))
        outputs = model.loss(torch.rand(2, model.context + 100, 10, 4), [sample] * 2).values()
    elif name.startswith("papnet"):
        batch = pseudo_collate([Compose(cfg.train_pipeline)(dict(dotted)) for _ in range(2)])
        outputs = model(**batch, mode="loss").values()
    else:
        outputs = model.loss(torch.randn(1, 3, 64, 64), [hoi_sample((64, 64), 2)]).values()
    sum(output.sum() for output in outputs).backward()
    learnt = [(key, weight) for key, weight in model.named_parameters() if weight.requires_grad]
    assert not [key for key, weight in learnt if weight.grad is None]
    assert all(key.startswith(getattr(model, "stage", "")) for key, _ in learnt)


def test_qpic_is_ssrt_without_the_necks():
    ssrt, qpic = (
        load_config(f"mmhri::{m}/{m}_r50_8xb2-150e_vcoco-mini.py") for m in ("ssrt", "qpic")
    )
    del ssrt.model["support_generator"], ssrt.model["query_refiner"]
    assert ssrt.to_dict() == qpic.to_dict()


def test_the_model_index_lists_every_config(root):
    metafiles = yaml.safe_load((root / "model-index.yml").read_text())["Import"]
    models = [m for path in metafiles for m in yaml.safe_load((root / path).read_text())["Models"]]
    assert sorted(model["Config"] for model in models) == [f"configs/{name}" for name in NAMES]
    assert get_config(f"mmhri::{NAMES[0]}").model.type == "DenseRecognizer"


def test_a_users_config_inherits_from_the_package(tmp_path):
    (tmp_path / "mine.py").write_text(
        '_base_ = "mmhri::aganet/aganet_1xb256-60e_msrc12.py"\n'
        'default_scope = "mmaction"\nmodel = dict(cls_head=dict(num_classes=3))\n'
    )
    init_default_scope("mmaction")
    model = MMACTION_MODELS.build(load_config(tmp_path / "mine.py").model)
    assert model._forward(torch.rand(2, 100, 10, 4)).shape == (2, 100, 3)
