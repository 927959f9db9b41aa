"""Reading where a DETR's queries looked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor


@contextmanager
def decoder_attention(model: Any) -> Iterator[Callable[[], Tensor]]:
    """Give a function for the last layer's latest (batch, queries, rows, columns) maps."""
    attention = model.decoder.layers[-1].cross_attn.attn
    seen: dict[str, Any] = {}

    def maps() -> Tensor:
        weights = attention.forward(**dict(seen["inputs"], need_weights=True))[1]
        return weights.unflatten(-1, seen["grid"])

    inputs_hook = attention.register_forward_pre_hook(
        lambda _, args, kwargs: seen.update(inputs=kwargs), with_kwargs=True
    )
    grid_hook = model.neck.register_forward_hook(
        lambda _, args, out: seen.update(grid=out[-1].shape[2:])
    )
    with inputs_hook, grid_hook:
        yield maps
