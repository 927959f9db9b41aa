from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from mmhri.apis import load_config
from mmhri.engine.runner import split_batch
from mmhri.models.detectors.detr_weights import copy_class_rows
from mmhri.models.detectors.pair_detector import Encoded
from mmhri.models.losses.hoi_loss import HOILoss, OALoss, VerbFocalLoss
from mmhri.models.task_modules.hoi_assigner import HOIHungarianAssigner, PairOutputs, PairTargets
from mmhri.models.task_modules.sentences import CLIPSentences, sentence
from mmhri.models.task_modules.spatial_statistics import (
    correlated,
    fit_gaussians,
    layouts,
    spatial_maps,
)
from mmhri.registry import MODELS
from mmhri.runtime.files import read_image
from mmhri.runtime.interactions.detector import letterbox

SSRT, QPIC = "ssrt/ssrt_r50_8xb2-150e_vcoco-mini", "qpic/qpic_r50_8xb2-150e_hico"
TERMS = dict(
    obj_ce="object", sub_bbox="human_l1", obj_bbox="object_l1",
    sub_giou="human_giou", obj_giou="object_giou",
)  # fmt: skip
VERB_LOSSES = dict(
    verb_focal=dict(type="VerbFocalLoss"), verb_bce=dict(type="VerbBCELoss", mean=True)
)


@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize("case", ["plain", "empty_image", "objectless"])
def test_the_loss_is_qpics(reference, case, layers):
    stored = np.load(reference / "loss_cases.npz")
    names = ("obj_logits", "verb_logits", "sub_boxes", "obj_boxes")
    outputs = [torch.from_numpy(stored[f"{case}/pred_{name}"]) for name in names]
    pictures = [f"{case}/image{index}" for index in range(len(outputs[0]))]
    outputs = PairOutputs(*(output.expand(layers, -1, -1, -1) for output in outputs))
    columns = [
        pad_sequence([torch.from_numpy(stored[f"{p}/{name}"]) for p in pictures], batch_first=True)
        for name in ("obj_labels", "verb_labels", "sub_boxes", "obj_boxes")
    ]
    counts = [len(stored[f"{p}/obj_labels"]) for p in pictures]
    targets = PairTargets(*columns, columns[3].any(-1), counts)

    assigner = HOIHungarianAssigner()
    matches, cost = assigner.assign(outputs, targets), assigner.cost(outputs, targets)
    for index, (picture, count) in enumerate(zip(pictures, counts, strict=True)):
        ours = torch.stack([matches.query[-1], matches.target[-1]], 1)[matches.picture[-1] == index]
        assert ours.tolist() == stored[f"{picture}/matches"].tolist()
        kept = targets.has_object[index, :count].numpy()
        expected = stored[f"{picture}/cost"].reshape(cost.shape[2], count)[:, kept]
        assert cost[-1, index, :, :count].numpy()[:, kept] == pytest.approx(expected, abs=1e-6)

    for theirs, kind in VERB_LOSSES.items():
        losses = HOILoss(kind, l1=1)(outputs, targets, matches)
        for stored_name, name in {**TERMS, theirs: "verb"}.items():
            expected = stored[f"{case}/loss_{stored_name}"]
            assert losses[f"loss_{name}"].item() / layers == pytest.approx(expected, abs=1e-6)


def test_the_papers_bce_pulls_on_a_missed_verb_as_hard_as_the_focal_loss():
    head = load_config("mmhri::ssrt/ssrt_r50-paper_8xb2-150e_vcoco.py").model.bbox_head
    logits, targets = (
        torch.full((1, 2, 100, 29), -4.0, requires_grad=True),
        torch.zeros(1, 2, 100, 29),
    )
    targets[0, :, 0, 0] = 1
    [paper], [focal] = (
        torch.autograd.grad(loss(logits, targets).sum(), logits)
        for loss in (MODELS.build(head.loss.verb_loss), VerbFocalLoss())
    )
    assert paper[0, 0, 0, 0].item() == pytest.approx(focal[0, 0, 0, 0].item(), rel=0.2)


def test_the_oa_loss_is_summed_over_pairs_and_divided_by_positives():
    targets, used = torch.tensor([[1.0, 1, 0, 0]]), torch.tensor([1.0, 1, 1, 0])
    assert OALoss()(torch.zeros(1, 4), targets, used).item() == pytest.approx(3 * np.log(2) / 2)


def test_our_trunk_reproduces_transformers_detr(build, data):
    from transformers import DetrForObjectDetection

    theirs = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    ours = build(QPIC).eval()
    ours.init_weights()
    copy_class_rows(ours.pretrained, ours.bbox_head.object_classifier, ["person", "tennis_racket"])
    pixels, shapes = map(
        torch.from_numpy, letterbox(read_image(data / "coco/images/000000000036.jpg"), (320, 320))
    )
    image = ours.data_preprocessor(dict(inputs=[pixels[0].permute(2, 0, 1)]))["inputs"]
    real = (torch.arange(320) < shapes[0, 1]).expand(1, 320, 320)
    with torch.no_grad():
        expected = theirs(image, real.long())
        actual = ours.bbox_head(ours.decode(ours.encode(image, shapes))[0])
    for boxes in (actual.human_boxes, actual.object_boxes):
        torch.testing.assert_close(boxes[-1], expected.pred_boxes, atol=1e-4, rtol=0)
    logits = actual.object_logits[-1][..., [0, 1, -1]]
    torch.testing.assert_close(logits, expected.logits[..., [1, 43, -1]], atol=2e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "millions"),
    [(SSRT, 49.8), ("ssrt/ssrt_r50-paper_8xb2-150e_vcoco", 49.8), (QPIC, 41.1)],
)
def test_sizes_are_the_papers(build, name, millions):
    learnt = sum(weight.numel() for weight in build(name).parameters() if weight.requires_grad)
    assert learnt / 1e6 == pytest.approx(millions, rel=0.01)


@pytest.fixture
def small(build):
    model = build(SSRT, **{"model.query_refiner.residual": False, "model.pretrained": None})
    model.support_generator.used[:50] = 1
    model.support_generator.vectors.normal_()
    return model


@pytest.mark.parametrize("pairs", [(0, 0), (0, 2)])
def test_empty_pictures_and_saturated_logits_give_finite_gradients(small, hoi_sample, pairs):
    small.bbox_head.verb_classifier.bias.data.uniform_(-1e4, 1e4)
    with torch.autocast("cpu"):
        losses = small.loss(torch.randn(2, 3, 64, 64), [hoi_sample((64, 64), n) for n in pairs])
    sum(losses.values()).backward()
    assert all(w.grad.isfinite().all() for w in small.parameters() if w.requires_grad)


@torch.no_grad()
def test_padding_and_the_rest_of_the_batch_do_not_matter(small):
    encoded = small.eval().encode(torch.randn(2, 3, 128, 128), torch.tensor([[64, 96], [128, 128]]))
    assert encoded.padding.sum(1).tolist() == [10, 0]
    memory, positions, padding = (part[:1, ~encoded.padding[0]] for part in encoded)
    together, alone = small.decode(encoded), small.decode(Encoded(memory, positions, padding))
    torch.testing.assert_close(together[0][:, :1], alone[0], atol=1e-4, rtol=0)
    torch.testing.assert_close(together[1].logits[:1], alone[1].logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("thing", "action", "expected"),
    [
        ("cell phone", "talk_on_phone instr", "talking on the phone"),
        ("knife", "cut instr", "cutting with a knife"),
        ("apple", "eat obj", "eating an apple"),
        ("skis", "ski instr", "skiing on skis"),
        ("dining_table", "sit_at", "sitting at a dining table"),
        ("(nothing)", "stand agent", "standing"),
        ("(nothing)", "hit instr", "hitting with something"),
        ("box", "handing over", "handing over a box"),
        ("boat", "tie", "tying a boat"),
        ("horse", "ride", "riding a horse"),
    ],
)
def test_sentences(thing, action, expected):
    assert sentence(thing, action) == f"a person is {expected}"


def test_clip_puts_like_sentences_together():
    horse, elephant, pizza = CLIPSentences()(
        [sentence("horse", "ride"), sentence("elephant", "ride"), sentence("pizza", "eat")]
    )
    assert horse @ elephant > horse @ pizza + 0.05


def test_a_spatial_map_draws_the_boxes_that_it_came_from():
    layout = layouts(np.array([[0.0, 0, 100, 200]]), np.array([[50.0, 100, 150, 150]]), (400, 400))
    assert layout[0] == pytest.approx([0.5, 0.5, 0, *np.log([0.25, 0.25, 0.5])])
    expected = torch.zeros(2, 64, 64)
    expected[0, 16:32, 16:24] = expected[1, 24:28, 20:28] = 1
    assert torch.equal(spatial_maps(torch.from_numpy(layout).float())[0], expected)


def test_a_rare_pair_borrows_its_verbs_statistics(rng):
    samples = np.concatenate([rng.normal(3, 0.5, (501, 6)), rng.normal(-3, 0.5, (500, 6))])
    means, factors = fit_gaussians(
        samples,
        np.repeat([0, 1, 3], [500, 1, 500]),
        np.array([0, 0, 0, 1]),
        correlated("bivariate"),
    )
    assert means == pytest.approx(np.repeat([[3], [3], [3], [-3]], 6, 1), abs=0.5)
    assert factors.diagonal(axis1=1, axis2=2) == pytest.approx(0.5, abs=0.2)


def test_the_fast_paths_change_neither_losses_nor_gradients(shrunk, hoi_sample):
    config = shrunk(load_config(f"mmhri::{SSRT}.py")).model
    fast, plain = MODELS.build(config), MODELS.build(dict(config, fast=[]))
    for norm in (m for m in fast.modules() if isinstance(m, torch.nn.BatchNorm2d)):
        for values in (norm.weight.data, norm.bias.data, norm.running_mean, norm.running_var):
            values.uniform_(0.5, 1.5)
    plain.load_state_dict(fast.state_dict())
    images, samples = torch.randn(2, 3, 64, 96), [hoi_sample((64, n), 2) for n in (64, 96)]
    losses = [sum(model.eval().loss(images, samples).values()) for model in (fast, plain)]
    sum(losses).backward()
    torch.testing.assert_close(*losses)
    gradients = [model.backbone.layer2[0].conv1.weight.grad for model in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_float32_parts_ignore_mixed_precision(shrunk):
    config = shrunk(load_config("mmhri::ssrt/ssrt_r50-fast_8xb2-150e_vcoco.py")).model
    backbone, images = MODELS.build(config).eval().backbone, torch.randn(1, 3, 32, 32)
    expected = backbone.conv1(images)
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(backbone.conv1(images), expected)
        assert backbone.layer2(torch.randn(1, 8, 8, 8)).dtype == torch.bfloat16


def test_the_oracle_gives_the_true_pairs_and_no_others(hoi_sample):
    generator = MODELS.build(load_config("mmhri::ssrt/tables/oracle.py").model.support_generator)
    sample = hoi_sample((64, 64), 2)
    true = [[label, verb] for verb, label in enumerate(sample.gt_instances.labels.tolist())]
    generator.pairs[:4], generator.used[:4] = torch.tensor([[5, 9], true[0], [6, 9], true[1]]), 1
    picked = generator(torch.randn(1, 3, 256), None, [sample]).candidates[0].tolist()
    assert set(map(tuple, picked)) == set(map(tuple, true))


def two_pair_model(shrunk, name="ssrt/ssrt_r50-frozen-oracle_1xb8-8e_vcoco-mini", **options):
    """A small model that knows object 0 with verb 0, and with verb 1."""
    model = MODELS.build(shrunk(load_config(f"mmhri::{name}.py", options)).model)
    generator = model.support_generator
    generator.pairs[1, 1], generator.used[:2] = 1, 1
    generator.vectors[:2] = torch.eye(generator.vectors.shape[1])[:2]
    return model


def test_support_teaches_a_verb_that_the_picture_does_not_show(shrunk, hoi_sample):
    """Two samples differ in their verb alone, so only the oracle's support can tell them apart."""
    model, samples = two_pair_model(shrunk), [hoi_sample((64, 64), 1)]
    samples[0].gt_instances.labels[:] = 0
    samples.append(deepcopy(samples[0]))
    samples[1].gt_instances.verbs = samples[0].gt_instances.verbs.roll(1, 1)
    images = torch.randn(1, 3, 64, 64).expand(2, -1, -1, -1)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(30):
        optimizer.zero_grad()
        sum(model.loss(images, samples).values()).backward()
        optimizer.step()
    states, _ = model.eval().run(images, samples)
    best = model.bbox_head(states).verb_logits[-1].amax(1)  # (sample, verb)
    assert best[0, 0] > best[0, 1] + 1
    assert best[1, 1] > best[1, 0] + 1


@torch.no_grad()
def test_an_untrained_refiner_leaves_detrs_queries_alone(shrunk):
    model = two_pair_model(shrunk, SSRT).eval()
    encoded = model.encode(torch.randn(1, 3, 64, 64), torch.tensor([[64, 64]]))
    torch.testing.assert_close(model.decode(encoded)[0], model.decode_queries(encoded))


@torch.no_grad()
def test_a_refiner_of_release_0_2_gives_what_it_gave(shrunk):
    refiner = two_pair_model(shrunk, SSRT).query_refiner.eval()
    released = {k: v for k, v in refiner.state_dict().items() if k.startswith("decoder.")}
    refiner.load_state_dict(released)
    queries, support = torch.randn(1, 5, 256), torch.randn(1, 4, 256)
    added = refiner.decoder(queries, support, support, 0 * queries, 0 * support, None)[0]
    refined = refiner(queries, support)
    torch.testing.assert_close(refined.position, queries + added)
    assert not refined.content.any() and not refined.output.any()


@pytest.mark.parametrize("cache_mb", [0, 10])
def test_a_cached_trunk_gives_the_losses_of_an_uncached_one(shrunk, hoi_sample, cache_mb):
    config = shrunk(load_config("mmhri::qpic/qpic_r50-frozen_1xb8-8e_vcoco-mini.py")).model
    cached = MODELS.build(dict(config, cache_mb=cache_mb)).train()
    plain = MODELS.build(dict(config, type="SSRT")).train()
    plain.load_state_dict(cached.state_dict())
    samples = [hoi_sample((64, 96), 2), hoi_sample((64, 96), 1)]
    first, second = torch.randn(2, 2, 3, 64, 96)  # the same files, augmented in two ways
    for images in (first, second, first):
        losses = cached.loss(images, samples), plain.loss(images, samples)
        torch.testing.assert_close(*losses, atol=2e-3, rtol=2e-3)  # the cache is float16
    assert len(cached.cache) == (4 if cache_mb else 0)


@pytest.mark.parametrize(
    ("gpus", "expected"), [(1, (2, 8)), (2, (2, 4)), (3, (1, 5)), (8, (2, 1)), (16, (1, 1))]
)
def test_the_batch_is_the_papers_on_any_number_of_gpus(gpus, expected):
    assert split_batch(16, 2, gpus) == expected
