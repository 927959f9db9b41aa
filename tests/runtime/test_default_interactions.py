"""The default interaction model, as the light install runs it. It downloads DETR once."""

import json
import os
import sys
import threading

import cv2
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

from mmhri.runtime import InputError, Pipeline
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.interactions import default_model, watcher
from mmhri.runtime.interactions.boxes import paired_iou
from mmhri.runtime.interactions.detector import load_detector
from mmhri.runtime.outputs.video import video_file


def overlap(interactions, truth):
    best = next(each for each in interactions if each["verb"] == "skateboard")
    return paired_iou(np.array([best["human"], best["object"]]), truth).min()


def test_pictures_as_people_save_them(mmhri, skater, tmp_path):
    picture, folder = Image.open(skater[0]), tmp_path / "photos"
    folder.mkdir()
    picture.save(folder / "1.jpg")
    picture.convert("L").save(folder / "2.png")
    picture.convert("RGBA").save(folder / "3.png")
    cv2.imwrite(str(folder / "4.png"), np.array(picture)[..., ::-1].astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[0x0112] = 6  # turn a quarter clockwise to view
    picture.rotate(90, expand=True).save(folder / "5.JPG", exif=exif)
    picture.resize((picture.width * 10, picture.height * 10)).save(folder / "6.jpg")
    (folder / "7.jpg").write_text("broken")
    Image.new("RGB", (300, 500), "grey").save(folder / "8.png")
    labels = tmp_path / "train.jsonl"
    result = mmhri("hoi", folder, "--show-dir", tmp_path / "drawn", "--training-set", labels)
    assert (result.status, len(result.lines)) == (1, len(result.out.splitlines()))
    assert "7.jpg: not a readable image" in result.err
    for line, scale in zip(result.lines, [1, 1, 1, 1, 1, 10]):
        assert overlap(line["interactions"], scale * skater[1]) > 0.5
    assert result.lines[6]["interactions"] == []
    assert len(list((tmp_path / "drawn").iterdir())) == 7
    first = json.loads(labels.read_text().splitlines()[0])
    assert first == dict(result.lines[0], source="photos/1.jpg", labelled_by="model")


def test_run_reports_an_interaction_and_repeats_itself(mmhri, skater, tmp_path):
    photograph = cv2.imread(str(skater[0]))
    with video_file(tmp_path / "a.mp4") as video:
        for index in range(18):
            video.write(photograph if index < 10 else 0 * photograph, index / 10)
    first, second = (
        mmhri("run", tmp_path / "a.mp4", "--hoi", "--backend", "onnxruntime").lines
        for _ in range(2)
    )
    assert first == second
    changes = [(line["type"], line["time"] > 1) for line in first if line["label"] == "skateboard"]
    assert changes == [("interaction_start", False), ("interaction_end", True)]


def test_empty_hands_hold_nothing(data):
    detect = load_detector(backend="onnxruntime")
    for path in sorted(data.glob("hagrid/photos/val/call/*"))[:6]:
        verbs = {each.verb for each in detect(cv2.imread(str(path)))}
        assert not verbs & {"hold", "carry", "talk_on_phone"}, path


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """Give DETR's file, then take away the cache and the hub."""

    def no_network(*args, **kwargs):
        raise ConnectionError

    weights = default_model.detr_file()
    monkeypatch.setenv("MMHRI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", no_network)
    return weights


def test_offline_a_folder_serves_and_its_lack_is_named(mmhri, refused, offline, tmp_path):
    export = "hoi", "--export", tmp_path / "robot.mmhri", "--backend", "tensorrt"
    refused(export, "could not be downloaded", "--detr")
    refused([*export, "--detr", tmp_path], tmp_path / "model.safetensors")
    (tmp_path / "model.safetensors").symlink_to(offline)
    assert mmhri(*export, "--detr", tmp_path).status == 0
    assert Bundle.load(tmp_path / "robot.mmhri", "hoi").settings["precision"] == "float16"


@pytest.mark.parametrize("fault", ["cut", "another model"])
def test_wrong_weights_are_refused(offline, tmp_path, fault):
    if fault == "cut":
        (tmp_path / "model.safetensors").write_bytes(offline.read_bytes()[:1_000_000])
    else:
        tensors = load_file(offline)
        tensors["model.encoder.layers.3.fc1.weight"][0] += 0.1
        save_file(tensors, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged, or is not facebook"):
        Pipeline(hoi="default", detr=tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only there do threads have priorities")
def test_every_thread_of_the_engine_yields_to_the_pose_loop(monkeypatch):
    default_model.detr_file()
    monkeypatch.setattr(watcher, "available_cores", lambda: 4)
    before = set(os.listdir("/proc/self/task"))
    own_priority = os.getpriority(os.PRIO_PROCESS, threading.get_native_id())
    watching = watcher.InteractionWatcher.open("default", "onnxruntime")
    started = set(os.listdir("/proc/self/task")) - before
    assert len(started) >= watching.detector.threads == 3
    assert {os.getpriority(os.PRIO_PROCESS, int(thread)) for thread in started} == {19}
    assert os.getpriority(os.PRIO_PROCESS, threading.get_native_id()) == own_priority
