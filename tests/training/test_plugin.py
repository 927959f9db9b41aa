"""What other OpenMMLab projects call, from outside the checkout."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from mmdeploy.apis import build_task_processor, inference_model, visualize_model
from mmengine.hub import get_model

from mmhri.apis import InteractorPoseInferencer, export_bundle, load_config
from mmhri.apis import test as score
from mmhri.compat.checkpoints import read_state, save_weights
from mmhri.engine.zoo import MIM, find_model, zoo_models
from mmhri.registry import MODELS
from mmhri.runtime import InputError
from mmhri.runtime.files import read_image, write_image
from mmhri.runtime.sources.skeleton_file import write_skeletons

MSRC12 = find_model("gestures-msrc12")
DEPLOY = MIM / "deploy"


def in_a_fresh_process(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.fixture
def skeleton_file(tmp_path, rng):
    write_skeletons(tmp_path / "a.npz", np.arange(40) / 30, 1 + rng.random((40, 10, 4)))
    return str(tmp_path / "a.npz")


def test_the_hub_and_torch2onnx_need_no_import_of_ours(tmp_path, skeleton_file):
    in_a_fresh_process(
        f"""
import torch
from mmdeploy.apis import torch2onnx
from mmengine.hub import get_model
configs = {str(DEPLOY / "aganet_onnxruntime.py")!r}, {str(MSRC12.config)!r}
model = get_model("mmhri::aganet/{MSRC12.config.name}", pretrained=True)  # no mmhri.deploy yet
torch.save(model.state_dict(), "hub.pth")
torch2onnx({skeleton_file!r}, ".", "model.onnx", *configs, "hub.pth", "cpu")
""",
        tmp_path,
    )
    shipped = read_state(MSRC12.weights)["cls_head.linear.weight"]
    exported = {each.name: each for each in onnx.load(tmp_path / "model.onnx").graph.initializer}
    assert np.array_equal(
        onnx.numpy_helper.to_array(exported["model.cls_head.linear.weight"]), shipped
    )


@pytest.mark.parametrize("listed", [m for m in zoo_models() if m.weights], ids=lambda m: m.names[0])
def test_the_hub_gives_the_shipped_weights(listed):
    name = listed.config.relative_to(MIM / "configs").as_posix()
    model, shipped = get_model(f"mmhri::{name}", pretrained=True), read_state(listed.weights)
    loaded = [(weight, shipped[key]) for key, weight in model.named_parameters() if key in shipped]
    assert loaded
    assert all(torch.equal(ours, theirs.to(ours.dtype)) for ours, theirs in loaded)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("posenet", "no model's name. Trained models: .*gestures-msrc12"),
        ("papnet_hourglass_1xb32-3e", "none ship for it"),
        ("GESTURES-MSRC12", "cannot run a DenseRecognizer"),
    ],
)
def test_an_inferencer_says_what_is_wrong_with_a_name(name, message):
    with pytest.raises(InputError, match=message):
        InteractorPoseInferencer(name)


def test_inference_model_takes_a_gestures_bundle(skeleton_file):
    configs = str(MSRC12.config), str(DEPLOY / "aganet_onnxruntime.py")
    [sample] = inference_model(*configs, [MSRC12.weights], skeleton_file, "cpu")
    task = build_task_processor(*map(load_config, configs), "cpu")
    model = task.build_pytorch_model(MSRC12.weights).model
    stream = torch.from_numpy(task.read_example(skeleton_file)["skeletons"]).float()
    torch.testing.assert_close(sample.pred_score, model.score_stream(stream), atol=1e-3, rtol=0)
    with pytest.raises(InputError, match="give the bundle"):
        inference_model(*configs, ["end2end.onnx"], skeleton_file, "cpu")


def test_mmdeploy_runs_scores_and_draws_an_interaction_bundle(shrunk, tmp_path, monkeypatch, rng):
    photograph, bundle = str(tmp_path / "a.png"), str(tmp_path / "a.mmhri")
    write_image(photograph, rng.integers(0, 255, (64, 96, 3), np.uint8))
    found = dict(human=[24, 16, 72, 48], object=[24, 16, 72, 48], object_label="cup", verb="hold")
    for name in ("train", "test"):
        (tmp_path / f"{name}.jsonl").write_text(
            json.dumps(dict(source="a.png", interactions=[found]))
        )
    monkeypatch.setenv("MMHRI_DATA", str(tmp_path))
    options = {"model.bbox_head.num_objects": 1, "model.bbox_head.num_verbs": 1}
    cfg = shrunk(load_config("mmhri::ssrt/ssrt_r50_1xb4-40e_own.py", options))
    cfg.test_dataloader.dataset.pipeline[1].scale = (96, 64)
    model = MODELS.build(cfg.model)
    head = model.bbox_head  # every query now gives the labelled triplet: the picture's middle half
    for layer in (
        head.human_box[-2],
        head.object_box[-2],
        head.object_classifier,
        head.verb_classifier,
    ):
        layer.weight.data.zero_(), layer.bias.data.zero_()
    head.object_classifier.bias.data[0] = head.verb_classifier.bias.data[0] = 5
    weights = str(tmp_path / "w.safetensors")
    save_weights(weights, model.state_dict(), dict(objects=["cup"], verbs=["hold obj"]))
    deploy = load_config(DEPLOY / "ssrt_onnxruntime.py", {"onnx_config.input_shape": (96, 64)})
    export_bundle(deploy, cfg, weights, bundle)

    for given in (photograph, read_image(photograph)):
        [sample] = inference_model(cfg, deploy, [bundle], given, "cpu")
        assert sample.pred_instances.human_boxes.numpy() == pytest.approx(
            np.array([found["human"]]), abs=1
        )
    visualize_model(cfg, deploy, [bundle], photograph, "cpu", output_file=str(tmp_path / "one.png"))
    assert (read_image(tmp_path / "one.png") != read_image(photograph)).any()

    # These are the calls of mmdeploy's tools/test.py, which its wheel lacks.
    task = build_task_processor(cfg, deploy, "cpu")
    dataset = task.build_dataset(cfg.test_dataloader.dataset)
    loader = task.build_dataloader(dict(cfg.test_dataloader, dataset=dataset))
    model = task.build_backend_model(
        [bundle], data_preprocessor_updater=task.update_data_preprocessor
    )
    folders = dict(work_dir=str(tmp_path / "run"), show_dir=str(tmp_path / "theirs"))
    assert task.build_test_runner(model, dataloader=loader, **folders).test()["hoi/mAP"] == 100
    model.destroy()

    cfg.work_dir = str(tmp_path / "run")
    assert score(cfg, weights, show_dir=tmp_path / "ours")["hoi/mAP"] == 100
    [ours], [theirs] = ((tmp_path / name).iterdir() for name in ("ours", "theirs"))
    assert ours.read_bytes() == theirs.read_bytes()


def test_a_component_of_ones_own(root, shrunk, hoi_sample, monkeypatch):
    monkeypatch.syspath_prepend(root / "docs/examples")
    cfg = shrunk(load_config(root / "docs/examples/ssrt_with_own_component.py"))
    cfg.model.query_refiner.residual = False
    model = MODELS.build(cfg.model)
    sum(model.loss(torch.randn(1, 3, 64, 64), [hoi_sample((64, 64), 1)]).values()).backward()
    assert type(model.support_generator.aggregation).__name__ == "SumAggregation"
    assert model.support_generator.aggregation.projection.weight.grad.any()
