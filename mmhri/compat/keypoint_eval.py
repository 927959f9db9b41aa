"""What mmpose uses of xtcocotools, on top of pycocotools.

xtcocotools adds keypoint sets other than COCO's, data without areas, parts of a whole body, and
CrowdPose's levels of crowding. Each comes down to other annotations for the same evaluation.
"""

from __future__ import annotations

import numpy as np
from pycocotools import coco, cocoeval

AREA_PER_BOX = 0.53  # the share of a box that a person fills, by xtcocotools' convention
PARTS = ("foot", "face", "lefthand", "righthand")
CROWD_INDICES = ((-np.inf, 0.2), (0.2, 0.8), (0.8, np.inf))  # CrowdPose's easy, medium and hard
WITHOUT_SIZES = [0, 1, 2, 5, 6, 7]  # AP, AP50, AP75, AR, AR50 and AR75, among COCO's ten figures


class COCO(coco.COCO):
    def createIndex(self) -> None:
        for annotation in self.dataset.get("annotations", []):
            annotation.setdefault("iscrowd", False)
        super().createIndex()


def _with_annotations(original: coco.COCO, annotations: list[dict]) -> COCO:
    """Ids start at 1, since pycocotools takes a match with id 0 for no match."""
    numbered = [dict(each, id=number) for number, each in enumerate(annotations, 1)]
    changed = COCO()
    changed.dataset = dict(original.dataset, annotations=numbered)
    changed.createIndex()
    return changed


def _keypoints(annotation: dict, part: str) -> list[float]:
    if part == "wholebody":
        return [value for each in ("body", *PARTS) for value in _keypoints(annotation, each)]
    return annotation[f"{part}_kpts" if part in PARTS else "keypoints"]


def _count(keypoints: list[float]) -> int:
    """Count the (x, y, visibility) triples that are present."""
    return sum(visibility > 0 for visibility in keypoints[2::3])


def _truth(annotation: dict, part: str, use_area: bool) -> dict:
    keypoints = _keypoints(annotation, part)
    _, _, width, height = annotation["bbox"]
    return dict(
        annotation,
        keypoints=keypoints,
        num_keypoints=annotation["num_keypoints"] if part == "crowd" else _count(keypoints),
        area=annotation["area"] if use_area else width * height * AREA_PER_BOX,
    )


def _detection(annotation: dict, part: str) -> dict:
    score = annotation.get(f"{part}_score", annotation["score"])
    return dict(annotation, keypoints=_keypoints(annotation, part), score=score)


class COCOeval(cocoeval.COCOeval):
    """The arguments are named as in xtcocotools. ``iouType`` may be ``keypoints_<part>``."""

    def __init__(
        self,
        cocoGt: coco.COCO,
        cocoDt: coco.COCO,
        iouType: str = "keypoints",
        sigmas: np.ndarray | None = None,
        use_area: bool = True,
    ) -> None:
        kind, _, self.part = iouType.partition("_")
        if kind == "keypoints":
            truths = [_truth(each, self.part, use_area) for each in cocoGt.anns.values()]
            found = [_detection(each, self.part) for each in cocoDt.anns.values()]
            cocoGt = _with_annotations(cocoGt, truths)
            cocoDt = _with_annotations(cocoDt, [d for d in found if _count(d["keypoints"])])
        super().__init__(cocoGt, cocoDt, kind)
        if sigmas is not None:
            self.params.kpt_oks_sigmas = np.asarray(sigmas)

    def summarize(self) -> None:
        super().summarize()
        if self.part == "crowd":
            by_crowding = [self._precision_within(*bounds) for bounds in CROWD_INDICES]
            self.stats: np.ndarray = np.array([*self.stats[WITHOUT_SIZES], *by_crowding])

    def _precision_within(self, low: float, high: float) -> float:
        images = self.cocoGt.imgs.values()
        self.params.imgIds = [image["id"] for image in images if low <= image["crowdIndex"] < high]
        self.evaluate()
        self.accumulate()
        # (threshold, recall, category, range of areas, most detections); range 0 is every size.
        return round(float(self.eval["precision"][:, :, :, 0].mean()), 4)
