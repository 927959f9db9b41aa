"""The default pose model's data, heads, training and export."""

import cv2
import numpy as np
import pytest
import torch

from mmhri.apis import export_bundle, load_config, train
from mmhri.datasets.people_batches import Crops, PeopleBatches
from mmhri.datasets.people_table import People, facing_label
from mmhri.datasets.picture_bank import PictureBank, Views
from mmhri.datasets.proposals import judged
from mmhri.evaluation.people import PeopleScore
from mmhri.models.heads.body_head import BodyHead
from mmhri.models.heads.finder_head import FinderHead
from mmhri.runtime import Frame, Person, Pipeline
from mmhri.runtime.files import write_image
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square, warp

FRONT = np.array([[0, -0.4], [0, 0], [0.35, 0], [-0.35, 0], [0.4, 0.5], [-0.4, 0.5],
                  [0.4, 1], [-0.4, 1], [0.2, 1], [-0.2, 1]])  # fmt: skip


@pytest.fixture
def source(tmp_path, rng):
    write_image(tmp_path / "nobody/wall.png", rng.integers(0, 255, (48, 64, 3), np.uint8))
    dataset = dict(
        type="RenderedSceneDataset",
        data_root=str(tmp_path / "nobody"),
        length=4,
        crowd=(1, 2),
        distance=(1.5, 2.5),
    )
    return dict(dataset=dataset, labels="everybody", scenes=1, crops=1, misses=1)


@pytest.mark.parametrize("way", ["_warped", "_gathered"])
def test_the_bank_cuts_what_the_runtime_cuts(rng, way):
    pictures = [cv2.blur(rng.integers(0, 255, (n, 70, 3), np.uint8), (3, 3)) for n in (40, 55)]
    square = Square(31.3, 24.8, 37.0)
    views = Views.of(*map(torch.tensor, ([1], [square[:2]], [square.side], [0.0], [False])), 32)
    pixels, inside = getattr(PictureBank(pictures.copy(), torch.device("cpu")), way)(views)
    assert inside.all()
    expected = warp(pictures[1], square.matrix(32), 32)
    assert pixels[0].permute(1, 2, 0).numpy() == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("flip", [False, True])
def test_labels_follow_a_turned_and_mirrored_view(flip):
    picture, xy = np.zeros((200, 200, 3), np.uint8), FRONT * 50 + (100, 80)
    cv2.circle(picture, xy[joints.LEFT_WRIST].astype(int), 3, (255, 255, 255), cv2.FILLED)
    sample = dict(keypoints=xy[None], keypoints_visible=np.full((1, 10), 2))
    flips, device = torch.tensor([flip]), torch.device("cpu")
    views = Views.of(*map(torch.tensor, ([0], [[95.0, 90.0]], [150.0], [0.5])), flips, 96)
    pixels, inside = PictureBank([picture], device).cut(views)
    rows, columns = np.nonzero((pixels * inside)[0, 0].numpy() > 128)
    person = People.of([sample], device).seen_in(views, flips).at(0, 0)
    wrist = joints.RIGHT_WRIST if flip else joints.LEFT_WRIST
    assert person.xy[wrist].tolist() == pytest.approx([columns.mean(), rows.mean()], abs=0.7)
    assert float(person.size) == pytest.approx(50 * 96 / 150)


@pytest.mark.parametrize(
    ("scale", "face", "faces"),
    [
        ((1, 1), (2, 2, 2), True),
        ((-1, 1), (0, 0, 0), False),  # from behind
        ((-1, -1), (2, 2, 2), True),  # upside down
        ((0.1, 1), (2, 2, 0), False),  # from the side
        ((1, 1), (2, 2, 0), True),  # looking where they point
    ],
)
def test_facing_follows_the_shoulders_and_the_face(scale, face, faces):
    keypoints = np.column_stack([FRONT * scale * 50, np.full(10, 2)])
    assert (facing_label(keypoints, np.array(face), 50) > 0.5) == faces


def fitted(head, batch, side):
    """Give a head's answer once its input has been fitted to its loss."""
    torch.manual_seed(0)
    features = torch.randn(len(batch.clean), 48, side, side, requires_grad=True)
    optimizer = torch.optim.Adam([features, *head.parameters()], 0.05)
    schedule = torch.optim.lr_scheduler.PolynomialLR(optimizer, 150)
    for _ in range(150):
        losses = head.loss(head([features]), batch)
        optimizer.zero_grad()
        sum(loss for name, loss in losses.items() if "loss" in name).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        return head([features])


def test_both_heads_losses_lead_to_the_labels(source):
    torch.manual_seed(0)
    batch = PeopleBatches([source], 128, 96, scenes=4, crops=3, misses=1)[0]
    crops: Crops = batch["crops"]
    body = fitted(BodyHead(48), crops, 12)
    visible = (crops.subject.flags == 2) & ((crops.subject.xy - 48).abs() < 44).all(-1)
    assert visible.sum() > 10
    assert (body.xy - crops.subject.xy).norm(dim=-1)[visible].max() < 1.5
    assert (body.seen[visible] > 0).all()
    hidden = (crops.subject.flags < 2) & crops.present.isfinite()[:, None]
    assert hidden.any() and (body.seen[hidden] < 0).all()
    people, cells = batch["scenes"].people, fitted(FinderHead(48), batch["scenes"], 16)
    in_view = (people.size > 8) & ((people.neck - 64).abs() < 60).all(-1)
    scenes, necks = in_view.nonzero()[:, 0], people.neck[in_view]
    columns, rows = (necks // 8).long().T
    at_necks = scenes, 16 * rows + columns
    assert len(necks) > 1 and (cells.person[at_necks] > 0).all()
    assert (cells.xy[at_necks][:, joints.NECK] - necks).norm(dim=-1).max() < 2.5
    assert (cells.person > 0).float().mean() < 0.25


def test_a_finders_mistakes_become_misses_and_its_hits_become_crops(source):
    torch.manual_seed(0)
    xy = FRONT * 40 + (100, 80)
    people = People.of([dict(keypoints=xy[None], keypoints_visible=np.full((1, 10), 2))], "cpu")
    # The view halves the picture. The proposals are on the person, beside them and on nothing.
    views = Views.of(*map(torch.tensor, ([0], [[127.5, 127.5]], [256.0], [0.0], [False])), 128)
    necks, sizes = torch.tensor([[50.0, 40], [62, 40], [110, 100]]), torch.full((3,), 20.0)
    right, wrong = judged(views, torch.zeros(3, dtype=torch.long), necks, sizes, people)
    assert right.centre.tolist() == [pytest.approx([100, 86], abs=1)]
    assert wrong.centre.tolist() == [pytest.approx([220, 206], abs=1)]
    assert wrong.side.tolist() == [120]

    batches = PeopleBatches([source], 128, 96, scenes=0, crops=5, misses=5)
    batches.take_proposals(
        lambda _: (torch.arange(32), torch.zeros(32, 2), sizes[:1].repeat(32)), 1
    )
    assert len(batches.proposed["misses"].side) > 16
    assert batches[0]["scenes"] is None and len(batches[0]["crops"].present) == 10


def test_a_student_trains_from_a_teacher_and_runs_as_a_bundle(root, source, tmp_path):
    cfg = load_config(root / "configs/people/people_patches_distilled.py")
    for stage in (cfg.model.finder, cfg.model.pose):
        stage.backbone.pretrained = False
    cfg.model.settings.update(scene_size=64, pose_size=64)
    cfg.model.teacher = cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    sizes = dict(scene_size=64, crop_size=64, scenes=2, crops=2, misses=1)
    cfg.train_dataloader.dataset.update(sizes, sources=[source])
    cfg.train_cfg.max_iters, cfg.work_dir = 1, str(tmp_path / "teacher")
    student = cfg.copy()
    cfg.custom_hooks = []
    train(cfg)
    checkpoint = str(tmp_path / "teacher/iter_1.pth")
    student.model = dict(cfg.model, teacher=dict(model=cfg.model, checkpoint=checkpoint))
    footage = dict(type="FootageDataset", data_root=str(tmp_path), patterns=["nobody/*"])
    student.train_dataloader.dataset.sources.append(dict(dataset=footage, labels="none", scenes=1))
    student.work_dir = str(tmp_path / "student")
    runner = train(student)
    assert runner.message_hub.get_scalar("train/pose.loss_taught_position").current() > 0
    deploy = load_config(root / "deploy/people_onnxruntime-int8.py")
    picture, bundle = str(tmp_path / "nobody/wall.png"), tmp_path / "pose.mmhri"
    export_bundle(deploy, student, str(tmp_path / "student/iter_1.pth"), bundle, [picture])
    assert Pipeline(pose=bundle).update(Frame(cv2.imread(picture), 0.0)).pose is None


def test_the_people_score_gives_each_box_to_one_person():
    def person(x, facing):
        return Person(1, np.array([x - 40, 40, x + 40, 160]), facing, None)

    necks, scales = (100, 120, 300, 500), ((1, 1), (1, 1), (-1, 1), (1, 1))
    sample = dict(
        keypoints=[FRONT * s * 50 + (x, 80) for x, s in zip(necks, scales, strict=True)],
        keypoints_visible=np.full((4, 10), 2),
        bbox=np.array([[0, 0, 50, 200]] * 3 + [[0, 0, 50, 99]]),  # the last is too small to count
        face=np.array([[2] * 3, [2] * 3, [0] * 3, [2] * 3]),
    )
    score = PeopleScore()
    score.add(sample, 400, [person(110, 0.9), person(300, 0.8), person(500, 0.9)])
    assert score.table() == pytest.approx(dict(found=200 / 3, facing=50, fronts=100, backs=0))
