"""What ``mmengine.hub`` expects of every OpenMMLab package."""

import mmengine

import mmhri.datasets
import mmhri.engine
import mmhri.evaluation.metrics
import mmhri.models
import mmhri.visualization  # noqa: F401 (importing these registers their components)


def register_all_modules(init_default_scope: bool = True) -> None:
    """Importing this module has registered them, so this only makes ``mmhri`` the default scope."""
    if init_default_scope:
        mmengine.init_default_scope("mmhri")
