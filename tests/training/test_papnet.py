import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from mmhri.apis import InteractorPoseInferencer, load_config
from mmhri.compat.checkpoints import save_weights
from mmhri.datasets.transforms.pose_crops import (
    RandomAttentionView,
    RandomErasePeople,
    RandomPoseCrop,
)
from mmhri.evaluation.metrics.interactor_pck import InteractorPCK
from mmhri.evaluation.pck import joint_hits
from mmhri.models.heads.joint_head import heatmap_peaks
from mmhri.models.pose_estimators.papnet import decode_keypoints
from mmhri.registry import DATASETS
from mmhri.runtime import InputError
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.people import joints
from mmhri.runtime.people.tracking import Tracker
from mmhri.synthetic.demo_scene import DemoScene

COCO_NAMES = ["nose", "le", "re", "la", "ra", *joints.NAMES[2:], "lk", "rk", "lf", "rf"]


def test_the_hourglass_model_has_the_papers_size(build):
    model = build("papnet/papnet_hourglass_1xb32-3e")
    assert sum(weight.numel() for weight in model.parameters()) == pytest.approx(1.4e6, rel=0.05)


def test_peaks_are_decoded_between_cells(rng):
    truth = torch.from_numpy(rng.uniform(4, 44, (3, 10, 2))).float()
    x, y = (torch.arange(48) - truth[..., axis, None] for axis in (0, 1))
    heatmaps = torch.exp(-(x[:, :, None] ** 2 + y[..., None] ** 2) / 8)
    heatmaps[:, :, 0, 0] = 0.8  # a second peak must not pull
    assert (heatmap_peaks(heatmaps)[..., :2] - truth).abs().max() < 0.08


def test_simcc_and_regression_outputs_are_decoded():
    bins = torch.eye(384)[None, [100]], torch.eye(384)[None, [40]]
    assert decode_keypoints(bins, 192, 192).tolist() == [[[50, 20, 1]]]
    assert decode_keypoints(torch.tensor([[[0.25, 0.5]]]), 192, 256).tolist() == [[[48, 128, 1]]]


def test_an_mmpose_model_stands_in_for_the_pose_stage(build):
    pose = dict(
        _delete_=True,
        type="mmpose.TopdownPoseEstimator",
        _scope_="mmpose",
        backbone=dict(type="ResNet", depth=18),
        head=dict(type="HeatmapHead", in_channels=512, out_channels=17),
    )
    options = {"model.pose": pose, "model.keypoint_names": COCO_NAMES, "model.pose_height": 256}
    stages = build("papnet/papnet_mobile_1xb64-32e", **options).eval().stages()
    keypoints = stages.pose(np.zeros((1, 192, 192, 3), np.uint8))[0]
    assert keypoints[joints.NECK] == pytest.approx(keypoints[joints.SHOULDERS].mean(0))


def test_crops_keep_labels_on_their_pixels_and_swap_sides_when_mirrored(dotted, rng):
    channels = set()
    for _ in range(30):
        crop = RandomPoseCrop(192)(dotted)
        left, right = crop["keypoint_labels"][0, joints.WRISTS]
        if left[2] and right[2]:
            pixel = crop["img"][int(left[1]), int(left[0])]
            assert pixel.max() == 255
            assert left[0] > right[0]
            channels.add(pixel.argmax())
    assert channels == {0, 2}


def test_the_attention_target_covers_the_interactor_and_is_dark_for_nobody(dotted, rng):
    view = RandomAttentionView()(dotted)
    rows, columns = np.nonzero(view["img"][..., :3].max(-1) == 255)
    assert view["heatmaps"][0, rows // 4, columns // 4].min() > 0.4
    assert view["heatmaps"].mean() < 0.25
    nobody = {key: value if key == "img" else value[:0] for key, value in dotted.items()}
    assert not RandomAttentionView()(nobody)["heatmaps"].any()


def test_erased_people_leave_neither_pixels_nor_labels(dotted, rng):
    erased = RandomErasePeople(1.0)(dotted)
    assert dotted["img"].any()
    assert not erased["img"].any()
    assert not RandomAttentionView()(erased)["heatmaps"].any()


def test_the_fitted_threshold_lets_few_empty_pictures_through_and_is_saved(build, rng):
    model = build("papnet/papnet_hourglass_1xb32-3e").eval()
    for head in (model.pre_attention.head, model.pose.head):  # untrained, it sees people everywhere
        for name, weight in head.named_parameters():
            weight.data = (
                0.6 + 0 * weight.data if "bias" in name else 0.05 * torch.randn_like(weight)
            )
    pictures = [rng.integers(0, 25 * n, (96, 128, 3), np.uint8) for n in range(1, 11)]

    def found(model):
        return sum(model.stages().find(picture) is not None for picture in pictures)

    assert found(model) == 10
    model.fit_presence(pictures, false_share=0.25)
    assert 1 <= found(model) <= 2
    loaded = build("papnet/papnet_hourglass_1xb32-3e").eval()
    loaded.load_state_dict(model.state_dict())
    assert loaded.stages().min_confidence == model.min_confidence


def test_the_metric_counts_people_found_in_empty_pictures_apart(dotted):
    metric, somebody = InteractorPCK(), dict(keypoints=dotted["keypoints"])
    person = dict(somebody, keypoints_visible=dotted["keypoints_visible"])
    nobody = dict(keypoints=np.zeros((0, 10, 2)))
    cases = [(person, somebody), (nobody, somebody), *[(nobody, nobody)] * 3]
    metric.process(None, [dict(gt_instances=t, pred_instances=found) for t, found in cases])
    scores = metric.compute_metrics(metric.results)
    assert (scores["PCK"], scores["found"], scores["falsely_found"]) == (100, 100, 25)


def test_pck_by_hand(dotted):
    truth = dotted["keypoints"][0]  # 150 pixels high, so a hit lies within 22.5
    found = truth + np.repeat([[22, 0], [23, 0]], 5, 0)
    assert joint_hits(truth, np.ones(10, bool), found).tolist() == [True] * 5 + [False] * 5
    assert not joint_hits(truth, np.ones(10, bool), None).any()


def test_users_keypoints_with_depth(dotted, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), dotted["img"])
    cv2.imwrite(str(tmp_path / "d.png"), np.full((480, 640), 1500, np.uint16))
    keypoints = np.column_stack([dotted["keypoints"][0], np.full(10, 2)])[::-1].ravel().tolist()
    coco = dict(
        categories=[dict(id=1, keypoints=joints.NAMES[::-1])],
        images=[dict(id=1, file_name="a.png", depth_file_name="d.png", height=480)],
        annotations=[dict(image_id=1, bbox=[230, 130, 140, 270], keypoints=keypoints)],
    )
    (tmp_path / "a.json").write_text(json.dumps(coco))
    config = dict(type="CocoInteractorDataset", data_root=str(tmp_path), ann_file="a.json")
    sample = DATASETS.build(dict(config, pipeline=[dict(type="LoadRGBD")]))[0]
    assert np.array_equal(sample["keypoints"], dotted["keypoints"])
    assert sample["depth"] == pytest.approx(1.5)
    (tmp_path / "a.json").write_text(json.dumps(dict(coco, categories=[dict(keypoints=["paw"])])))
    with pytest.raises(InputError, match=r"a\.json.*no keypoint is named"):
        DATASETS.build(config)


def test_the_protocol_picks_130_validation_pictures(data):
    cfg = load_config("mmhri::papnet/papnet_mobile_1xb64-32e.py")
    assert len(DATASETS.build(cfg.test_dataloader.dataset)) == 130


def test_the_inferencer_agrees_with_the_runtime():
    frame = replace(next(DemoScene().frames()), still=True)
    tracker = Tracker.from_bundle(Bundle.load("default", "pose"), "onnxruntime")  # in float32
    expected = tracker.update(frame).keypoints
    somebody, nobody = InteractorPoseInferencer()([frame, 0 * frame.color])["predictions"]
    assert somebody["keypoints"] == pytest.approx(expected, abs=0.05)
    assert somebody["keypoints_3d"][joints.NECK, 2] == pytest.approx(2.3, abs=0.15)
    assert nobody == dict(keypoints=None, keypoints_3d=None)


def test_a_papnets_drawing_is_dim_where_it_does_not_attend(build, tmp_path):
    name, weights = "papnet_hourglass_1xb32-3e", tmp_path / "untrained.safetensors"
    save_weights(weights, build(f"papnet/{name}").state_dict(), {})
    InteractorPoseInferencer(name, weights)(
        np.full((96, 128, 3), 200, np.uint8), out_dir=str(tmp_path)
    )
    assert cv2.imread(str(tmp_path / "000000.jpg")).mean() == pytest.approx(70, abs=5)
