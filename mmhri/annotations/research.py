"""Two layouts that researchers pass around: per-image lists, and PPDM's and QPIC's."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from mmhri.annotations.table import NO_BOX, TripletTable, with_nothing
from mmhri.runtime.errors import InputError
from mmhri.runtime.interactions.detector import join_role, split_role

# COCO numbers its 80 classes from 1 to 90, with gaps.
COCO_IDS = sorted(set(range(1, 91)) - {12, 26, 29, 30, 45, 66, 68, 69, 71, 83})


def _with_roles(verbs: Sequence[str]) -> list[str]:
    return [join_role(*split_role(verb)) for verb in verbs]


def per_image_table(content: dict) -> TripletTable:
    first = int(content["objects"][0] == "background")
    rows = []
    for picture, image in enumerate(content["annotations"]):
        columns = [image[key] for key in ("boxes_h", "boxes_o", "objects", "actions")]
        if len(set(map(len, columns))) > 1:
            raise InputError(f"{image['file_name']} has lists of unequal length")
        rows += [(picture, h, o, label - first, verb, 1) for h, o, label, verb in zip(*columns)]
    listed = enumerate(content.get("action_to_object", []))
    return TripletTable.from_rows(
        [image["file_name"] for image in content["annotations"]],
        content["objects"][first:],
        _with_roles(content["classes"]),
        rows,
        [(label - first, verb) for verb, labels in listed for label in labels],
    ).check_corners()


def _ppdm_rows(content: list) -> Iterator[tuple[int, Any, Any, int | None, int]]:
    for picture, image in enumerate(content):
        boxes = image["annotations"]
        for each in image["hoi_annotation"]:
            human, thing = int(each["subject_id"]), int(each["object_id"])
            if not (0 <= human < len(boxes) and -1 <= thing < len(boxes)):
                raise InputError(f"{image['file_name']} has a pair that names a box it lacks")
            box, label = (NO_BOX, None) if thing < 0 else _box_and_label(boxes[thing])
            yield picture, boxes[human]["bbox"], box, label, int(each["category_id"])


def _box_and_label(annotation: dict) -> tuple[Any, int]:
    return annotation["bbox"], int(annotation["category_id"])


def ppdm_table(
    content: list,
    objects: Sequence[str] | None = None,
    verbs: Sequence[str] | None = None,
    first_verb: int = 1,
) -> TripletTable:
    """The layout holds ids and no names. Without names, a class is called by its id.

    Args:
        objects: The names of ids 1 and up, or of COCO's ids if there are 80.
        first_verb: The first verb's id: 1, but 0 in QPIC's V-COCO files.
    """
    found = list(_ppdm_rows(content))
    object_ids: Sequence[int] = sorted({row[3] for row in found if row[3] is not None})
    verb_ids: Sequence[int] = sorted({row[4] for row in found})
    if objects is not None:
        object_ids = COCO_IDS if len(objects) == len(COCO_IDS) else range(1, len(objects) + 1)
    if verbs is not None:
        verb_ids = range(first_verb, first_verb + len(verbs))
    names = list(objects or map(str, object_ids))
    labels: dict = {None: len(names), **{id_: row for row, id_ in enumerate(object_ids)}}
    actions = {id_: row for row, id_ in enumerate(verb_ids)}
    return TripletTable.from_rows(
        [image["file_name"] for image in content],
        with_nothing(names) if any(row[3] is None for row in found) else names,
        _with_roles(verbs or list(map(str, verb_ids))),
        [(*row[:3], labels.get(row[3], -1), actions.get(row[4], -1), 1) for row in found],
    )
