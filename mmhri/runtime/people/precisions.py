"""Loading a pose bundle's graphs in the precision that suits the machine."""

from __future__ import annotations

from functools import lru_cache
from typing import Callable, NamedTuple

from mmhri.runtime.engines import (
    Engine,
    available_cores,
    fastest_backend,
    has_fast_int8,
    load_engine,
)
from mmhri.runtime.engines.bundle import INT8, Bundle


class Network(NamedTuple):
    """One graph twice: ``quick`` for video, and ``exact``, loaded when needed, for stills."""

    quick: Engine
    exact: Callable[[], Engine]

    @classmethod
    def of(cls, engine: Engine) -> Network:
        return cls(engine, lambda: engine)

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, name: str, backend: str = "auto", threads: int | None = None
    ) -> Network:
        """With ``auto`` on a CPU, video runs in INT8 if the bundle and the CPU can.

        Args:
            threads: By default one in INT8, where waking a second costs more than it saves, and
                otherwise two.
        """
        graph = bundle.graphs[name]

        @lru_cache(None)
        def exact() -> Engine:
            return load_engine(graph, backend, threads or min(available_cores(), 2))

        on_cpu = backend == "auto" and fastest_backend(len(graph)) == "onnxruntime"
        int8 = bundle.graphs.get(name + INT8)
        if on_cpu and int8 is not None and has_fast_int8(int8):
            return cls(load_engine(int8, backend, threads or 1), exact)
        return cls(exact(), exact)

    def engine(self, careful: bool) -> Engine:
        return self.exact() if careful else self.quick
