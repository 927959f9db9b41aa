"""Pictures for the person finder: COCO's people with their facing, and unlabelled footage."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from mmcv.video import VideoReader

from mmhri.datasets.poses import CocoInteractorDataset, PoseDataset, describe_people
from mmhri.registry import DATASETS
from mmhri.runtime.engines import available_cores
from mmhri.runtime.files import IMAGE_SUFFIXES

VISIBLE = 2  # COCO's flag; 1 is labelled but hidden, and 0 is not labelled
NOSE_AND_EYES = slice(0, 3)  # among COCO's keypoints


@DATASETS.register_module()
class CocoFacingDataset(CocoInteractorDataset):
    """A sample for each picture. It adds ``face`` (N, 3): the flags of the nose and both eyes."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(subjects="images", **kwargs)

    def _samples(self, image: dict, people: list[dict], mapping: np.ndarray) -> list[dict]:
        [sample] = super()._samples(image, people, mapping)
        largest_first = sorted(people, key=lambda person: -person["bbox"][2] * person["bbox"][3])
        flags = [person["keypoints"][2::3][NOSE_AND_EYES] for person in largest_first]
        return [dict(sample, face=np.reshape(flags, (-1, 3)))]


@DATASETS.register_module()
class FootageDataset(PoseDataset):
    """Pictures, and frames of videos, that have no labels.

    Args:
        patterns: Glob patterns below ``data_root``.
        interval: Seconds between the frames that are taken from a video.
    """

    def __init__(self, patterns: Sequence[str], interval: float = 0.5, **kwargs: Any) -> None:
        self.patterns, self.interval = patterns, interval
        super().__init__(serialize_data=False, **kwargs)

    def load_data_list(self) -> list[dict]:
        root = Path(self.data_root)
        paths = sorted({path for pattern in self.patterns for path in root.glob(pattern)})
        nobody = describe_people(np.zeros((0, 10, 3)), np.zeros((0, 4)))
        with ThreadPoolExecutor(available_cores()) as pool:
            return [
                dict(picture, group=path.name, **nobody)
                for path, pictures in zip(paths, pool.map(self._pictures, paths), strict=True)
                for picture in pictures
            ]

    def _pictures(self, path: Path) -> list[dict]:
        if path.suffix.lower() in IMAGE_SUFFIXES:
            return [dict(img_path=str(path))]
        video = VideoReader(str(path))
        step = max(round(self.interval * video.fps), 1)
        return [dict(img=frame) for index, frame in enumerate(video) if index % step == step // 2]
