"""Patches around hands, kept whole on the training device and served in batches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.device import get_device
from torch import Tensor
from tqdm import tqdm

from mmhri.annotations.hand_patches import LABELS_FILE, PATCH_SIZE, PATCH_WIDENING
from mmhri.datasets.base import SplitDataset
from mmhri.datasets.hand_labels import hand_targets
from mmhri.registry import DATASETS, FUNCTIONS
from mmhri.runtime.engines import available_cores
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import blamed_on, read_image, read_json
from mmhri.runtime.people.hands_features import SHAPES


@FUNCTIONS.register_module()
def already_batched(batch: dict) -> dict:
    """The ``collate_fn`` for a data set that makes its own batches."""
    return batch


def load_patch(record: dict) -> np.ndarray:
    """Give a (PATCH_SIZE, PATCH_SIZE, 3) patch. A tight crop's edges are smeared out to fill it."""
    picture = read_image(record["patch_path"])
    height, width = picture.shape[:2]
    side = max(height, width) * (PATCH_WIDENING if record["kind"] == "crop" else 1)
    scale = PATCH_SIZE / side
    origin = (PATCH_SIZE - 1) / 2 - scale * np.array([width - 1, height - 1]) / 2
    matrix = np.column_stack([scale * np.eye(2), origin])
    return cv2.warpAffine(picture, matrix, (PATCH_SIZE,) * 2, borderMode=cv2.BORDER_REPLICATE)


@DATASETS.register_module()
class HandPatchDataset(SplitDataset):
    """Folders from ``label_hands.py``. It needs ``num_workers=0`` and ``already_batched``.

    The network is so small that loading samples one by one would leave a GPU idle. So the pipeline
    is given whole batches, as a dict: ``inputs`` and ``backgrounds``, both (batch, 3, height,
    width) uint8 BGR, and the tensors of ``hand_targets``. Each patch takes 77 kB of memory.

    Args:
        folders: Each folder under ``data_root``, with the times that its patches are repeated.
    """

    METAINFO = dict(shapes=list(SHAPES))

    def __init__(self, folders: Mapping[str, int], **kwargs: Any) -> None:
        self.folders = folders
        self.tensors: dict[str, Tensor] = {}
        super().__init__(serialize_data=False, **kwargs)

    def load_data_list(self) -> list[dict]:
        records = []
        for name, repeats in self.folders.items():
            folder = Path(self.data_root or "", name)
            with blamed_on(folder / LABELS_FILE, "the labels of hand patches"):
                for record in read_json(folder / LABELS_FILE):
                    records += [dict(record, patch_path=str(folder / record["file"]))] * repeats
        return records

    def __getitem__(self, index: int) -> dict:
        """Give a batch of one."""
        return self.__getitems__([index])

    def __getitems__(self, indices: Sequence[int]) -> dict:
        """PyTorch's loader calls this in place of ``__getitem__``."""
        if not self.tensors:
            self._load()
        rows = self.rows[list(indices)].to(self.backgrounds.device, non_blocking=True)
        batch = {name: values[rows] for name, values in self.tensors.items()}
        drawn = torch.randint_like(rows, len(self.backgrounds))
        batch["backgrounds"] = self.tensors["inputs"][self.backgrounds[drawn]]
        batch = self.pipeline(batch)
        return dict(inputs=batch.pop("inputs"), data_samples=batch)

    def _load(self) -> None:
        records = list({record["patch_path"]: record for record in self.data_list}.values())
        row_of = {record["patch_path"]: row for row, record in enumerate(records)}
        self.rows = torch.tensor([row_of[record["patch_path"]] for record in self.data_list])
        backgrounds = [row for row, record in enumerate(records) if record["kind"] == "background"]
        if not backgrounds:
            raise InputError(
                f"{self.data_root}: no patch is a background, so no hand can be missed"
            )
        patches = np.empty((len(records), PATCH_SIZE, PATCH_SIZE, 3), np.uint8)
        with ThreadPoolExecutor(min(available_cores(), 4)) as pool:
            loaded = tqdm(pool.map(load_patch, records), "Loading hands", len(records))
            for row, patch in enumerate(loaded):
                patches[row] = patch
        tensors = dict(hand_targets(records), inputs=torch.from_numpy(patches).permute(0, 3, 1, 2))
        self.tensors = {name: values.to(get_device()) for name, values in tensors.items()}
        self.backgrounds = torch.tensor(backgrounds, device=get_device())
