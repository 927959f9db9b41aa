"""The hand stage's labels, augmentation, training and export, on drawn hands."""

import json
import math

import cv2
import numpy as np
import pytest
import torch

from mmhri import apis
from mmhri.datasets.hand_geometry import geometry
from mmhri.datasets.hand_labels import CLASSES, hand_targets
from mmhri.datasets.hands import HandPatchDataset
from mmhri.datasets.transforms.hand_views import RandomHandView, RandomVideoLoss
from mmhri.evaluation.metrics.hand_accuracy import HandAccuracy
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands import FEATURES, SHAPES, HandReader, mirror_features

GEOMETRY = FEATURES[len(SHAPES) :]


def right_hand(straight, degrees=0):
    """A right hand with its palm to the camera, so its thumb is on the picture's right."""
    spread = [(0.1, 0.4), (0.22, 0.28), (0.33, 0.15), (0.45, 0.05)]
    tucked = [(0.1, 0.4), (0.17, 0.28), (0.12, 0.18), (0.02, 0.12)]
    points = [(0, 0.5, 0), *((x, y, 0) for x, y in (spread if straight[0] else tucked))]
    for finger, x in enumerate((0.12, 0, -0.1, -0.2), 1):
        if straight[finger]:
            points += [(x * (1 + step / 4), -0.16 * step, 0) for step in range(4)]
        else:
            points += [(x, 0, 0), (x, -0.05, -0.18), (x, 0.1, -0.18), (x, 0.18, -0.08)]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array(points) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def record(landmarks=None, **fields):
    found = {} if landmarks is None else dict(landmarks=landmarks.tolist(), right=0.99)
    kind = "wrist" if landmarks is None else "hand"
    return dict(kind=kind, group="a", pixels=50, extent=[0.7, 1.0], side="right", **found) | fields


def classes_of(*records):
    return [set(np.array(CLASSES)[row]) for row in hand_targets(records)["allowed"].numpy()]


def test_features_of_a_hand_that_points_to_the_right():
    landmarks = torch.tensor(right_hand([0, 1, 0, 0, 0], degrees=90))[None]
    features = dict(zip(GEOMETRY, geometry(landmarks, torch.ones(1))[0].tolist(), strict=True))
    expected = dict(forefinger_extension=1, hand_x=1, forefinger_x=1, palm_z=-1)
    assert features == pytest.approx({name: expected.get(name, 0) for name in GEOMETRY}, abs=0.2)


def test_the_runtime_mirrors_features_as_a_mirror_does():
    landmarks, shapes = torch.randn(8, 21, 3), np.zeros((8, len(SHAPES)))
    right = np.hstack([shapes, geometry(landmarks, torch.ones(8))])
    left = np.hstack([shapes, geometry(landmarks * torch.tensor([-1, 1, 1]), -torch.ones(8))])
    assert mirror_features(right) == pytest.approx(left, abs=1e-5)


@pytest.mark.parametrize(
    ("straight", "degrees", "fields", "expected"),
    [
        ([1, 1, 1, 1, 1], 0, {}, {"palm"}),
        ([1, 1, 1, 1, 1], 0, dict(side="left", right=0.01), {"other"}),  # the back of a left hand
        ([1, 1, 1, 1, 1], 180, {}, {"other"}),
        ([1, 1, 1, 1, 1], 0, dict(pixels=15), {"palm", "other"}),
        ([0, 0, 0, 0, 0], 0, {}, {"fist"}),
        ([0, 1, 0, 0, 0], 0, {}, {"one"}),
        ([0, 1, 1, 1, 0], 0, {}, {"other"}),
        ([0, 1, 0, 0, 1], 0, {}, {"rock"}),
    ],
)
def test_landmarks_name_the_shapes_in_video(straight, degrees, fields, expected):
    landmarks = right_hand(straight, degrees)
    assert classes_of(record(landmarks, frame=0, label="clips", **fields)) == [expected]


def test_a_closed_hand_in_coco_is_no_fist():
    assert classes_of(record(right_hand([0] * 5), label="coco")) == [{"other"}]


def test_a_clip_names_a_missed_hand_only_while_its_busier_arm_holds_the_gesture():
    busy = [record(frame=frame, label="stop") for frame in range(10)]
    *labels, idle = classes_of(*busy, record(frame=5, label="stop", side="left"))
    assert labels[5] == {"palm"}
    assert labels[0] == labels[9] == idle == {"palm", "other"}


def test_the_box_and_landmarks_move_with_the_picture():
    torch.manual_seed(0)
    landmarks = right_hand([1] * 5)
    patch = np.zeros((160, 160, 3), np.uint8)
    for channel, (x, y) in enumerate([(0, 0), landmarks[4, :2]]):  # the centre, the thumb's tip
        column, row = round(80 + 50 * x), round(80 + 50 * y)
        patch[row - 2 : row + 2, column - 2 : column + 2, channel] = 255
    patches = torch.from_numpy(patch).permute(2, 0, 1).expand(32, -1, -1, -1)
    targets = hand_targets([record(landmarks, label="palm")] * 32)
    view = RandomHandView(96, fill=(0.4, 0.6), shift=0.04, spin=0.5, paste=0)
    batch = view(dict(targets, inputs=patches, backgrounds=patches))

    def centroid(channel):
        weights, places = batch["inputs"][:, channel], (torch.arange(96) + 0.5) / 48 - 1
        sums = torch.stack([weights.sum(1) @ places, weights.sum(2) @ places], 1)
        return sums / weights.sum((1, 2))[:, None]

    assert batch["box"][:, :2] == pytest.approx(centroid(0), abs=0.02)
    to_thumb, labelled = centroid(1) - centroid(0), batch["landmarks"][:, 4, :2]
    assert torch.cosine_similarity(to_thumb, labelled).min() > 0.995
    features = geometry(batch["landmarks"], batch["chirality"])
    assert set(batch["chirality"].tolist()) == {-1, 1}
    assert features[:, GEOMETRY.index("palm_z")].max() < -0.99
    down, is_palm = features[:, GEOMETRY.index("hand_y")], batch["allowed"][:, 0]
    assert is_palm[down < -0.9].all() and (down > 0).any() and not is_palm[down > 0].any()


def test_video_loss_removes_detail_but_keeps_the_picture():
    torch.manual_seed(0)
    ramp = torch.linspace(60, 200, 96).expand(4, 3, 96, 96)
    stripes = 40 * (-1.0) ** torch.arange(96)[:, None]
    batch = dict(inputs=ramp + stripes, pixels=torch.full([4], 200.0))
    assert (RandomVideoLoss([32, 48])(batch)["inputs"] - ramp).abs().mean() < 8


def test_the_metric_counts_misses_and_false_names_apart():
    labels = [{"palm"}, {"palm"}, {"other"}, {"other"}, {"no_hand"}, {"palm", "other"}]
    answers = ["palm", "fist", "fist", None, None, None]
    allowed = torch.tensor([[name in label for name in CLASSES] for label in labels])
    features = [torch.tensor([float(name == answer) for name in FEATURES]) for answer in answers]
    metric = HandAccuracy()
    samples = [dict(presence=torch.tensor(1.0), features=row) for row in features]
    metric.process(dict(data_samples=dict(allowed=allowed)), samples)
    expected = dict(named=50, false_names=100 / 3, seen=100, false_hands=100)
    assert metric.compute_metrics(metric.results) == pytest.approx(expected)


def write_patches(folder, records):
    folder.mkdir()
    rng = np.random.default_rng(0)
    for index, fields in enumerate(records):
        fields.update(file=f"{index}.png", group=str(index))
        patch = cv2.resize(rng.integers(0, 128, (6, 6, 3), np.uint8), (160, 160))
        if fields["kind"] != "background":
            cv2.ellipse(patch, ((80, 80), (35, 50), 0), (160, 190, 240), cv2.FILLED)
        cv2.imwrite(str(folder / fields["file"]), patch)
    (folder / "hands.json").write_text(json.dumps(records))


def test_patches_without_a_background_are_refused(tmp_path):
    write_patches(tmp_path / "drawn", [record(label="palm")])
    with pytest.raises(InputError, match="no patch is a background"):
        HandPatchDataset(dict(drawn=1), data_root=str(tmp_path))[0]


def test_a_trained_network_replaces_the_hands_of_a_pose_bundle(root, tmp_path):
    hands = [record(right_hand([1] * 5), label="palm") for _ in range(8)]
    write_patches(tmp_path / "drawn", [*hands, *(record(kind="background") for _ in range(8))])
    cfg = apis.load_config(root / "configs/hands/handnet_mobile_1xb512-12k.py")
    for loader in (cfg.train_dataloader, cfg.val_dataloader):
        loader.batch_size = 16
        loader.dataset.update(data_root=str(tmp_path), part="all")
        loader.dataset.folders = dict(drawn=1)
    cfg.model.pretrained, cfg.train_cfg.max_iters, cfg.work_dir = False, 2, str(tmp_path)
    model = apis.train(cfg).model.eval()

    stale = {"pose": b"kept", "hands": b"old", "hands.int8": b"old"}
    Bundle("pose", dict(pose_size=192, hands=dict(size=64)), stale).save(tmp_path / "in.mmhri")
    options = dict(pose_bundle=str(tmp_path / "in.mmhri"))
    deploy = apis.load_config(root / "deploy/hands_onnxruntime.py", options)
    apis.export_bundle(deploy, cfg, str(tmp_path / "iter_2.pth"), tmp_path / "out.mmhri")
    bundle = Bundle.load(tmp_path / "out.mmhri")
    assert bundle.graphs.keys() == {"pose", "hands"} and bundle.graphs["pose"] == b"kept"
    assert bundle.settings["pose_size"] == 192

    crop = cv2.imread(str(tmp_path / "drawn/0.png"))[32:128, 32:128]
    sighting = HandReader.from_bundle(bundle, "onnxruntime").look(crop, Square.around_image(crop))
    with torch.no_grad():
        _, box, features = model.graph(torch.tensor(crop[None]))
    assert sighting.box == pytest.approx(box[0].numpy(), abs=0.05)
    assert sighting.features == pytest.approx(features[0].numpy(), abs=1e-3)
