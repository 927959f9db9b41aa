import json
import re
import shutil

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from mmhri.compat.checkpoints import load_state
from mmhri.models.heads.pair_head import PairHead
from mmhri.models.heads.region_features import pooled
from mmhri.runtime.interactions.detector import paired_iou
from mmhri.runtime.outputs.video import video_file


@pytest.fixture(scope="module")
def skater(data):
    """A photograph that the model did not train on, with the true boxes of a rider and a board."""
    content = json.loads((data / "vcoco/mini_val.json").read_text())
    verb = content["classes"].index("skateboard instr")
    [each] = (each for each in content["annotations"] if each["file_name"] == "000000007977.jpg")
    boxes = [each[key][each["actions"].index(verb)] for key in ("boxes_h", "boxes_o")]
    return data / "coco/images" / each["file_name"], np.array(boxes)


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


def test_the_inferencer_as_the_docs_show_it(root, skater, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(skater[0], "photo.jpg")
    names = {}
    exec((root / "docs/interactions.md").read_text().split("```python")[1].split("```")[0], names)
    assert overlap(map(vars, names["result"]["predictions"][0]), skater[1]) > 0.5
    assert (tmp_path / "drawn/000000_photo.jpg").is_file()


def test_a_head_from_0_1_scores_as_if_the_later_layers_were_absent():
    head, opened = PairHead(80, 24).eval(), PairHead(80, 24).eval()
    for weight in head.appearance.parameters():
        weight.data.normal_(std=0.05)
    later = re.compile("context_|region|rivalry")
    load_state(opened, {k: v for k, v in head.state_dict().items() if not later.search(k)})
    head.geometry.in_context = head.appearance.rivalry.forward = lambda logits, *rest: logits
    for name in ("context_boxes", "region_human", "region_object"):
        getattr(head.appearance, name).register_forward_hook(lambda _, given, out: 0 * out)
    states, shapes = torch.randn(1, 1, 100, 320), torch.ones(1, 2) * 99
    assert torch.equal(opened(states, shapes)[0], head(states, shapes)[0])


def test_pooling_is_the_mean_over_a_boxs_pixels():
    grid, boxes = torch.rand(1, 5, 4, 6), [[10, 40, 150, 77], [33, 0, 40, 9], [-20, 90, 300, 200]]
    pixels = grid[0].repeat_interleave(32, 1).repeat_interleave(32, 2)
    for (x1, y1, x2, y2), mean in zip(boxes, pooled(grid, torch.tensor([boxes]).float())[0]):
        expected = pixels[:, y1:y2, max(x1, 0) : x2].mean((1, 2))
        torch.testing.assert_close(mean, expected, atol=1e-3, rtol=0)


def test_clip_ranks_phrases(mmhri, skater):
    [line] = mmhri("hoi", skater[0], "--verbs", "cook, do a trick on", "--threshold", 0).lines
    assert line["interactions"][0]["verb"] == "do a trick on"


def test_run_reports_an_interaction_and_repeats_itself(mmhri, skater, tmp_path):
    photograph = cv2.imread(str(skater[0]))
    with video_file(tmp_path / "a.mp4") as video:
        for index in range(20):
            video.write(photograph if index < 10 else 0 * photograph, index / 10)
    first, second = (mmhri("run", tmp_path / "a.mp4", "--hoi").lines for _ in range(2))
    assert first == second
    changes = [(line["type"], line["time"] > 1) for line in first if line["label"] == "skateboard"]
    assert changes == [("interaction_start", False), ("interaction_end", True)]
