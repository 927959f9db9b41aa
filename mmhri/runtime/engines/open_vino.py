"""OpenVINO on the CPU."""

from __future__ import annotations

import sys

from mmhri.runtime.engines import Engine
from mmhri.runtime.errors import InputError


def load(graph: bytes, threads: int) -> Engine:
    # OpenVINO imports its converter if it can, and importing the converter sends telemetry.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    core = openvino.Core()
    # Left alone, it would use bfloat16 where it can. Precision is the graph's to say.
    settings = dict(INFERENCE_NUM_THREADS=threads, INFERENCE_PRECISION_HINT="f32")
    settings["ENABLE_CPU_PINNING"] = False
    try:
        request = core.compile_model(core.read_model(graph), "CPU", settings).create_infer_request()
    except RuntimeError as error:
        raise InputError(
            f"OpenVINO cannot load its graph: {' '.join(str(error).split())}"
        ) from error
    return lambda *inputs: list(request.infer(list(inputs), share_inputs=True).values())
