"""What all of our data sets share."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset

from mmhri.registry import DATASETS
from mmhri.runtime.errors import InputError

PARTS = ("all", "fit", "held_out")


def fresh_rng() -> np.random.Generator:
    """Give a generator that follows the global seed, which is the one that runners set."""
    return np.random.default_rng(np.random.randint(2**31))


class SplitDataset(BaseDataset):
    """A data set that can set part of itself aside, so that settings are never chosen on test data.

    Args:
        part: ``all``, ``fit`` or ``held_out``. Samples with the same ``group`` stay together.
        hold_out_every: About one group in this many is held out.
    """

    def __init__(self, part: str = "all", hold_out_every: int = 16, **kwargs: Any) -> None:
        if part not in PARTS:
            raise InputError(f"expected part to be one of {', '.join(PARTS)}, got {part!r}")
        self.part, self.hold_out_every = part, hold_out_every
        super().__init__(**kwargs)

    def filter_data(self) -> list[dict]:
        def part_of(sample: dict) -> str:
            held = zlib.crc32(str(sample["group"]).encode()) % self.hold_out_every == 0
            return "held_out" if held else "fit"

        kept = [s for s in self.data_list if self.part == "all" or part_of(s) == self.part]
        if not kept:
            place = self.ann_file or self.data_root
            raise InputError(f"{place}: holds no usable sample (part={self.part!r})")
        return kept


@DATASETS.register_module()
class MixedDataset:
    """Several data sets in set proportions. The first gives the class names.

    Args:
        counts: Samples an epoch from each, drawn at random; None takes each sample once.
    """

    def __init__(self, datasets: Sequence[dict], counts: Sequence[int | None]) -> None:
        if len(datasets) != len(counts):
            raise InputError(f"expected {len(datasets)} counts, one a data set, got {len(counts)}")
        first = DATASETS.build(datasets[0])
        self.metainfo = first.metainfo
        # Files of interactions each number their own classes, unless they are given names.
        names = {kind: self.metainfo[kind] for kind in {"objects", "verbs"} & self.metainfo.keys()}
        shared = dict(metainfo=names) if names else {}
        self.datasets = [first, *(DATASETS.build({**shared, **other}) for other in datasets[1:])]
        if names:
            self.metainfo["pairs"] = sorted({p for d in self.datasets for p in d.metainfo["pairs"]})
        self.slots = [
            (dataset, index if count is None else None)
            for dataset, count in zip(self.datasets, counts, strict=True)
            for index in range(len(dataset) if count is None else count)
        ]

    def __len__(self) -> int:
        return len(self.slots)

    def _draw(self, slot: int) -> tuple[BaseDataset, int]:
        dataset, index = self.slots[slot]
        return dataset, np.random.randint(len(dataset)) if index is None else index

    def get_data_info(self, slot: int) -> dict:
        dataset, index = self._draw(slot)
        return dataset.get_data_info(index)

    def __getitem__(self, slot: int) -> dict:
        dataset, index = self._draw(slot)
        return dataset[index]
