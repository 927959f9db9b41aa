"""Changes to upstream modules, each applied as its module is imported."""

from __future__ import annotations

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


PATCHES = {
    "mmengine.config.utils": _list_mmhri,
    "mmaction.utils.dependency": _skip_multimodal,
}
