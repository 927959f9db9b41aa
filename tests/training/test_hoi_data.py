"""From each layout of annotations to a model's vocabulary, and through the runner."""

import json
import os
import shutil
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from mmdet.datasets import CocoDataset
from mmengine.evaluator import Evaluator
from scipy.io import loadmat

from mmhri.apis import InteractionInferencer, export_bundle, load_config, test, train
from mmhri.compat.checkpoints import read_checkpoint
from mmhri.datasets.hoi import true_triplets
from mmhri.models.task_modules.sentences import GloVeSentences, sentence
from mmhri.registry import DATASETS
from mmhri.runtime import InputError
from mmhri.runtime.interactions.detector import NOTHING

test.__test__ = False
PACKED = dict(pipeline=[dict(type="PackHOIInputs")])


def perfect_score(dataset, metric):
    """Give the truth as the predictions."""
    evaluator = Evaluator(metric)
    evaluator.dataset_meta = dataset.metainfo
    for sample in (dataset[index]["data_samples"] for index in range(len(dataset))):
        triplets = true_triplets(sample.gt_instances)._asdict()
        sample.pred_instances = type(sample.gt_instances)(
            **{k: torch.tensor(v) for k, v in triplets.items()}
        )
        evaluator.process([sample])
    return evaluator.evaluate(len(dataset))


def test_vcocos_official_files(reference):
    path = str(reference / "vcoco/vcoco_val.json")
    dataset = DATASETS.build(dict(type="VCOCODataset", ann_file=path, **PACKED))
    names, samples = dataset.metainfo, [dataset.get_data_info(i) for i in range(len(dataset))]
    assert (len(samples), len(names["objects"]), len(names["verbs"])) == (500, 81, 29)
    assert samples[0]["img_path"].startswith("train2014/COCO_train2014_")
    counts = dict(
        zip(names["verbs"], sum(sample["verbs"].sum(0) for sample in samples), strict=True)
    )
    expected = json.loads((reference / "vcoco_expected_seed1.json").read_text())["positives"]
    assert {name: counts[name.replace("-", " ")] for name in expected} == expected
    stand = names["verbs"].index("stand agent")
    assert [names["objects"][o] for o, verb in names["pairs"] if verb == stand] == [NOTHING]
    scores = perfect_score(dataset, dict(type="mmhri.VCOCOMetric", ann_file=path))
    assert scores["vcoco/scenario_1"] == scores["vcoco/scenario_2"] == pytest.approx(100)


def test_hico_dets_files_and_sentences(data):
    path = str(data / "hico_det")
    dataset = DATASETS.build(
        dict(type="HICODetDataset", ann_file=path, split="test", indices=300, **PACKED)
    )
    assert (
        perfect_score(dataset, dict(type="mmhri.HICODetMetric", ann_file=path))["hico/default_full"]
        > 99
    )
    assert [len(dataset.metainfo[kind]) for kind in ("objects", "verbs", "pairs")] == [80, 117, 600]
    misspelt = dict(controling="controlling", spining="spinning", no_interaction="near")
    for each in loadmat(data / "hico_det/anno.mat", squeeze_me=True)["list_action"]:
        verb = misspelt.get(each["vname"], misspelt.get(each["vname_ing"], each["vname_ing"]))
        said, thing = sentence(each["nname"], each["vname"]), each["nname"].replace("_", " ")
        assert said.startswith(f"a person is {verb.replace('_', ' ')} ")
        assert said.endswith(f" {thing}")


def test_a_zero_shot_split_hides_its_classes(data):
    config = dict(
        type="HICODetDataset",
        ann_file=str(data / "hico_det"),
        split="test",
        zero_shot="unseen_verb",
    )
    dataset = DATASETS.build(config)
    verbs = sum(dataset.get_data_info(i)["verbs"].sum(0) for i in range(len(dataset)))
    assert (verbs == 0).sum() == 20  # the split's number of verbs


def test_qpics_vcoco_layout(tmp_path):
    boxes = [dict(bbox=[0, 0, 9, 9], category_id=1), dict(bbox=[2, 2, 5, 5], category_id=90)]
    pairs = [
        dict(subject_id=0, object_id=thing, category_id=verb) for thing, verb in ((1, 0), (-1, 1))
    ]
    (tmp_path / "a.json").write_text(
        json.dumps([dict(file_name="a.jpg", annotations=boxes, hoi_annotation=pairs)])
    )
    names = dict(objects=CocoDataset.METAINFO["classes"], verbs=["hold obj", "stand agent"])
    dataset = DATASETS.build(
        dict(type="PPDMDataset", ann_file=str(tmp_path / "a.json"), first_verb=0, metainfo=names)
    )
    sample = dataset.get_data_info(0)
    assert [dataset.metainfo["objects"][label] for label in sample["labels"]] == [
        "toothbrush",
        NOTHING,
    ]
    assert (sample["has_object"].tolist(), sample["verbs"].tolist()) == (
        [True, False],
        [[1, 0], [0, 1]],
    )


def test_mixed_files_number_their_classes_alike(tmp_path):
    box, parts = [1, 2, 30, 40], []
    for name, seen in dict(a=[("cup", "hold"), ("dog", "pat")], b=[("dog", "hold")]).items():
        listed = [dict(human=box, object=box, object_label=o, verb=v) for o, v in seen]
        (tmp_path / f"{name}.jsonl").write_text(
            json.dumps(dict(source="a.jpg", interactions=listed))
        )
        parts.append(dict(type="HOIDataset", ann_file=str(tmp_path / f"{name}.jsonl")))
    mixed = DATASETS.build(dict(type="MixedDataset", datasets=parts, counts=[None, None]))
    assert mixed.metainfo["objects"][mixed.get_data_info(1)["labels"][0]] == "dog"
    assert mixed.metainfo["pairs"] == [(0, 0), (1, 0), (1, 1)]


def test_glove(tmp_path):
    (tmp_path / "glove.txt").write_text("riding 3 0\nhorse 0 4\nhorse box 9 9\nperson 7 7\n")
    glove = GloVeSentences(str(tmp_path / "glove.txt"), channels=2)
    assert glove([sentence("horse", "ride")])[0].tolist() == pytest.approx([0.6, 0.8])
    with pytest.raises(InputError, match=r"glove\.txt.*eating"):
        glove([sentence("cake", "eat")])


@pytest.fixture
def own(tmp_path, shrunk, rng, monkeypatch):
    """A user's own classes. The test file has fewer of them, spelt differently."""
    lines = []
    for index, (verb, thing) in enumerate(
        [("pour", "Tea pot"), ("wave", None), ("lift", "箱"), ("pour", "jug")]
    ):
        cv2.imwrite(str(tmp_path / f"{index}.png"), rng.integers(0, 255, (64, 64, 3), np.uint8))
        found = dict(
            human=[5, 5, 30, 60], object=thing and [30, 9, 50, 30], object_label=thing, verb=verb
        )
        lines.append(json.dumps(dict(source=f"{index}.png", interactions=[found] * (index < 3))))
    (tmp_path / "train.jsonl").write_text("\n".join(lines))
    (tmp_path / "test.jsonl").write_text("\n".join(lines[:2]).replace("Tea pot", "tea_pot"))
    monkeypatch.setenv("MMHRI_DATA", str(tmp_path))
    cfg, pack = (
        shrunk(load_config("mmhri::ssrt/ssrt_r50_1xb4-40e_own.py")),
        dict(type="PackHOIInputs"),
    )
    cfg.model.support_generator.update(sentences=dict(type="OneHotSentences"), top_k=2)
    cfg.train_dataloader.update(num_workers=0, sampler=dict(type="DefaultSampler", shuffle=False))
    cfg.train_dataloader.dataset.update(
        data_root=str(tmp_path), pipeline=[dict(type="LoadRGBD"), dict(type="LoadPairs"), pack]
    )
    for loader in (cfg.val_dataloader, cfg.test_dataloader):
        loader.dataset.update(data_root=str(tmp_path), pipeline=[dict(type="LoadRGBD"), pack])
    cfg.train_cfg.update(max_epochs=1, val_interval=1)
    cfg.work_dir = str(tmp_path / "run")
    return cfg


def test_own_classes_need_no_test_file_and_name_a_missing_one(own, tmp_path, capfd):
    (tmp_path / "test.jsonl").unlink()
    cfg = load_config("mmhri::ssrt/ssrt_r50_1xb4-40e_own.py")
    for key in ("model", "train_dataloader", "train_cfg", "work_dir"):
        cfg[key] = own[key]
    train(cfg)
    assert (tmp_path / "run/epoch_1.pth").is_file()
    capfd.readouterr()
    with pytest.raises(InputError, match=r"test\.jsonl: no such file"):
        train(own)
    assert not capfd.readouterr().out


def test_own_classes_need_no_counts(own, root, tmp_path, mmhri):
    own.train_cfg.update(max_epochs=60, val_interval=60)
    own.default_hooks.checkpoint.update(interval=60, save_optimizer=False)
    own.optim_wrapper.optimizer.lr, own.param_scheduler = 5e-4, [dict(type="CosineAnnealingLR")]
    train(own)
    checkpoint, picture = str(tmp_path / "run/epoch_60.pth"), tmp_path / "1.png"
    (tmp_path / "train.jsonl").unlink()
    scores = test(own, checkpoint)
    assert scores["hoi/mAP"] > 70
    assert scores["sampler/recall"] == 100

    result = InteractionInferencer(own, checkpoint)(
        picture, threshold=0, attention=True, return_vis=True
    )
    best = result["predictions"][0][0]
    assert (best.verb, best.role, best.object, result["visualization"][0].shape) == (
        "wave",
        None,
        None,
        (64, 128, 3),
    )
    deploy = load_config(root / "deploy/ssrt_onnxruntime.py", {"onnx_config.input_shape": (64, 64)})
    export_bundle(deploy, own, checkpoint, tmp_path / "own.mmhri")
    [line] = mmhri("hoi", picture, "--model", tmp_path / "own.mmhri", "--threshold", 0).lines
    assert line["interactions"][0]["object"] is None
    assert line["interactions"][0]["score"] == pytest.approx(best.score, abs=1e-3)


# Imported before the group starts, so this runs after the group's own clean-up.
THREADS_AT_EXIT = """
import atexit, pathlib

@atexit.register
def report():
    names = (path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
    print(f"<{sum('gloo_runloop' in name for name in names)} gloo workers left>")
"""


def test_two_gloo_processes_equal_one(own, root, tmp_path):
    """The ranks get unequal numbers of pairs, and one picture has none."""
    own.model.support_generator.spatial = dict(type="SpatialParameters")  # which draws no samples
    own.model.support_generator.aggregation = dict(type="ConcatAggregation")
    own.optim_wrapper = dict(optimizer=dict(type="SGD", lr=1e-3))
    one = train(own.copy())
    (tmp_path / "threads_at_exit.py").write_text(THREADS_AT_EXIT)
    own.custom_imports = dict(imports=["threads_at_exit"])
    own.dump(tmp_path / "own.py")
    options = "--work-dir", tmp_path / "two", "--cfg-options", "train_dataloader.batch_size=2"
    checkpoint = tmp_path / "two/epoch_1.pth"

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])

    def launch(script, *arguments):
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        command = [root / "tools" / script, tmp_path / "own.py", *arguments, "2", *options]
        variables = dict(os.environ, PATH=path, PORT=port, PYTHONPATH=str(tmp_path))
        log = subprocess.run(command, capture_output=True, text=True, env=variables)
        assert log.returncode == 0, log.stderr[-3000:]
        assert log.stdout.count("<0 gloo workers left>") == 2  # One could abort its rank.
        return log.stdout

    logs = launch("dist_train.sh"), launch("dist_test.sh", checkpoint)
    two = read_checkpoint(str(checkpoint))["state_dict"]
    torch.testing.assert_close(dict(two), dict(one.model.state_dict()), atol=2e-6, rtol=0)
    for name, value in one.val().items():
        assert all(f"{name}: {value:.4f}" in log for log in logs)


def test_a_qpic_checkpoint_converts(root, data, tmp_path, build):
    """The checkpoint is built to QPIC's layout, from PyTorch's own transformer and ResNet."""
    from argparse import Namespace

    from torch import nn
    from torchvision.models import resnet50

    parts = {
        "backbone.0.body": nn.ModuleDict(dict(list(resnet50().named_children())[:-1])),
        "input_proj": nn.Conv2d(2048, 256, 1),
        "query_embed": nn.Embedding(100, 256),
        "transformer": nn.Transformer(256, 8, 6, 6, 2048, batch_first=True).eval(),
        "obj_class_embed": nn.Linear(256, 81),
        "verb_class_embed": nn.Linear(256, 117),
    }
    for box in ("sub", "obj"):
        parts[f"{box}_bbox_embed.layers"] = nn.ModuleList(nn.Linear(256, n) for n in (256, 256, 4))
    parts["transformer"].encoder.norm = None
    for weight in parts["transformer"].parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    state = {f"{n}.{k}": v for n, part in parts.items() for k, v in part.state_dict().items()}
    torch.save(dict(model=state, args=Namespace(lr=1e-4)), tmp_path / "qpic.pth")
    shutil.copy(data / "hico_det/instances_test2015.json", tmp_path / "instances_train2015.json")
    tool = root / "tools/model_converters/convert_qpic.py"
    files = (
        "mmhri::qpic/qpic_r50_8xb2-150e_hico.py",
        tmp_path / "qpic.pth",
        tmp_path / "ours.safetensors",
    )
    option = f"train_dataloader.dataset.ann_file={tmp_path}"
    subprocess.run([sys.executable, tool, *files, "--cfg-options", option], check=True)

    converted, ours = read_checkpoint(str(files[2])), build("qpic/qpic_r50_8xb2-150e_hico").eval()
    ours.load_state_dict(converted["state_dict"])
    memory, queries = torch.randn(1, 7, 256), torch.randn(1, 5, 256)
    encoded = ours.encoder(memory, 0 * memory, None)
    decoded = ours.decoder(queries, encoded, encoded, 0 * queries, 0 * memory, None)[-1]
    torch.testing.assert_close(decoded, parts["transformer"](memory, queries), atol=1e-4, rtol=0)
    airplane = ours.bbox_head.object_classifier.weight[
        converted["meta"]["dataset_meta"]["objects"].index("airplane")
    ]
    assert torch.equal(airplane, parts["obj_class_embed"].weight[4])


def test_the_examples_outside_the_package(root, data, tmp_path):
    examples = root / "docs/examples"
    gestures = load_config(examples / "aganet_in_mmaction.py", dict(work_dir=str(tmp_path)))
    assert train(gestures).message_hub.get_scalar("val/trigger/cAP").current() > 65  # chance: 50
    cfg = load_config(examples / "ssrt_on_mobilenet.py", dict(work_dir=str(tmp_path)))
    small = [
        dict(type="LoadRGBD"),
        dict(type="LoadPairs"),
        dict(type="mmdet.Resize", scale=(64, 64)),
        dict(type="PackHOIInputs"),
    ]
    cfg.train_dataloader.update(num_workers=0, dataset=dict(pipeline=small, indices=2))
    cfg.model.support_generator.sentences = dict(type="OneHotSentences")
    cfg.train_cfg.max_epochs, cfg.default_hooks.checkpoint = 1, None
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    runner = train(cfg)
    assert type(runner.model.backbone).__name__ == "MobileNetV2"
    assert runner.optim_wrapper._accumulative_counts * runner.train_dataloader.batch_size == 16
    learnt = runner.model.query_refiner.projections["content"].weight  # which starts at zero
    assert 0 < learnt.abs().max() < 1
