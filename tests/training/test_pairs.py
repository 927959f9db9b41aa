import json

import cv2
import numpy as np
import pytest

from mmhri.apis import load_config
from mmhri.registry import DATASETS
from mmhri.runtime import InputError

HUMAN, CUP = [40, 60, 300, 440], [520, 30, 600, 110]


@pytest.fixture
def dataset(tmp_path):
    image = np.zeros((480, 640, 3), np.uint8)
    for (x1, y1, x2, y2), channel in ((HUMAN, 2), (CUP, 1)):
        image[y1:y2, x1:x2, channel] = 255
    cv2.imwrite(str(tmp_path / "a.png"), image)

    def make(pipeline=(), **changes):
        picture = dict(file_name="a.png", boxes_h=[HUMAN] * 2, boxes_o=[CUP] * 2, objects=[2, 2])
        content = dict(
            annotations=[{**picture, "actions": [0, 2], **changes}],
            classes=["hold obj", "cut obj", "drink instr"],
            objects=["background", "person", "cup"],
        )
        (tmp_path / "a.json").write_text(json.dumps(content))
        config = dict(data_root=str(tmp_path), ann_file="a.json", pipeline=list(pipeline))
        return DATASETS.build(dict(config, type="HOIDataset"))

    return make


def test_verbs_that_share_a_pair_make_one_target(dataset):
    sample = dataset().get_data_info(0)
    assert (sample["labels"].tolist(), sample["verbs"].tolist()) == ([1], [[1, 0, 1]])
    assert dataset().metainfo["pairs"] == [(1, 0), (1, 2)]


def test_pairs_survive_flip_resize_and_crop(dataset, rng):
    pipeline = load_config("mmhri::_base_/vcoco_mini_150e.py").train_pipeline
    samples, counts = dataset([step for step in pipeline if step.type != "ColorJitter"]), set()
    for _ in range(40):
        packed = samples[0]
        pairs, image = packed["data_samples"].gt_instances, packed["inputs"].numpy()
        counts.add(len(pairs))
        for boxes, channel in (
            ((pairs.human_boxes, 2), (pairs.object_boxes, 1)) if len(pairs) else ()
        ):
            x, y, width, height = cv2.boundingRect((image[channel] > 60).astype(np.uint8))
            assert boxes[0].tolist() == pytest.approx([x, y, x + width, y + height], abs=2.5)
    assert counts == {0, 1}


@pytest.mark.parametrize(
    "change",
    [
        dict(actions=[0, 3]),
        dict(objects=[0, 2]),
        dict(actions=[0]),
        dict(boxes_o=[[9, 9, 1, 1]] * 2),
    ],
)
def test_bad_annotations_name_the_file_and_the_picture(dataset, change):
    with pytest.raises(InputError, match=r"a\.json: a\.png has"):
        dataset(**change)
