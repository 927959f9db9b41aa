"""V-COCO's official files: the actions, the list of images, and COCO's boxes.

Gupta and Malik, "Visual Semantic Role Labeling", 2015: https://arxiv.org/abs/1505.04474
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmhri.annotations.table import NO_BOX, TripletTable, with_nothing
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, existing, read_json, read_text
from mmhri.runtime.interactions.detector import join_role

PERSON = 1  # COCO's category id
NO_OBJECT = 0  # V-COCO's annotation id for an object that is not in view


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


class _Instances:
    """COCO's boxes in the listed images. Boxes and labels are looked up by annotation id."""

    def __init__(self, coco: dict, ids: list[int]) -> None:
        images = {image["id"]: image for image in coco["images"]}
        self.picture_of = {image_id: picture for picture, image_id in enumerate(ids)}
        self.files = [images[image_id]["file_name"] for image_id in ids]

        categories = sorted(coco["categories"], key=lambda category: category["id"])
        label_of = {category["id"]: label for label, category in enumerate(categories)}
        self.objects = with_nothing([category["name"] for category in categories])

        self.boxes = {NO_OBJECT: np.array(NO_BOX)}
        self.labels = {NO_OBJECT: len(self.objects) - 1}
        self.people: list[dict] = []
        for each in coco["annotations"]:
            if each["image_id"] not in self.picture_of:
                continue
            self.boxes[each["id"]] = _corners(each["bbox"], images[each["image_id"]])
            self.labels[each["id"]] = label_of[each["category_id"]]
            if each["category_id"] == PERSON:
                self.people.append(each)


def _corners(bbox: list[float], image: dict) -> np.ndarray:
    """Convert [x, y, width, height] as the official evaluator does: inclusive, within the image."""
    x, y, width, height = bbox
    corners = x, y, x + max(width - 1, 0), y + max(height - 1, 0)
    right, bottom = image["width"] - 1, image["height"] - 1
    return np.clip(corners, 0, (right, bottom, right, bottom))


def _roles(action: dict) -> tuple[list[int], dict[str | None, list[int]]]:
    """Give the annotation id of each example's agent, and of its object in each role.

    ``role_object_id`` is a flattened (roles, examples) matrix whose first role is the agent. An
    action such as ``smile`` has no other role, and is given one with no name and no object.
    """
    names = action["role_name"]
    agents, *objects = np.reshape(action["role_object_id"], (len(names), -1)).tolist()
    return agents, dict(zip(names[1:], objects)) or {None: [NO_OBJECT] * len(agents)}


def _joined(actions: list[dict], coco: _Instances, ids: list[int]) -> VCOCO:
    """Each action lists every labelled person as an example, with a label of 1 if they do it."""
    person_of = {person["id"]: row for row, person in enumerate(coco.people)}
    annotated = np.zeros(len(coco.people), bool)
    verbs: list[str] = []
    triplets, actors = [], []
    for action in actions:
        agents, roles = _roles(action)
        pictures = [coco.picture_of.get(image_id) for image_id in action["image_id"]]
        examples = [example for example, picture in enumerate(pictures) if picture is not None]
        annotated[[person_of[agents[example]] for example in examples]] = True
        positives = [example for example in examples if action["label"][example]]
        for role, objects in roles.items():
            verb = len(verbs)
            verbs.append(join_role(action["action_name"], role))
            for example in positives:
                agent, target = agents[example], objects[example]
                boxes = coco.boxes[agent], coco.boxes[target]
                triplets.append((pictures[example], *boxes, coco.labels[target], verb, 1))
                actors.append(person_of[agent])
    return VCOCO(
        table=TripletTable.from_rows(coco.files, coco.objects, verbs, triplets),
        ids=ids,
        actors=np.array(actors, int),
        people_pictures=np.array([coco.picture_of[each["image_id"]] for each in coco.people], int),
        people_boxes=np.reshape([coco.boxes[each["id"]] for each in coco.people], (-1, 4)),
        annotated=annotated,
    )


def read_vcoco(path: PathLike, instances: PathLike | None = None) -> VCOCO:
    """Take ``vcoco_<split>.json`` or its folder. The other two files are found beside it."""
    actions_file = _actions_file(existing(path))
    actions = read_json(actions_file)
    ids_file = _beside(actions_file, f"{actions_file.stem}.ids")
    with blamed_on(ids_file, "a list of image ids"):
        ids = list(dict.fromkeys(map(int, read_text(ids_file).split())))
    instances = instances or _beside(actions_file, "instances_vcoco_all*.json", "instances*.json")
    with blamed_on(instances, "COCO's instances for these images"):
        coco = _Instances(read_json(instances), ids)
    with blamed_on(actions_file, f"V-COCO's actions for {Path(instances).name}"):
        return _joined(actions, coco, ids)
