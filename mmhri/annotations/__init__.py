"""Readers for human-object annotations. They need NumPy alone, and SciPy for MATLAB files."""

from __future__ import annotations

from mmhri.annotations.hico import read_hico
from mmhri.annotations.json_lines import read_json_lines
from mmhri.annotations.research import per_image_table, ppdm_table
from mmhri.annotations.table import TripletTable
from mmhri.annotations.vcoco import read_vcoco
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, existing, read_json

__all__ = ["TripletTable", "read_hico", "read_json_lines", "read_triplets", "read_vcoco"]


def read_triplets(path: PathLike) -> TripletTable:
    """Read our own layout, the per-image one or PPDM's. A folder stands for its only such file."""
    file = existing(path)
    if file.is_dir():
        found = sorted(p for p in file.iterdir() if p.suffix.lower() in (".jsonl", ".json"))
        if len(found) != 1:
            names = ", ".join(p.name for p in found) or "no .jsonl or .json file"
            raise InputError(f"{path}: holds {names}; name one file")
        file = found[0]
    if file.suffix.lower() != ".json":
        return read_json_lines(file)
    content = read_json(file)
    if isinstance(content, list):
        with blamed_on(file, "in PPDM's layout"):
            return ppdm_table(content)
    with blamed_on(file, "a per-image HOI file"):
        return per_image_table(content)
