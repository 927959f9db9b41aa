"""Other OpenMMLab projects still train and score beside our fixes."""

import json
import pickle

import cv2
import numpy as np
import pytest

# The figures that xtcocotools 1.14.3 gives on ``people``: the first three and the last three.
XTCOCOTOOLS = {
    ("keypoints", True): [0.3343, 0.7413, 0.2812, 0.4848, 0.469, -1.0],
    ("keypoints", False): [0.5145, 0.9307, 0.503, 0.6667, 0.6036, 0.725],
    ("keypoints_crowd", False): [0.5145, 0.9307, 0.503, 0.4013, 0.5801, 0.5663],
    ("keypoints_face", True): [0.2339, 0.6467, 0.1027, 0.2903, 0.3778, -1.0],
    ("keypoints_lefthand", True): [0.2699, 0.6643, 0.2015, 0.3333, 0.3759, -1.0],
    ("keypoints_wholebody", True): [0.3473, 1.0, 0.0702, 0.25, 0.4437, -1.0],
}
JOINTS = dict(keypoints=17, foot_kpts=6, face_kpts=68, lefthand_kpts=21, righthand_kpts=21)


def people(images=12):
    """Give a COCO-WholeBody file with three people an image, and noisy detections of them."""
    rng = np.random.RandomState(0)  # its numbers are the same in every NumPy
    truths, detections = [], []
    for index in range(3 * images):
        side, corner = rng.uniform(40, 150), rng.uniform(0, 90, 2)
        common = dict(image_id=index // 3, category_id=1)
        truth = dict(common, id=index, bbox=[*corner, side, side], area=0.3 * side**2, iscrowd=0)
        found = dict(common, score=rng.rand(), face_score=rng.rand())
        for name, count in JOINTS.items():
            xy = corner + side * rng.rand(count, 2)
            labelled = (rng.rand(count) < 0.8) & (rng.rand() < 0.9)
            truth[name] = np.column_stack([xy, 2 * labelled]).ravel().tolist()
            guessed = xy + rng.normal(0, side * rng.uniform(0.01, 0.08), xy.shape)
            scores = np.full(count, rng.rand() < 0.9)
            found[name] = np.column_stack([guessed, scores]).ravel().tolist()
        truths.append(dict(truth, num_keypoints=int(np.count_nonzero(truth["keypoints"][2::3]))))
        detections.append(found)
    pictures = [
        dict(id=index, file_name="a.png", width=256, height=256, crowdIndex=index / images)
        for index in range(images)
    ]
    person = dict(id=1, name="person")
    return dict(images=pictures, annotations=truths, categories=[person]), detections


def keypoint_figures(folder, kind, use_area):
    from xtcocotools.coco import COCO
    from xtcocotools.cocoeval import COCOeval

    for name, content in zip(("truth", "found"), people(), strict=True):
        (folder / name).write_text(json.dumps(content))
    joints = dict(keypoints_face=68, keypoints_lefthand=21, keypoints_wholebody=133).get(kind, 17)
    truth = COCO(str(folder / "truth"))
    found = truth.loadRes(str(folder / "found"))
    evaluation = COCOeval(truth, found, kind, np.linspace(0.03, 0.1, joints), use_area)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return [*evaluation.stats[:3], *evaluation.stats[-3:]]


@pytest.mark.parametrize(("kind", "use_area"), XTCOCOTOOLS)
def test_our_stand_in_scores_keypoints_as_xtcocotools_does(tmp_path, kind, use_area):
    expected = XTCOCOTOOLS[kind, use_area]
    assert keypoint_figures(tmp_path, kind, use_area) == pytest.approx(expected, abs=1e-4)


def trained_and_scored(name, folder, dataset, **options):
    """Take a stock config through one training step and its own metric, on data of our own."""
    from mmengine import Config, init_default_scope
    from mmengine.hub import get_config
    from mmengine.runner import Runner

    cfg = Config(get_config(name).to_dict())
    cfg.merge_from_dict(options)
    cfg.model.backbone.init_cfg = None  # it would be downloaded
    for loader in (cfg.train_dataloader, cfg.val_dataloader):
        loader.update(batch_size=2, num_workers=0, persistent_workers=False)
        loader.dataset = loader.dataset.get("dataset", loader.dataset)  # with no repeats
        loader.dataset.update(dataset, indices=2)
    cfg.update(work_dir=str(folder), test_cfg=None, test_dataloader=None, test_evaluator=None)
    cfg.default_hooks.checkpoint = None
    cfg.train_cfg.update(max_epochs=1, val_begin=2)
    init_default_scope(cfg.default_scope)
    runner = Runner.from_cfg(cfg)
    runner.train()
    assert runner.iter == 1
    assert 0 < runner.message_hub.get_scalar("train/loss").current() < np.inf
    return runner


@pytest.fixture
def coco(tmp_path):
    cv2.imwrite(tmp_path / "a.png", np.random.randint(0, 256, (256, 256, 3), np.uint8))
    (tmp_path / "truth.json").write_text(json.dumps(people(images=2)[0]))
    return dict(data_root=str(tmp_path), ann_file="truth.json", data_prefix=dict(img=""))


def test_a_stock_mmpose_config(coco, tmp_path):
    runner = trained_and_scored(
        "mmpose::body_2d_keypoint/topdown_heatmap/coco/td-hm_res50_8xb64-210e_coco-256x192.py",
        tmp_path,
        dict(coco, bbox_file=None),
        **{"val_evaluator.ann_file": str(tmp_path / "truth.json")},
    )
    assert runner.val()["coco/AP"] == 0  # after one step it finds no joint

    def with_true_joints(batch):
        for sample in batch["data_samples"]:
            sample.pred_instances = sample.gt_instances.clone()
            sample.pred_instances.keypoint_scores = np.ones((1, 17))
        return batch["data_samples"]

    runner.model.val_step = with_true_joints
    assert runner.val()["coco/AR"] == pytest.approx(2 / 6)  # it is shown two people of six


def test_a_stock_mmdet_config(coco, tmp_path):
    small = {f"{part}_dataloader.dataset.pipeline.{index}.scale": (128, 128)
             for part, index in (("train", 2), ("val", 1))}  # fmt: skip
    runner = trained_and_scored(
        "mmdet::retinanet/retinanet_r18_fpn_1x_coco.py",
        tmp_path,
        dict(coco, metainfo=dict(classes=["person"])),
        **{"val_evaluator.ann_file": str(tmp_path / "truth.json")},
        **{"model.bbox_head.num_classes": 1, "model.test_cfg.score_thr": 0.0},  # so NMS has boxes
        **small,
    )
    figures = {f"coco/bbox_mAP{end}" for end in ("", "_50", "_75", "_s", "_m", "_l")}
    assert runner.val().keys() >= figures


def test_a_stock_mmaction2_config(tmp_path, rng):
    clips = [
        dict(
            frame_dir=str(label),
            label=label,
            img_shape=(100, 100),
            total_frames=20,
            keypoint=100 * rng.random((1, 20, 17, 2), np.float32),
            keypoint_score=np.ones((1, 20, 17), np.float32),
        )
        for label in range(2)
    ]
    (tmp_path / "clips.pkl").write_bytes(pickle.dumps(clips))
    runner = trained_and_scored(
        "mmaction::skeleton/stgcn/stgcn_8xb16-joint-u100-80e_ntu60-xsub-keypoint-2d.py",
        tmp_path,
        dict(ann_file=str(tmp_path / "clips.pkl"), split=None),
        **{"model.cls_head.num_classes": 5},
    )
    assert runner.val()["acc/top5"] == 1  # of five classes
