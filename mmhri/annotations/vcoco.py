"""V-COCO's official files: the actions, the list of images, and COCO's boxes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmhri.annotations.table import NO_BOX, TripletTable, with_nothing
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, existing, read_json, read_text
from mmhri.runtime.interactions.detector import join_role

PERSON = 1


@dataclass(frozen=True)
class VCOCO:
    """The triplets, and every person in their pictures, as the official protocol needs them.

    Attributes:
        ids: Each picture's COCO id.
        actors: For each triplet, its human's row among the people.
        annotated: False for a person whose actions nobody labelled.
    """

    table: TripletTable
    ids: list[int]
    actors: np.ndarray
    people_pictures: np.ndarray
    people_boxes: np.ndarray
    annotated: np.ndarray


def _actions_file(path: Path) -> Path:
    """In a folder, take the only split, or else the test split."""
    if not path.is_dir():
        return path
    folders = (path, path / "vcoco", path / "data/vcoco")
    found = [file for folder in folders for file in sorted(folder.glob("vcoco_*.json"))]
    chosen = [file for file in found if file.stem == "vcoco_test"] or found
    if len(chosen) != 1:
        names = ", ".join(file.name for file in chosen) or "no vcoco_*.json"
        raise InputError(f"{path}: holds {names}; name the file of one split")
    return chosen[0]


def _beside(actions: Path, *patterns: str) -> Path:
    """Look in the same folder, and where the official repository keeps the file."""
    for pattern in patterns:
        for folder in (actions.parent, actions.parent.parent, actions.parent.parent / "splits"):
            for found in sorted(folder.glob(pattern)):
                return found
    raise InputError(f"{actions}: needs {patterns[0]} beside it")


def read_vcoco(path: PathLike, instances: PathLike | None = None) -> VCOCO:
    """Take ``vcoco_<split>.json`` or its folder. The other two files are found beside it."""
    actions_file = _actions_file(existing(path))
    actions = read_json(actions_file)
    ids_file = _beside(actions_file, f"{actions_file.stem}.ids")
    with blamed_on(ids_file, "a list of image ids"):
        ids = list(dict.fromkeys(map(int, read_text(ids_file).split())))
    instances = instances or _beside(actions_file, "instances_vcoco_all*.json", "instances*.json")
    with blamed_on(instances, "COCO's instances for these images"):
        coco = read_json(instances)
        images = {image["id"]: image for image in coco["images"]}
        picture_of = {id_: picture for picture, id_ in enumerate(ids)}
        files = [images[id_]["file_name"] for id_ in ids]
        categories = sorted(coco["categories"], key=lambda category: category["id"])
        label_of = {category["id"]: label for label, category in enumerate(categories)}
        boxes, labels, people = {}, {}, []
        for each in (each for each in coco["annotations"] if each["image_id"] in picture_of):
            (x, y, width, height), image = each["bbox"], images[each["image_id"]]
            corners = x, y, x + max(width - 1, 0), y + max(height - 1, 0)
            boxes[each["id"]] = np.clip(corners, 0, (image["width"] - 1, image["height"] - 1) * 2)
            labels[each["id"]] = label_of[each["category_id"]]
            people += [each] * (each["category_id"] == PERSON)
    objects = with_nothing([category["name"] for category in categories])
    boxes[0], labels[0] = np.array(NO_BOX), len(objects) - 1
    person_of = {each["id"]: row for row, each in enumerate(people)}
    verbs: list[str] = []
    rows, actors, annotated = [], [], np.zeros(len(people), bool)
    with blamed_on(actions_file, f"V-COCO's actions for {Path(instances).name}"):
        for action in actions:
            roles = np.reshape(action["role_object_id"], (len(action["role_name"]), -1)).tolist()
            listed = [i for i, id_ in enumerate(action["image_id"]) if id_ in picture_of]
            annotated[[person_of[roles[0][i]] for i in listed]] = True
            filled = list(zip(action["role_name"], roles))[1:] or [(None, [0] * len(roles[0]))]
            for role, things in filled:
                for i in (i for i in listed if action["label"][i]):
                    picture, human, thing = (
                        picture_of[action["image_id"][i]],
                        roles[0][i],
                        things[i],
                    )
                    rows.append((picture, boxes[human], boxes[thing], labels[thing], len(verbs), 1))
                    actors.append(person_of[human])
                verbs.append(join_role(action["action_name"], role))
        table = TripletTable.from_rows(files, objects, verbs, rows)
    return VCOCO(
        table,
        ids,
        np.array(actors, int),
        np.array([picture_of[each["image_id"]] for each in people], int),
        np.reshape([boxes[each["id"]] for each in people], (-1, 4)),
        annotated,
    )
