"""Label Studio's JSON tasks, in which a triplet is a relation between two rectangles."""

from __future__ import annotations

from typing import Iterator, Sequence
from urllib.parse import quote, unquote
from xml.sax.saxutils import quoteattr

import numpy as np

from mmhri.annotations.table import TripletTable
from mmhri.runtime.errors import InputError
from mmhri.runtime.interactions.detector import NOTHING, Interaction, join_role, split_role

LOCAL_FILES = "/data/local-files/?d="
HUMAN = "person"
CONTROL = dict(to_name="image", image_rotation=0)


def interface(table: TripletTable) -> str:
    """Give the project's labelling interface.

    A relation cannot end on nothing, so verbs with no object are choices on the person's rectangle.
    """

    def tags(tag: str, values: Sequence[str]) -> str:
        return "".join(f"    <{tag} value={quoteattr(value)}/>\n" for value in values)

    objects = list(dict.fromkeys([HUMAN, *(name for name in table.objects if name != NOTHING)]))
    return (
        '<View>\n  <Image name="image" value="$image"/>\n'
        f'  <RectangleLabels name="label" toName="image">\n{tags("Label", objects)}'
        f"  </RectangleLabels>\n"
        f'  <Relations choice="multiple">\n{tags("Relation", table.verbs)}  </Relations>\n'
        '  <Choices name="alone" toName="image" perRegion="true" choice="multiple">\n'
        f"{tags('Choice', table.verbs)}  </Choices>\n</View>\n"
    )


def task(name: str, size: Sequence[int], interactions: Sequence[Interaction]) -> dict:
    """Offer a picture's interactions for correction. ``size`` is its width and height."""
    regions: dict[tuple, dict] = {}
    links: dict[tuple, list[str]] = {}

    def region(box: np.ndarray, label: str) -> tuple:
        x1, y1, x2, y2 = (100 * box / np.tile(size, 2)).tolist()
        value = dict(x=x1, y=y1, width=x2 - x1, height=y2 - y1, rotation=0)
        frame = dict(CONTROL, original_width=size[0], original_height=size[1])
        key = (x1, y1, x2, y2, label)
        regions.setdefault(key, dict(frame, id=f"r{len(regions)}", value=value))
        return key

    for each in interactions:
        human = region(each.human, HUMAN)
        target = None if each.object is None else region(each.object, str(each.object_label))
        links.setdefault((human, target), []).append(join_role(each.verb, each.role))

    def tagged(key: tuple, control: str, kind: str, values: list[str]) -> dict:
        value = {**regions[key]["value"], kind: values}
        return dict(regions[key], from_name=control, type=kind, value=value)

    result = [tagged(key, "label", "rectanglelabels", [key[-1]]) for key in regions]
    for (human, target), verbs in links.items():
        if target is None:
            result.append(tagged(human, "alone", "choices", verbs))
        else:
            ends = dict(from_id=regions[human]["id"], to_id=regions[target]["id"])
            result.append(dict(ends, type="relation", direction="right", labels=verbs))
    data = dict(image=LOCAL_FILES + quote(name), source=name)
    return dict(data=data, predictions=[dict(model_version="mmhri", result=result)])


def _interactions(result: list[dict]) -> Iterator[Interaction]:
    boxes, labels = {}, {}
    for each in (each for each in result if each["type"] == "rectanglelabels"):
        value, size = each["value"], (each["original_width"], each["original_height"])
        if value.get("rotation"):
            raise InputError("has a rotated rectangle")
        x, y = value["x"], value["y"]
        corners = np.array([x, y, x + value["width"], y + value["height"]])
        boxes[each["id"]] = corners * np.tile(size, 2) / 100
        labels[each["id"]] = value["rectanglelabels"][0]
    for each in result:
        if each["type"] == "choices" and each.get("id") in boxes:
            for verb in each["value"]["choices"]:
                yield Interaction(boxes[each["id"]], None, None, *split_role(verb), 1.0)
        elif each["type"] == "relation":
            human, target = each["from_id"], each["to_id"]
            if labels[target] == HUMAN and (labels[human] != HUMAN or each["direction"] == "left"):
                human, target = target, human
            if not each.get("labels"):
                raise InputError(f"has a relation to a {labels[target]} with no verb")
            for verb in each["labels"]:
                yield Interaction(
                    boxes[human], boxes[target], labels[target], *split_role(verb), 1.0
                )


def read_task(content: dict) -> tuple[str, list[Interaction], bool]:
    """Give a task's picture and interactions, and whether somebody has submitted them."""
    data = content["data"]
    name = data.get("source") or unquote(data["image"].rpartition("?d=")[2])
    submitted = [each for each in content.get("annotations", []) if not each.get("was_cancelled")]
    # An export lists predictions by their ids alone.
    offered = [each for each in content.get("predictions", []) if isinstance(each, dict)]
    if not submitted and not offered:
        raise InputError(f"{name} has no submitted annotation; export only the finished tasks")
    try:
        return name, list(_interactions((submitted or offered)[-1]["result"])), bool(submitted)
    except InputError as error:
        raise InputError(f"{name} {error}") from error
