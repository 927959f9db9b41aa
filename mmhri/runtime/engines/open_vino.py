"""OpenVINO on the CPU."""

from __future__ import annotations

import sys
from functools import lru_cache
from typing import Any

from mmhri.runtime.engines import Engine, load_failure


@lru_cache(maxsize=1)
def _core() -> Any:
    # OpenVINO imports its converter if it can, and importing the converter sends telemetry.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def load(graph: bytes, threads: int) -> Engine:
    core = _core()
    # Left alone, it would use bfloat16 where it can. Precision is the graph's to say.
    settings = dict(INFERENCE_NUM_THREADS=threads, INFERENCE_PRECISION_HINT="f32")
    settings["ENABLE_CPU_PINNING"] = False
    try:
        request = core.compile_model(core.read_model(graph), "CPU", settings).create_infer_request()
    except RuntimeError as error:
        raise load_failure("OpenVINO", error) from error
    return lambda *inputs: list(request.infer(list(inputs), share_inputs=True).values())
