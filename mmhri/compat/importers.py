"""Import hooks: one supplies missing modules, the other patches modules as they load."""

from __future__ import annotations

from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False  # importing typing would slow every interpreter start
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from types import ModuleType
    from typing import Any

    Fixes = Mapping[str, Callable[[ModuleType], None]]


class StandInImporter:
    """Makes each named module by calling its function on an empty one."""

    def __init__(self, fillers: Fixes) -> None:
        self.fillers = fillers

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.fillers:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.fillers[module.__name__](module)


class PatchingImporter:
    """Calls each named module's function on it, just after the module has run."""

    def __init__(self, patches: Fixes) -> None:
        self.patches = patches

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self.patches else None
        if spec is None:
            return None
        loader: Any = spec.loader
        run = loader.exec_module

        def run_and_patch(module: ModuleType) -> None:
            run(module)
            self.patches[name](module)

        loader.exec_module = run_and_patch
        return spec
