"""Changes to upstream modules, each applied as its module is imported."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _list_mmhri(config_utils: Any) -> None:
    """Open mmengine's closed list of packages, for ``mmhri::`` bases and look-up by name."""
    config_utils.MODULE2PACKAGE["mmhri"] = "mmhri"


def _skip_multimodal(dependency: Any) -> None:
    """mmaction2's VindLU imports names that transformers 5 removed."""
    if dependency.satisfy_requirement("transformers>=5"):
        dependency.WITH_MULTIMODAL = False


def _keep_imports(rewriter: Any) -> None:
    """mmdeploy imports by ``exec`` within functions, which binds nothing from Python 3.13 on."""

    def execute(statement: str) -> None:
        importing = statement.startswith("import ")
        exec(statement, vars(rewriter), None if importing else sys._getframe(1).f_locals)

    rewriter.exec = execute


def _export_without_a_gpu(utils: Any) -> None:
    """mmdeploy wants a GPU for TensorRT configs. Our engines are built later, on the robot."""
    check = utils.check_backend_device

    def check_others(deploy_cfg: Any, device: str) -> None:
        if deploy_cfg["codebase_config"]["type"] != "mmhri":
            check(deploy_cfg, device)

    utils.check_backend_device = check_others


def _supply_find_loader(caller: Any) -> None:
    """mmengine and mmcv look for compiled operators with a function that Python 3.14 removed."""
    from importlib.util import find_spec
    from types import SimpleNamespace

    caller.pkgutil = SimpleNamespace(find_loader=find_spec)


def _restore_numpy_names(caller: Any) -> None:
    """mmaction2 uses three names that NumPy 2 removed."""
    from types import ModuleType

    numpy = caller.np
    caller.np = ModuleType("numpy")  # for this caller alone; other names come from the real one
    vars(caller.np).update(Inf=numpy.inf, trapz=numpy.trapezoid, in1d=numpy.isin)
    caller.np.__getattr__ = numpy.__getattribute__


def _find_editable_install(utils: Any) -> None:
    """mim looks for a package in site-packages, where an editable install has no folder."""
    from pathlib import Path

    find, ours = utils.get_installed_path, str(Path(__file__).parents[1])
    utils.get_installed_path = lambda package: ours if package == "mmhri" else find(package)


PATCHES = {
    "mim.utils.utils": _find_editable_install,
    "mmcv.utils.ext_loader": _supply_find_loader,
    "mmengine.utils.dl_utils.misc": _supply_find_loader,
    "mmdeploy.apis.utils.utils": _export_without_a_gpu,
    "mmdeploy.core.rewriters.function_rewriter": _keep_imports,
    "mmdeploy.core.rewriters.rewriter_utils": _keep_imports,
    "mmengine.config.utils": _list_mmhri,
    "mmaction.utils.dependency": _skip_multimodal,
    "mmaction.datasets.transforms.pose_transforms": _restore_numpy_names,
    "mmaction.evaluation.functional.accuracy": _restore_numpy_names,
    "mmaction.evaluation.metrics.multimodal_metric": _restore_numpy_names,
}
