import json
import lzma

import cv2
import numpy as np
import pytest

from mmhri.annotations import read_hico, read_json_lines, read_triplets, read_vcoco
from mmhri.evaluation.protocols import score_hico, score_pairs, score_vcoco
from mmhri.runtime.interactions.detector import paired_iou

BOX, FAR = [0, 0, 9, 9], [50, 50, 59, 59]


def triplet(thing=BOX, verb="hold", **more):
    return {"human": BOX, "object": thing, "object_label": thing and "cup", "verb": verb, **more}


def write(path, pictures):
    lines = [json.dumps(dict(source=name, interactions=found)) for name, found in pictures.items()]
    path.write_text("\r\n\r\n".join(lines), "utf-8-sig")
    return path


def golden(reference, name, tmp_path):
    packed = (reference / f"{name}_predictions_seed1.jsonl.xz").read_bytes()
    (tmp_path / "found.jsonl").write_bytes(lzma.decompress(packed))
    expected = json.loads((reference / f"{name}_expected_seed1.json").read_text())
    return read_json_lines(tmp_path / "found.jsonl"), expected


def test_vcoco_is_the_official_evaluator(reference, tmp_path, mmhri):
    found, expected = golden(reference, "vcoco", tmp_path)
    scores = score_vcoco(found, read_vcoco(reference / "vcoco"))
    for name, aps in scores.per_class.items():
        assert dict(zip(scores.classes, aps)) == pytest.approx(
            expected[name]["per_class"], abs=1e-6
        )
        means = scores.means[name], scores.means[f"{name}_without_point"]
        assert means == pytest.approx(
            (expected[name]["mean"], expected[name]["mean_without_point"]), abs=1e-6
        )
    printed = mmhri(
        "evaluate", "vcoco", reference / "vcoco", tmp_path / "found.jsonl", "--per-class"
    ).out
    assert f"scenario_1: {100 * expected['scenario_1']['mean']:.2f}\n" in printed
    assert "talk_on_phone-instr" in printed


def test_hico_det_is_the_official_evaluator(reference, data, tmp_path):
    pytest.importorskip("scipy")
    found, expected = golden(reference, "hico", tmp_path)
    scores = score_hico(found, read_hico(data / "hico_det"))
    for name in ("default", "known_object"):
        per_class = dict(zip(scores.classes, scores.per_class[name]))
        assert per_class == pytest.approx(expected[name]["per_class"], abs=1e-6)
        for part in ("full", "rare", "non_rare"):
            assert scores.means[f"{name}_{part}"] == pytest.approx(expected[name][part], abs=1e-6)
    unseen = json.loads((data / "hico_det/zero_shot_unseen_hoi.json").read_text())["rare_first"]
    aps = np.array(list(expected["default"]["per_class"].values()))
    assert scores.means["zero_shot_rare_first_unseen"] == pytest.approx(aps[unseen].mean())


def test_anno_bbox_mat_as_its_readme_describes_it(tmp_path):
    io = pytest.importorskip("scipy.io")

    def structs(fields, *rows):
        return np.array(list(rows), [(name, object) for name in fields.split()])

    def hoi(number, humans, things, links):
        boxes = [
            structs("x1 x2 y1 y2", *each) if each else np.zeros(0) for each in (humans, things)
        ]
        return number, *boxes, np.array(links, np.uint8), int(not links)

    def image(name, *interactions):
        return name, structs("id bboxhuman bboxobject connection invis", *interactions)

    two = hoi(2, [(1, 10, 1, 20), (31, 40, 1, 20)], [(5, 8, 6, 9)], [[2, 1], [1, 1]])
    test = (
        image("a.jpg", two, hoi(1, [], [], [])),
        image("b.jpg", hoi(1, [(1, 2, 3, 4)], [(1, 2, 3, 4)], [[1, 1]])),
    )
    content = dict(
        bbox_test=structs("filename hoi", *test),
        bbox_train=structs("filename hoi", *[image("c.jpg", two)] * 5),
        list_action=structs("nname vname", ("horse", "ride"), ("cup", "hold")),
    )
    io.savemat(tmp_path / "anno_bbox.mat", content)
    hico = read_hico(tmp_path)
    assert hico.table.human_boxes.tolist() == [[30, 0, 39, 19], [0, 0, 9, 19], [0, 2, 1, 3]]
    assert [hico.table.verbs[verb] for verb in hico.table.actions] == ["hold obj"] * 2 + [
        "ride obj"
    ]
    assert hico.rare == [0]
    assert hico.shown.tolist() == [[0, 0], [0, 1], [1, 1]]


def test_pair_map_by_hand(mmhri, tmp_path):
    truth = {"x/a.jpg": [triplet(), triplet(None, "Wave")], "x/b.jpg": [triplet()]}
    guesses = [
        triplet(FAR, score=0.9),
        triplet(score=0.8),
        triplet(score=0.7),
        triplet(None, "wave"),
    ]
    files = (
        write(tmp_path / "t.jsonl", truth),
        write(tmp_path / "p.jsonl", {"C:\\x\\a.jpg": guesses}),
    )
    assert mmhri("evaluate", "hoi", *files).out == "mAP: 62.50\n"  # hold 25, wave 100


@pytest.mark.parametrize("seed", range(10))
def test_the_matcher_agrees_with_a_loop(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def pictures(count):
        corners = rng.integers(0, 6, (4, count, 2, 4)) + (0, 0, 8, 8)
        return {
            f"{index}.jpg": [dict(triplet(o), human=h, score=rng.random()) for h, o in pairs]
            for index, pairs in enumerate(corners.tolist())
        }

    truth, found, taken, hits = pictures(3), pictures(8), set(), []
    ranked = sorted(((n, t) for n, ts in found.items() for t in ts), key=lambda e: -e[1]["score"])
    for name, guess in ranked:
        overlaps = [
            min(paired_iou(np.array(guess[k]), np.array(true[k]), 1) for k in ("human", "object"))
            for true in truth[name]
        ]
        hits.append(max(overlaps) >= 0.5 and (name, np.argmax(overlaps)) not in taken)
        taken |= {(name, np.argmax(overlaps))} if hits[-1] else set()
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    expected = sum(precisions[rank:].max() for rank in np.flatnonzero(hits)) / 12
    tables = (read_json_lines(write(tmp_path / "a.jsonl", each)) for each in (found, truth))
    assert score_pairs(*tables).means["mAP"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ({"other.jpg": [triplet()]}, ["other.jpg", "a.jpg"]),
        ({"a.jpg": [triplet(verb="3")]}, ["no verb"]),
        ({"a.jpg": [triplet([1, 2, 3])]}, ["a.jpg has a box"]),
        ({"a.jpg": [triplet(score=float("nan"))]}, ["a.jpg has a score"]),
        ({"a.jpg": [dict(verb="hold")]}, ["line 1", "human"]),
        ({"x/a.jpg": [], "y/a.jpg": []}, ["second source"]),
        ({}, ["no picture"]),
    ],
)
def test_predictions_that_would_score_zero_in_silence(refused, tmp_path, found, words):
    files = write(tmp_path / "t.jsonl", {"a.jpg": [triplet()]}), write(tmp_path / "p.jsonl", found)
    refused(["evaluate", "hoi", *files], "p.jsonl", *words)


def test_ppdms_layout(data):
    content = json.loads((data / "hoi_a/test_hoia.json").read_text())
    table = read_triplets(data / "hoi_a")
    assert len(table.actions) == sum(len(image["hoi_annotation"]) for image in content)
    [first, second] = table.interactions(table.by_picture()[0])
    assert (first.verb, second.verb, first.object_label) == ("1", "7", "3")
    assert first.object.tolist() == content[0]["annotations"][1]["bbox"]


def test_a_training_set_goes_through_label_studio(mmhri, tmp_path):
    name, verbs = "my café.png", ["cut <it>", "look", "wave"]
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((100, 200, 3), np.uint8))
    (tmp_path / "a.png").rename(tmp_path / name)
    found = [triplet(FAR, verbs[0], role="instr"), triplet(FAR, verbs[1]), triplet(None, verbs[2])]
    mmhri("convert", write(tmp_path / "a.jsonl", {name: found}), tmp_path / "tasks.json")
    assert "cut &lt;it&gt; instr" in (tmp_path / "tasks.xml").read_text()
    [task] = json.loads((tmp_path / "tasks.json").read_text())
    cup = task["predictions"][0]["result"][1]["value"]
    assert (cup["x"], cup["y"], cup["width"], cup["rectanglelabels"]) == (25, 50, 4.5, ["cup"])

    def imported():
        (tmp_path / "export.json").write_text(json.dumps([task]))
        assert mmhri("convert", tmp_path / "export.json", tmp_path / "b.jsonl").status == 0
        return json.loads((tmp_path / "b.jsonl").read_text())

    line = imported()
    assert (line["source"], line["labelled_by"]) == (name, "model")
    back = [(each["verb"], each["role"], each["object"]) for each in line["interactions"]]
    assert back == list(zip(verbs, ["instr", "obj", None], [FAR, FAR, None]))
    cup["x"] = 0
    task.update(annotations=task["predictions"], predictions=[7])
    line = imported()
    assert (line["labelled_by"], line["interactions"][0]["object"]) == ("annotator", [0, 50, 9, 59])
