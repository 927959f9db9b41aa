"""Modules that upstream imports and its wheels lack."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _raising_by_name(reason: str) -> Callable[[Any], None]:
    """Fill a module so that any name imports, and fails only when it is called."""

    def fill(module: Any) -> None:
        def lookup(name: str) -> Callable[..., None]:
            if name.startswith("__"):
                raise AttributeError(name)

            def missing(*args: Any, **kwargs: Any) -> None:
                raise NotImplementedError(f"{module.__name__}.{name} {reason}")

            return missing

        module.__getattr__ = lookup

    return fill


def _nms(boxes: Any, scores: Any, iou_threshold: float, offset: int) -> Any:
    from torchvision.ops import nms

    return nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)


def _mmcv_ext(module: Any) -> None:
    _raising_by_name("needs a compiled mmcv in place of mmcv-lite")(module)
    module.nms = _nms


def _alias_of(original: str) -> Callable[[Any], None]:
    def fill(module: Any) -> None:
        module.__getattr__ = import_module(original).__getattribute__

    return fill


_not_in_wheel = _raising_by_name("is missing from mmaction2's wheel")

# Used only where no real module is found, so a compiled mmcv wins.
LAST_RESORTS = {
    "mmcv._ext": _mmcv_ext,
    "mmaction.models.localizers.drn": _not_in_wheel,
    "mmaction.models.localizers.drn.drn": _not_in_wheel,
    # mmdeploy looks for every codebase inside itself, and warns.
    "mmdeploy.codebase.mmhri": _alias_of("mmhri"),
    "mmdeploy.codebase.mmhri.deploy": _alias_of("mmhri.deploy"),
    # xtcocotools does not build on Python 3.12 and later.
    "xtcocotools": _alias_of("pycocotools"),
    "xtcocotools.coco": _alias_of("mmhri.compat.keypoint_eval"),
    "xtcocotools.cocoeval": _alias_of("mmhri.compat.keypoint_eval"),
    "xtcocotools.mask": _alias_of("pycocotools.mask"),
}
