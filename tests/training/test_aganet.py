import numpy as np
import pytest
import torch

from mmhri.apis import load_config
from mmhri.compat.checkpoints import load_weights
from mmhri.datasets.transforms import skeletons, windows
from mmhri.registry import DATASETS
from mmhri.runtime.engines.bundle import SHIPPED, Bundle
from mmhri.runtime.gestures.clock import resample
from mmhri.runtime.gestures.model import GestureModel, LoadedNetwork
from mmhri.runtime.gestures.recognizer import GestureRecognizer
from mmhri.runtime.gestures.triggers import firings
from mmhri.runtime.people import joints
from mmhri.visualization.gesture_plots import gesture_figure

PAPER, DEFAULT = "aganet/aganet_1xb256-60e_msrc12", "aganet/aganet_causal_1xb48_default"


@pytest.fixture(scope="module")
def generated():
    return DATASETS.build(dict(type="GeneratedGestureDataset", length=2, test_mode=True))


@pytest.fixture
def sample(generated):
    return dict(generated.get_data_info(0), centre=120)


def test_the_papers_size_and_shapes(build):
    model = build(PAPER, **{"model.cls_head.num_classes": 10})
    assert sum(weight.numel() for weight in model.parameters()) == pytest.approx(111_400, abs=100)
    assert model.backbone(torch.randn(2, 100, 10, 4)).shape == (2, 64, 25)
    assert model._forward(torch.randn(2, 100, 10, 4)).shape == (2, 100, 10)


@torch.no_grad()
def test_the_causal_model_never_sees_the_future(build, sample):
    model, stream = build(DEFAULT).eval(), torch.from_numpy(sample["skeletons"])
    changed = torch.cat([stream[:150], stream[150:].flip(0)])
    before, after = model.score_stream(stream), model.score_stream(changed)
    assert torch.equal(before[:150], after[:150])
    assert not torch.equal(before[150], after[150])


@torch.no_grad()
def test_the_shipped_stream_agrees_with_pytorch_on_the_whole_recording(build, sample):
    model = build(DEFAULT).eval()
    load_weights(model, str(SHIPPED / "gestures_default.mmhri"))
    shipped = GestureModel.from_bundle(Bundle.load("default", "gestures"))
    stream, hands = sample["skeletons"], sample["hands"]
    offline = model.score_stream(torch.from_numpy(stream), hands).numpy()
    scorer, scores = shipped.scorer(), []
    for part in np.split(np.arange(len(stream)), [1, 2, 5, 6, 30, 33, 200]):
        scores += scorer.update(stream[part], hands[part], patience=1)
    assert np.array(scores)[:, :16] == pytest.approx(offline, abs=1e-3)


def test_ticks_share_a_pass_and_no_event_is_late(generated):
    shipped, passes = GestureModel.from_bundle(Bundle.load("default", "gestures")), []

    def counted(table):
        passes.append(1)
        return shipped.network.run(table)

    counting = LoadedNetwork(counted, shipped.network.layout)
    model = GestureModel(counting, shipped.classes, shipped.settings)
    for stream in generated.streams:
        ticks, live, events = (stream["skeletons"], stream["hands"]), GestureRecognizer(model), []
        for tick, frame in enumerate(zip(*ticks, strict=True)):
            events += [(tick, each.label) for each in live.update(tick / 30, *frame)]
        scores = np.array(shipped.scorer().update(*ticks, patience=1))[:, :16]
        assert events
        assert events == [(t, model.classes[c]) for t, c in firings(scores, model.settings)]
    assert len(passes) < sum(len(stream["skeletons"]) for stream in generated.streams) / 3


@torch.no_grad()
def test_live_windows_agree_with_offline(build, sample):
    model = build(PAPER, **{"model.trigger.threshold": 0.0}).eval()
    model.cls_head.linear.weight *= 300
    network = LoadedNetwork(
        lambda window: model.scores_graph(torch.from_numpy(window)).numpy(), model.windowing
    )
    names = [str(index) for index in range(model.cls_head.num_classes)]
    live = GestureRecognizer(GestureModel(network, names, model.trigger_settings))
    stream = sample["skeletons"]
    offline = model.score_stream(torch.from_numpy(stream)).numpy()
    known = model.windowing.scored_at(np.arange(len(stream)))
    events = []
    for tick, skeleton in enumerate(stream):
        events += [(tick, int(each.label)) for each in live.update(tick / 30, skeleton)]
        if tick and tick in known:
            assert live.scores == pytest.approx(offline[known == tick][-1], abs=1e-3)
    expected = [(known[tick], label) for tick, label in firings(offline, model.trigger_settings)]
    assert events
    assert events == [event for event in expected if event[0] < len(stream)]


@torch.no_grad()
def test_a_released_causal_bundle_serves_a_slow_camera_in_one_pass_a_frame(build, sample):
    model, passes = build(DEFAULT).eval(), []

    def network(window):
        passes.append(window)
        return model.scores_graph(torch.from_numpy(window)).numpy()

    times, stream = np.arange(20) / 10, sample["skeletons"][:60:3]
    offline = model.score_stream(torch.from_numpy(resample(times, stream))).numpy()
    loaded = LoadedNetwork(network, model.windowing)
    live = GestureRecognizer(GestureModel(loaded, sample["classes"], model.trigger_settings))
    live.update(times[0], stream[0])
    for time, skeleton, expected in zip(times[1:], stream[1:], offline[3::3], strict=True):
        live.update(time, skeleton)
        assert live.scores == pytest.approx(expected, abs=1e-5)
    assert (len(passes), live.trigger.tick) == (19, 57)


def test_rot_and_dist_stay_within_the_papers_limits(sample, rng):
    before = sample["skeletons"][..., :3]
    angles, shares = [], []
    for _ in range(50):
        turned = skeletons.RandomRotation()(sample)["skeletons"][..., :3]
        assert np.linalg.norm(turned, axis=-1) == pytest.approx(
            np.linalg.norm(before, axis=-1), 1e-5
        )
        angles.append(
            np.linalg.norm(turned - before, axis=-1).max() / np.linalg.norm(before, axis=-1).max()
        )
        moved = skeletons.RandomDistance()(sample)["skeletons"][..., :3]
        assert np.ptp(moved - before, axis=(0, 1)).max() < 1e-5  # the body keeps its size
        shares.append(moved[:, 1, 2].mean() / before[:, 1, 2].mean() - 1)
    assert 3 < np.degrees(max(angles)) <= 5
    assert 0.04 < np.abs(shares).max() <= 0.05


def test_gt_moves_the_ends_by_a_twentieth_at_most(sample, rng):
    spans = sample["spans"]
    moves = [windows.JitterSpans()(sample)["spans"][:, :2] - spans[:, :2] for _ in range(50)]
    assert 0.04 < (np.abs(moves) / (spans[:, 1:2] - spans[:, :1])).max() <= 0.05


def test_an_action_is_labelled_only_if_over_four_fifths_is_inside():
    spans = np.array([[-3, 17, 0, 0], [85, 105, 0, 0]], float)
    window = dict(positions=np.arange(100.0), spans=spans, labels=[0, 1], classes="ab")
    assert windows.SpanTargets()(window)["targets"].sum(0).tolist() == [18, 0]


def test_mirroring_swaps_the_hand_and_its_label(sample):
    sample["labels"] = np.array([sample["classes"].index(name) for name in ("push_left", "pause")])
    mirrored = skeletons.RandomMirror(1.0)(sample)
    assert [sample["classes"][label] for label in mirrored["labels"]] == ["push_right", "pause"]
    left, right = (
        sample["skeletons"][:, joints.LEFT_WRIST],
        mirrored["skeletons"][:, joints.RIGHT_WRIST],
    )
    assert np.array_equal(right, left * (-1, 1, 1, 1))


def test_augmentation_never_writes_to_the_stream(rng):
    pipeline = load_config(f"mmhri::{DEFAULT}.py").clean.pipeline
    dataset = DATASETS.build(dict(type="GeneratedGestureDataset", length=1, pipeline=pipeline))
    before = {key: dataset.streams[0][key].copy() for key in ("skeletons", "hands", "spans")}
    assert all(dataset[index]["inputs"].isfinite().all() for index in range(len(dataset)))
    assert all(np.array_equal(dataset.streams[0][key], before[key]) for key in before)


def test_aids_layout(tmp_path):
    np.save(tmp_path / "v1.npy", np.ones((90, 10, 4)))
    (tmp_path / "v1.txt").write_text("10 29 1\r\n\r\n40 70 10\r\n")
    dataset = DATASETS.build(dict(type="AIDDataset", data_root=str(tmp_path), test_mode=True))
    [stream] = dataset.streams
    assert stream["spans"][:, :2] == pytest.approx(np.array([[10, 29], [40, 70]]))
    assert [stream["classes"][label] for label in stream["labels"]] == ["raise_left", "cross_hands"]


@pytest.mark.parametrize(
    ("kind", "folder", "options", "spans"),
    [
        ("MSRC12Dataset", "msrc12", dict(subjects=[3]), None),
        ("UTDMHADDataset", "utd_mhad", dict(actions={"1": ("swing_right", 0.6)}), 24),
        ("UTKinectDataset", "utkinect", {}, 199),
    ],
)
def test_kinect_streams_are_in_our_frame(data, kind, folder, options, spans):
    streams = DATASETS.build(dict(type=kind, data_root=str(data / folder), **options)).streams
    pose = np.median(np.concatenate([s["skeletons"] - s["skeletons"][:, [1]] for s in streams]), 0)
    assert pose[joints.HEAD, 1] < 0 < pose[joints.LEFT_HIP, 1]
    assert pose[joints.RIGHT_SHOULDER, 0] < 0 < pose[joints.LEFT_SHOULDER, 0]
    assert spans in (None, sum(len(stream["spans"]) for stream in streams))


def test_other_joints_by_config(data, build):
    options = dict(data_root=str(data / "utkinect"), joints=list(range(20)), subjects=[1])
    stream = DATASETS.build(dict(type="UTKinectDataset", **options)).streams[0]["skeletons"]
    model = build(PAPER, **{"model.backbone.num_joints": 20}).eval()
    assert model.score_stream(torch.from_numpy(stream)).shape == (len(stream), 12)


def test_the_timeline_marks_each_trigger(build, sample):
    scores = np.zeros((len(sample["skeletons"]), 16))
    scores[30:60, 2] = 1
    model = build(DEFAULT)
    mask = model.backbone.joint_attention(torch.from_numpy(sample["skeletons"])[None])[0].detach()
    figure = gesture_figure(
        sample["skeletons"], scores, mask.numpy(), model.trigger_settings, sample["classes"]
    )
    assert figure.axes[2].lines[1].get_xdata() == pytest.approx([32 / 30])
    assert figure.axes[1].get_legend().get_texts()[0].get_text() == "pause"
