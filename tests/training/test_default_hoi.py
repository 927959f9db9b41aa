import re
import shutil

import numpy as np
import torch

from mmhri.compat.checkpoints import load_state
from mmhri.models.heads.pair_head import PairHead
from mmhri.models.heads.region_features import pooled
from mmhri.runtime.interactions.detector import paired_iou


def overlap(interactions, truth):
    best = next(each for each in interactions if each["verb"] == "skateboard")
    return paired_iou(np.array([best["human"], best["object"]]), truth).min()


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
    for (x1, y1, x2, y2), mean in zip(
        boxes, pooled(grid, torch.tensor([boxes]).float())[0], strict=True
    ):
        expected = pixels[:, y1:y2, max(x1, 0) : x2].mean((1, 2))
        torch.testing.assert_close(mean, expected, atol=1e-3, rtol=0)


def test_open_verbs_say_yes_to_what_is_done_and_no_to_the_rest(mmhri, skater):
    phrases = "pour, hand over, read, do a skateboard trick on, look"
    [line] = mmhri("hoi", skater[0], "--verbs", phrases).lines
    said = {(each["verb"], each["object_label"]) for each in line["interactions"]}
    assert {verb for verb, _ in said} == {"do a skateboard trick on", "look"}
    assert ("do a skateboard trick on", "skateboard") in said
