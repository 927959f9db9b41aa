"""Two layouts that researchers pass around: per-image lists, and PPDM's and QPIC's."""

from __future__ import annotations

import logging
from typing import Any, Iterator, NamedTuple, Sequence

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


def _names_missing_box(image: dict) -> bool:
    """An ``object_id`` of -1 means no object."""
    count = len(image["annotations"])
    return not all(
        0 <= int(pair["subject_id"]) < count and -1 <= int(pair["object_id"]) < count
        for pair in image["hoi_annotation"]
    )


def _usable(images: list) -> list:
    """QPIC's training file has a few images with box ids out of range, which QPIC skips too."""
    faulty = [image["file_name"] for image in images if _names_missing_box(image)]
    if len(faulty) > len(images) / 2:  # then the ids mean something else, as when they start at 1
        raise InputError(
            f"{faulty[0]} has a pair that names a box it lacks, as {len(faulty)} of "
            f"{len(images)} images do"
        )
    if faulty:
        logging.getLogger("mmhri").warning(
            "Skipped, since a pair names a box that the image lacks: %s", ", ".join(faulty)
        )
    return [image for image in images if not _names_missing_box(image)]


class _Pair(NamedTuple):
    picture: int
    human_box: Any
    object_box: Any
    object_id: int | None
    verb_id: int


def _ppdm_pairs(images: list) -> Iterator[_Pair]:
    for picture, image in enumerate(images):
        boxes = image["annotations"]
        for pair in image["hoi_annotation"]:
            human, index = boxes[int(pair["subject_id"])], int(pair["object_id"])
            box, object_id = NO_BOX, None
            if index >= 0:
                box, object_id = boxes[index]["bbox"], int(boxes[index]["category_id"])
            yield _Pair(picture, human["bbox"], box, object_id, int(pair["category_id"]))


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
    images = _usable(content)
    pairs = list(_ppdm_pairs(images))
    object_ids: Sequence[int] = sorted({p.object_id for p in pairs if p.object_id is not None})
    verb_ids: Sequence[int] = sorted({pair.verb_id for pair in pairs})
    if objects is not None:
        object_ids = COCO_IDS if len(objects) == len(COCO_IDS) else range(1, len(objects) + 1)
    if verbs is not None:
        verb_ids = range(first_verb, first_verb + len(verbs))
    names = list(objects or map(str, object_ids))
    labels: dict[int | None, int] = {id_: label for label, id_ in enumerate(object_ids)}
    if any(pair.object_id is None for pair in pairs):
        labels[None], names = len(names), with_nothing(names)
    actions = {id_: action for action, id_ in enumerate(verb_ids)}
    # An id that has no name becomes -1, which the table refuses.
    rows = [
        (picture, human_box, object_box, labels.get(object_id, -1), actions.get(verb_id, -1), 1)
        for picture, human_box, object_box, object_id, verb_id in pairs
    ]
    files = [image["file_name"] for image in images]
    return TripletTable.from_rows(files, names, _with_roles(verbs or [*map(str, verb_ids)]), rows)
