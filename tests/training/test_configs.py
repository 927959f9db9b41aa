from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from mmaction.registry import MODELS as MMACTION_MODELS
from mmaction.structures import ActionDataSample
from mmengine import init_default_scope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.hub import get_config

from mmhri.apis import export_bundle, load_config
from mmhri.compat.checkpoints import save_weights
from mmhri.engine.runner import sized
from mmhri.registry import MODELS
from mmhri.runtime import InputError
from mmhri.runtime.files import write_image
from mmhri.runtime.sources.skeleton_file import write_skeletons

CONFIGS = Path(__file__).parents[2] / "configs"
NAMES = sorted(p.relative_to(CONFIGS).as_posix() for p in CONFIGS.glob("[!_]*/**/*.py"))
FAMILIES = ("aganet", "pairs", "papnet", "qpic", "ssrt")  # the others have tests of their own
NEED_MORE_THAN_A_PICTURE = ("oracle", "retrieval", "captions")


def hoi_contract(cfg, shrunk, hoi_sample, picture):
    head = cfg.model.bbox_head
    names = dict(objects=list(map(str, range(head.num_objects or 5))), pairs=[(0, 0)] * 20)
    names["verbs"] = list(map(str, range(head.num_verbs or 3)))
    cfg = shrunk(sized(cfg, names))
    model, sample = (
        MODELS.build(cfg.model),
        hoi_sample((64, 64), 2, *map(len, (names["objects"], names["verbs"]))),
    )
    sample.set_metainfo(dict(img_path=picture, captions=["a person"]))
    if hasattr(getattr(model, "support_generator", None), "vectors"):
        model.support_generator.used[:20] = 1
    return cfg, model, model.loss(torch.randn(1, 3, 64, 64), [sample]), names


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith(FAMILIES)])
def test_every_config_runs_forward_backward_and_exported(
    name, root, shrunk, hoi_sample, dotted, tmp_path
):
    cfg, family = load_config(f"mmhri::{name}"), name.partition("/")[0]
    example = str(tmp_path / ("a.npz" if family == "aganet" else "a.png"))
    if family == "aganet":
        write_skeletons(example, np.arange(200.0), 1 + torch.rand(200, 10, 4).numpy())
        model, count = MODELS.build(cfg.model), cfg.model.cls_head.num_classes
        samples = [ActionDataSample(gt_label=torch.ones(100, count))] * 2
        losses = model.loss(torch.rand(2, model.context + 100, 10, 4), samples)
        names = dict(classes=list(map(str, range(count))))
    else:
        write_image(example, dotted["img"] + torch.randint(99, dotted["img"].shape).byte().numpy())
    if family == "papnet":
        batch = pseudo_collate([Compose(cfg.train_pipeline)(dict(dotted)) for _ in range(2)])
        model, names = MODELS.build(cfg.model), {}
        with torch.autocast("cpu", torch.bfloat16):  # as their optimiser trains them
            losses = model(**batch, mode="loss")
    elif family != "aganet":
        cfg, model, losses, names = hoi_contract(cfg, shrunk, hoi_sample, example)
    sum(loss.sum() for loss in losses.values()).backward()
    learnt = [(key, weight) for key, weight in model.named_parameters() if weight.requires_grad]
    assert not [key for key, weight in learnt if weight.grad is None]
    assert all(getattr(model, "stage", "") in key for key, _ in learnt)

    save_weights(tmp_path / "w.safetensors", model.state_dict(), names)
    deploy = load_config(root / f"deploy/{family.replace('qpic', 'ssrt')}_onnxruntime.py")
    if "input_shape" in deploy.onnx_config:
        deploy.onnx_config.input_shape = (96, 64)
    arguments = deploy, cfg, str(tmp_path / "w.safetensors"), tmp_path / "model.mmhri", [example]
    if any(word in name for word in NEED_MORE_THAN_A_PICTURE):
        with pytest.raises(InputError, match="cannot be exported"):
            export_bundle(*arguments)
    else:
        export_bundle(*arguments)  # which fails unless the bundle agrees with PyTorch


def test_qpic_is_ssrt_without_the_necks():
    ssrt, qpic = (load_config(f"mmhri::{m}/{m}_r101_8xb2-150e_hico.py") for m in ("ssrt", "qpic"))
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
