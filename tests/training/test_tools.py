"""Each network goes from a config to a bundle on real data, through our tools and mmdet's."""

import logging
import re
import runpy
import subprocess
import sys
from pathlib import Path

import mmdet
import numpy as np
import pytest
import torch

from mmhri.apis import export_bundle, load_config
from mmhri.compat.checkpoints import read_checkpoint
from mmhri.deploy.tasks.gestures import GestureRecognition
from mmhri.runtime import InputError
from mmhri.runtime.engines.bundle import SHIPPED
from mmhri.runtime.sources.skeleton_file import write_skeletons

MMDET_TOOLS = Path(mmdet.__file__).parent / ".mim/tools"
SHORT = """
_base_ = "{base}"
train_cfg = dict(max_epochs=1, val_interval=1)
param_scheduler = [dict(type="StepLR", step_size=1, gamma=0.5)]
"""
RUNS = dict(
    papnet=(
        "papnet/papnet_mobile_1xb64-32e.py",
        """
photographs = dict(_base_.coco_train, subjects="images", pipeline=_base_.train_pipeline, indices=8)
train_dataloader = dict(batch_size=4, dataset=dict(photographs, _delete_=True))
test_dataloader = dict(dataset=dict(indices=4))
val_dataloader = dict(dataset=dict(_base_.test_dataloader.dataset, indices=4))
""",
        "pose/PCK",
    ),
    aganet=(
        "aganet/aganet_1xb256-60e_msrc12.py",
        """
one_person = dict(part="all", subjects=[1], except_subjects=[])
train_dataloader = dict(batch_size=8, dataset=dict(one_person, indices=16))
val_dataloader = dict(dataset=dict(one_person, indices=2))
test_dataloader = dict(dataset=dict(one_person, indices=2))
""",
        "trigger/cAP",
    ),
    ssrt=(
        "ssrt/ssrt_r50_8xb2-150e_vcoco-mini.py",
        """
small = [dict(type="mmdet.Resize", scale=(160, 160)), dict(type="PackHOIInputs")]
model = dict(support_generator=dict(sentences=dict(type="OneHotSentences")))
train_pipeline = [dict(type="LoadRGBD"), dict(type="LoadPairs"), *small]
train_dataloader = dict(num_workers=0, dataset=dict(pipeline=train_pipeline, indices=4))
test_dataloader = dict(dataset=dict(pipeline=[dict(type="LoadRGBD"), *small], indices=3))
mini_val = dict(ann_file="vcoco/mini_val.json", part="all")
val_dataloader = dict(dataset=dict(test_dataloader["dataset"], **mini_val))
total_batch_size = 4
""",
        "hoi/mAP",
    ),
)


@pytest.fixture
def tool(capfd, monkeypatch):
    """Run a script. mmdet's get a new interpreter, to show that the start-up hook works."""

    def run(folder, name, *arguments, status=0):
        command = [str(folder / f"{name}.py"), *map(str, arguments)]
        capfd.readouterr()
        if folder == MMDET_TOOLS:
            actual = subprocess.run([sys.executable, *command]).returncode
        else:
            monkeypatch.setattr(sys, "argv", command)
            # The loggers of earlier tests still hold those tests' closed streams.
            monkeypatch.setattr(logging, "raiseExceptions", False)
            with pytest.raises(SystemExit) as stopped:
                runpy.run_path(command[0], run_name="__main__")
            actual = stopped.value.code
        result = capfd.readouterr()
        assert actual == status, result.err[-3000:]
        return result

    return run


def score(result, metric):
    return float(re.findall(rf"{metric}: (\S+)", result.out)[-1])


@pytest.fixture
def config(root, data, tmp_path):
    def write(name):
        base, changes, _ = RUNS[name]
        text = SHORT.format(base=root / "configs" / base) + changes + f"work_dir = '{tmp_path}/run'"
        (tmp_path / "short.py").write_text(text)
        return tmp_path / "short.py"

    return write


@pytest.mark.parametrize("name", RUNS)
def test_train_resume_test_and_export(root, data, config, tool, mmhri, tmp_path, name):
    ours, short, metric = root / "tools", config(name), RUNS[name][2]
    # Each set of tools resumes from a checkpoint of the other's.
    for epoch, tools in enumerate((MMDET_TOOLS, ours, MMDET_TOOLS), 1):
        result = tool(
            tools, "train", short, "--resume", "--cfg-options", f"train_cfg.max_epochs={epoch}"
        )
        assert 0 < score(result, " loss") < np.inf
        assert (f"resumed epoch: {epoch - 1}" in result.out) == (epoch > 1)
    checkpoint = tmp_path / "run/epoch_3.pth"
    before, after = (read_checkpoint(str(tmp_path / f"run/epoch_{n}.pth")) for n in (2, 3))
    assert after["meta"]["iter"] == 6
    assert any(not torch.equal(w, after["state_dict"][k]) for k, w in before["state_dict"].items())
    scores, drawn = [], []
    for tools in (ours, MMDET_TOOLS):
        folder = tmp_path / f"drawn{len(drawn)}"
        scores.append(score(tool(tools, "test", short, checkpoint, "--show-dir", folder), metric))
        drawn.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert scores[0] == scores[1] == score(result, metric)  # the test data is the validation data
    assert len(drawn[0]) == load_config(short).test_dataloader.dataset.indices
    assert drawn[0] == drawn[1]

    bundle, deploy = tmp_path / "model.mmhri", root / f"deploy/{name}_onnxruntime.py"
    options = ["--deploy-options", "onnx_config.input_shape=(160,160)"]
    tool(ours, "deploy", deploy, short, checkpoint, "--out", bundle, *options)
    assert score(tool(ours, "test", short, bundle), metric) == pytest.approx(scores[0], abs=0.5)
    if name == "ssrt":
        photograph = data / "coco/images/000000000165.jpg"
        arguments = "--model", bundle, "--threshold", 0, "--show-dir", tmp_path / "drawn"
        [line] = mmhri("hoi", photograph, *arguments).lines
        assert list(line["interactions"][0]) == [
            "human",
            "object",
            "object_label",
            "verb",
            "role",
            "score",
        ]
        assert (tmp_path / "drawn" / photograph.name).is_file()
    else:
        flag = "--pose-model" if name == "papnet" else "--gestures"
        lines = mmhri("run", data / "realsense/two_people", flag, bundle, "--poses", "-").lines
        assert sum("keypoints" in line for line in lines) == 40


@pytest.mark.parametrize(
    ("name", "option", "message"),
    [
        ("aganet", "model.cls_head.num_classes=10", "num_classes is 10, but the data has 12"),
        ("ssrt", "model.bbox_head.num_verbs=29", "num_verbs is 29, but the data has 24"),
        ("papnet", "train_dataloader.dataset.ann_file=lost.json", "lost.json: no such file"),
    ],
)
def test_a_config_that_does_not_fit_its_data(root, config, tool, name, option, message):
    errors = tool(root / "tools", "train", config(name), "--cfg-options", option, status=1).err
    assert message in errors.splitlines()[-1]
    assert "Traceback" not in errors


def test_an_export_that_disagrees_or_does_not_fit_writes_nothing(root, tmp_path, monkeypatch):
    deploy = load_config(root / "deploy/aganet_onnxruntime.py")
    model = load_config("mmhri::aganet/aganet_causal_1xb48_default.py")
    inputs = [tmp_path / "in.npz"]
    write_skeletons(inputs[0], np.arange(9.0), np.random.default_rng(0).random((9, 10, 4)))
    with pytest.raises(InputError, match="does not fit the config"):
        export_bundle(deploy, model, str(SHIPPED / "gestures_msrc12.mmhri"), tmp_path / "a", inputs)

    def drifting(model, table):
        return (model.stream_graph(table) + 0.01 * torch.onnx.is_in_onnx_export(),)

    monkeypatch.setattr(GestureRecognition, "graphs", staticmethod(drifting))
    with pytest.raises(InputError, match="differ from PyTorch"):
        export_bundle(
            deploy, model, str(SHIPPED / "gestures_default.mmhri"), tmp_path / "a", inputs
        )
    assert list(tmp_path.iterdir()) == inputs


def test_an_export_does_not_replace_a_file_of_another_kind(root, tool, tmp_path):
    (tmp_path / "notes.mmhri").write_text("mine")
    configs = root / "deploy/aganet_onnxruntime.py", "mmhri::aganet/aganet_1xb256-60e_msrc12.py"
    arguments = *configs, SHIPPED / "gestures_msrc12.mmhri", "--out", tmp_path / "notes.mmhri"
    assert "notes.mmhri" in tool(root / "tools", "deploy", *arguments, status=1).err
    assert (tmp_path / "notes.mmhri").read_text() == "mine"
