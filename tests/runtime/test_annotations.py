import json

import pytest

from mmhri.annotations import read_json_lines, read_triplets
from mmhri.runtime import InputError


def ppdm_file(tmp_path, pairs):
    boxes = [dict(bbox=[0, 0, 9, 9], category_id=1), dict(bbox=[5, 5, 20, 20], category_id=47)]
    images = [
        dict(
            file_name=f"{index}.jpg",
            annotations=boxes,
            hoi_annotation=[dict(subject_id=human, object_id=thing, category_id=3)],
        )
        for index, (human, thing) in enumerate(pairs)
    ]
    (tmp_path / "trainval.json").write_text(json.dumps(images))
    return tmp_path / "trainval.json"


def test_images_with_box_ids_out_of_range_are_named_and_skipped(tmp_path, caplog):
    table = read_triplets(ppdm_file(tmp_path, [(0, 1), (0, 2), (0, -1), (7, 1), (0, 1)]))
    assert [table.files[picture] for picture in table.pictures] == ["0.jpg", "2.jpg", "4.jpg"]
    assert table.files == ["0.jpg", "2.jpg", "4.jpg"]
    assert table.has_object.tolist() == [True, False, True]
    assert "1.jpg, 3.jpg" in caplog.text


def test_box_ids_that_count_from_one_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"trainval\.json: 0\.jpg .* 3 of 3 images"):
        read_triplets(ppdm_file(tmp_path, [(1, 2)] * 3))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_json_lines_in_any_unicode_encoding(tmp_path, encoding):
    lines = [dict(source=name, interactions=[]) for name in ("señal.jpg", "b.jpg")]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\r\n" for line in lines)
    (tmp_path / "a.jsonl").write_bytes(text.encode(encoding))
    assert read_json_lines(tmp_path / "a.jsonl").files == ["señal.jpg", "b.jpg"]
