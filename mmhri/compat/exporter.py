"""What mmdeploy 1.3.1 needs to export our models on today's torch."""

from __future__ import annotations

from typing import Any

from aenum import extend_enum
from mmdeploy.core import FUNCTION_REWRITER
from mmdeploy.utils import Task


def add_task(name: str) -> None:
    """Open mmdeploy's closed list of tasks."""
    extend_enum(Task, name.upper(), name)


@FUNCTION_REWRITER.register_rewriter("torch.onnx.export")
def _export_by_tracing(model: Any, *args: Any, **kwargs: Any) -> Any:
    """mmdeploy's rewriters work only under the tracing exporter, which is no longer the default."""
    export = FUNCTION_REWRITER.get_context().origin_func
    return export(model, *args, dynamo=False, **getattr(model, "export_options", {}), **kwargs)
