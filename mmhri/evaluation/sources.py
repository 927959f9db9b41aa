"""Telling which of the truth's recordings or pictures a prediction's ``source`` means."""

from __future__ import annotations

import re
import unicodedata
from typing import Iterable

from mmhri.runtime.errors import InputError

AMBIGUOUS = -1


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[\\/]", unicodedata.normalize("NFC", name))
    return tuple(part for part in parts if part not in ("", "."))


class SourceNames:
    """One name means another when either is the other's end, with or without its suffix."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.whole = {_parts(name): index for index, name in enumerate(self.names)}
        self.ends: dict[tuple[str, ...], int] = {}
        self.taken: dict[int, str] = {}
        for parts, index in self.whole.items():
            for end in (parts[start:] for start in range(1, len(parts))):
                self.ends[end] = AMBIGUOUS if end in self.ends else index

    def find(self, source: str) -> int | None:
        parts = _parts(source) or ("",)
        bare = (*parts[:-1], parts[-1].rpartition(".")[0])
        spellings = (each[start:] for start in range(len(parts)) for each in (parts, bare))
        index = next((self.whole[s] for s in spellings if s in self.whole), self.ends.get(parts))
        if index == AMBIGUOUS:
            raise InputError(f"{source} could mean several of the truth's files; give its folder")
        if index is not None and _parts(self.taken.setdefault(index, source)) != _parts(source):
            raise InputError(f"{source} is the second source that {self.names[index]} could mean")
        return index
