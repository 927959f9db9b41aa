"""Children of mmengine's registries, with the scope ``mmhri``."""

from __future__ import annotations

from typing import Any

from mmengine import registry as root
from mmengine.registry import Registry


def _child(parent: Registry, package: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmhri", locations=[f"mmhri.{package}"])


RUNNERS = _child(root.RUNNERS, "engine")
RUNNER_CONSTRUCTORS = _child(root.RUNNER_CONSTRUCTORS, "engine")
LOOPS = _child(root.LOOPS, "engine")
HOOKS = _child(root.HOOKS, "engine")
LOG_PROCESSORS = _child(root.LOG_PROCESSORS, "engine")
OPTIMIZERS = _child(root.OPTIMIZERS, "engine")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, "engine")
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, "engine")
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, "engine")
DATASETS = _child(root.DATASETS, "datasets")
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, "datasets")
TRANSFORMS = _child(root.TRANSFORMS, "datasets")
FUNCTIONS = _child(root.FUNCTIONS, "datasets")
MODELS = _child(root.MODELS, "models")
MODEL_WRAPPERS = _child(root.MODEL_WRAPPERS, "models")
WEIGHT_INITIALIZERS = _child(root.WEIGHT_INITIALIZERS, "models")
TASK_UTILS = _child(root.TASK_UTILS, "models")
METRICS = _child(root.METRICS, "evaluation.metrics")
EVALUATOR = _child(root.EVALUATOR, "evaluation.metrics")
VISUALIZERS = _child(root.VISUALIZERS, "visualization")
VISBACKENDS = _child(root.VISBACKENDS, "visualization")
INFERENCERS = _child(root.INFERENCERS, "apis")


def build_optional(config: dict | None, **arguments: Any) -> Any:
    """Build a model's part, or give None where a config leaves it out."""
    return None if config is None else MODELS.build(dict(config, **arguments))
