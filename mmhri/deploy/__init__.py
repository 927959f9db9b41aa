"""The mmdeploy codebase ``mmhri``. Importing this registers it."""

from mmhri.deploy import codebase, tasks

__all__ = ["codebase", "tasks"]
