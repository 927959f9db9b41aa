"""HICO-DET: the official ``anno_bbox.mat``, or JSON made from it. Its boxes are 1-based."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np

from mmhri.annotations.table import TripletTable
from mmhri.runtime.errors import InputError, require
from mmhri.runtime.files import PathLike, blamed_on, existing, read_json, read_text
from mmhri.runtime.interactions.detector import join_role

RARE_BELOW = 10  # training pairs
FILES = dict(
    train=("instances_train2015.json", "anno_bbox.mat", "train_triplets.json"),
    test=("instances_test2015.json", "anno_bbox.mat"),
)
Row = tuple  # picture, human box, object box, class


@dataclass(frozen=True)
class HICO:
    """The triplets, whose ``pairs`` are the 600 classes in order.

    Attributes:
        rare: The classes with few training pairs, where the file tells.
        shown: (N, 2) pictures and the objects that they are known to show, where the file tells.
    """

    table: TripletTable
    path: Path
    rare: list[int] | None = None
    shown: np.ndarray | None = None


def _read_mat(path: Path, names: Sequence[str]) -> dict:
    require("scipy", "hico", f"{path}: reading a MATLAB file")
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        return loadmat(path, variable_names=names, squeeze_me=True)
    except (MatReadError, NotImplementedError, OSError) as error:
        raise InputError(f"{path}: not a readable MATLAB file: {error}") from error


def _table(files: Sequence[str], classes: list[tuple[str, str]], rows: list[Row]) -> TripletTable:
    """``classes`` has the object and verb of each of the 600, which the rows refer to."""
    objects = sorted({name for name, _ in classes})
    verbs = sorted({verb for _, verb in classes})
    pairs = [(objects.index(name), verbs.index(verb)) for name, verb in classes]
    pair_of, unknown = dict(enumerate(pairs)), (-1, -1)  # which the table refuses
    triplets = [
        (picture, human_box, object_box, *pair_of.get(hoi, unknown), 1)
        for picture, human_box, object_box, hoi in rows
    ]
    actions = [join_role(verb, "obj") for verb in verbs]
    table = TripletTable.from_rows(files, objects, actions, triplets, pairs)
    return replace(table, human_boxes=table.human_boxes - 1, object_boxes=table.object_boxes - 1)


def _interactions(images: np.ndarray) -> Iterator[tuple[int, int, Any]]:
    """Give (picture, class from 0, MATLAB's record). SciPy makes a list of one a scalar."""
    for picture, image in enumerate(np.atleast_1d(images)):
        for record in np.atleast_1d(image["hoi"]):
            yield picture, int(record["id"]) - 1, record


def _mat_boxes(boxes: np.ndarray) -> list[list[float]]:
    return [[float(box[key]) for key in ("x1", "y1", "x2", "y2")] for box in np.atleast_1d(boxes)]


def _mat_rows(images: np.ndarray) -> list[Row]:
    rows = []
    for picture, hoi, record in _interactions(images):
        if record["invis"]:  # the picture shows it, but no pair of boxes can be drawn
            continue
        humans, objects = _mat_boxes(record["bboxhuman"]), _mat_boxes(record["bboxobject"])
        links = np.reshape(record["connection"], (-1, 2)).astype(int) - 1  # human and object
        rows += [(picture, humans[human], objects[target], hoi) for human, target in links]
    return rows


def _from_mat(path: Path, split: str) -> HICO:
    content = _read_mat(path, ["bbox_train", f"bbox_{split}", "list_action"])
    classes = [(str(each["nname"]), str(each["vname"])) for each in content["list_action"]]
    images = np.atleast_1d(content[f"bbox_{split}"])
    table = _table([str(image["filename"]) for image in images], classes, _mat_rows(images))
    shown = [(picture, table.pairs[hoi][0]) for picture, hoi, _ in _interactions(images)]

    training_pairs: Counter = Counter()
    for _, hoi, record in _interactions(content["bbox_train"]):
        if not record["invis"]:
            training_pairs[hoi] += np.size(record["connection"]) // 2
    rare = [hoi for hoi in range(len(classes)) if training_pairs[hoi] < RARE_BELOW]
    return HICO(table, path, rare, np.reshape(shown, (-1, 2)))


def _from_json(path: Path) -> HICO:
    content = read_json(path)
    if "correspondence" in content:
        objects, verbs = content["objects"], content["verbs"]
        classes = [(objects[o], verbs[v]) for _, o, v in sorted(content["correspondence"])]
        rows = [
            (picture, *row)
            for picture, image in enumerate(content["annotation"])
            for row in zip(image["boxes_h"], image["boxes_o"], image["hoi"])
        ]
        return HICO(_table(content["filenames"], classes, rows), path, content.get("rare"))
    lines = map(str.split, read_text(path.with_name("hico_list_hoi.txt")).splitlines())
    classes = [(cells[1], cells[2]) for cells in lines if cells and cells[0].isdecimal()]
    rows = [
        (picture, each["human_bbox"], each["object_bbox"], each["hoi_id"] - 1)
        for picture, image in enumerate(content.values())
        for each in image["labels"]
    ]
    return HICO(_table(list(content), classes, rows), path)


def read_hico(path: PathLike, split: str = "test") -> HICO:
    """Take an annotation file, or the folder that holds it."""
    file = existing(path)
    if file.is_dir():
        found = [file / name for name in FILES[split] if (file / name).exists()]
        if not found:
            raise InputError(f"{path}: holds none of {', '.join(FILES[split])}")
        file = found[0]
    with blamed_on(file, "HICO-DET's annotations"):
        return _from_mat(file, split) if file.suffix.lower() == ".mat" else _from_json(file)


def known_objects(hico: HICO) -> np.ndarray | None:
    """Give (pictures, objects) flags for the Known-Object setting, by ``anno.mat`` if present."""
    table, labels_file = hico.table, hico.path.with_name("anno.mat")
    known = np.zeros((len(table.files), len(table.objects)), bool)
    if labels_file.exists():
        with blamed_on(labels_file, "HICO's image labels"):
            content = _read_mat(labels_file, ["anno_test", "list_test"])
            columns = {name: column for column, name in enumerate(content["list_test"])}
            if not columns.keys() >= set(table.files):  # these are training pictures
                return None
            positive = content["anno_test"][:, [columns[name] for name in table.files]] == 1
            classes, pictures = positive.nonzero()
            known[pictures, np.array(table.pairs)[classes, 0]] = True
    elif hico.shown is not None:
        known[tuple(hico.shown.T)] = True
    else:
        return None
    return known


def unseen_classes(hico: HICO) -> dict[str, list[int]]:
    """Give each zero-shot split's unseen classes, from the file beside the annotations."""
    path = hico.path.with_name("zero_shot_unseen_hoi.json")
    with blamed_on(path, "lists of class numbers"):
        splits = read_json(path).items() if path.exists() else ()
        return {name: list(map(int, unseen)) for name, unseen in splits if unseen}
