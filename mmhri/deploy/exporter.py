"""What mmdeploy 1.3.1 needs to export our models on today's torch."""

from __future__ import annotations

import warnings
from typing import Any

from aenum import extend_enum
from mmdeploy.core import FUNCTION_REWRITER
from mmdeploy.utils import Codebase, Task

if "MMHRI" not in Codebase.__members__:  # mmdeploy adds it itself, if it reads a config first
    extend_enum(Codebase, "MMHRI", "mmhri")


def add_task(name: str) -> None:
    """Open mmdeploy's closed list of tasks."""
    extend_enum(Task, name.upper(), name)


@FUNCTION_REWRITER.register_rewriter("torch.onnx.export")
def _export_by_tracing(model: Any, *args: Any, **kwargs: Any) -> Any:
    """mmdeploy's rewriters work only under the tracing exporter, which is no longer the default."""
    export = FUNCTION_REWRITER.get_context().origin_func
    options = getattr(model, "export_options", {})
    with warnings.catch_warnings():
        if options:  # ours: shapes are static by design, and the result is checked afterwards
            warnings.simplefilter("ignore")
        return export(model, *args, dynamo=False, **options, **kwargs)
