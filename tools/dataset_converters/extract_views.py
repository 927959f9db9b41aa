"""Run the frozen DETR on views of the pictures that the default interaction model trains on.

These are V-COCO's photographs, and people with empty hands from HaGRID, IRI and IsoGD. Each is seen
whole and around its main people, in INT8, as the runtime sees it. It writes DATA/detr_views, and a
second run goes on where the first stopped.
"""

import argparse
import json
import sys
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from mmengine import init_default_scope
from tqdm import tqdm

from mmhri.annotations import read_triplets
from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.datasets.detr_views import calibration_pictures
from mmhri.deploy.default_hoi import int8_detr
from mmhri.models.detectors.detr_weights import copy_class_rows
from mmhri.models.heads.pair_head import PERSON
from mmhri.registry import MODELS
from mmhri.runtime.engines import available_cores, load_engine
from mmhri.runtime.files import IMAGE_SUFFIXES, atomic, read_image
from mmhri.runtime.interactions.detector import letterbox
from mmhri.runtime.interactions.views import View, close_views

CONFIG = "mmhri::pairs/pairs_r50_1xb16-2e_views.py"
MID_GESTURE = 0.6  # of a clip's length
# HaGRID's photographs in which the other hand does hold a phone. They are model-labelled.
MIRROR_SELFIES = {"1608edde", "308163b4", "4440d6b3", "5d7c9ac4", "d94034f5"}


def picture_of(path: Path) -> np.ndarray:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return read_image(path)
    with av.open(str(path)) as clip:
        wanted = int(MID_GESTURE * clip.streams.video[0].frames)
        return next(islice(clip.decode(video=0), wanted, None)).to_ndarray(format="bgr24")


def empty_hands(data: Path) -> dict[str, list[Path]]:
    """Choose a part of each set, by name. One frame stands for a clip."""
    listed = dict(
        hagrid=sorted(data.glob("hagrid/photos/train/*/*"))[::2],
        iri=sorted(data.glob("iri_gesture/train/*/*.mp4")),
        isogd=sorted(data.glob("isogd/*.mp4"))[::2],
    )

    def chosen(path: Path) -> bool:
        return zlib.crc32(path.name.encode()) < 2**31 and path.stem not in MIRROR_SELFIES

    return {name: list(filter(chosen, paths)) for name, paths in listed.items()}


class Extractor:
    def __init__(self, data: Path, objects: list[str]) -> None:
        config = load_config(CONFIG).model
        config.pop("fast")
        self.model: Any = MODELS.build(config).eval()
        self.model.init_weights()
        copy_class_rows(config.pretrained, self.model.bbox_head.object_classifier, objects)
        graph, self.size = int8_detr(self.model, calibration_pictures(data))
        self.engine = load_engine(graph, "auto", available_cores())

    def _look(self, color: np.ndarray, view: View) -> dict[str, np.ndarray]:
        canvas, shapes = letterbox(view.cut(color), self.size)
        states, features = (each[0].astype(np.float16) for each in self.engine(canvas, shapes))
        return dict(view=np.array(view, int), shape=shapes[0], states=states, features=features)

    @torch.no_grad()
    def looks(self, color: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
        whole = View.whole(color.shape)
        yield (first := self._look(color, whole))
        states = torch.from_numpy(first["states"]).float()[None]
        boxes, probabilities = self.model.bbox_head.detect(states, torch.ones(1, 2))
        people = whole.to_picture(boxes[0].numpy())
        for view in close_views(people, probabilities[0, :, PERSON].numpy(), color.shape):
            yield self._look(color, view)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    init_default_scope("mmhri")
    out, vcoco = data / "detr_views", read_triplets(data / "vcoco/mini_train.json")
    sets = empty_hands(data)
    for name, paths in sets.items():
        lines = (json.dumps(dict(source=path.name, interactions=[])) + "\n" for path in paths)
        with atomic(out / f"{name}.jsonl") as scratch:
            scratch.write_text("".join(lines), "utf-8")
    sets["vcoco_train"] = [data / "coco/images" / name for name in vcoco.files]

    jobs = {out / name / f"{path.name}.npz": path for name in sets for path in sets[name]}
    if not (missing := [target for target in jobs if not target.exists()]):
        return
    extractor = Extractor(data, vcoco.objects)
    for target in tqdm(missing, "Extracting", unit=" pictures"):
        looks = list(extractor.looks(picture_of(jobs[target])))
        with atomic(target) as scratch:
            np.savez(scratch, **{key: np.stack([look[key] for look in looks]) for key in looks[0]})


if __name__ == "__main__":
    sys.exit(guarded(main))
