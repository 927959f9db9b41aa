"""The error that bad input raises."""

from importlib.util import find_spec


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the file, then the cause."""


def require(module: str, extra: str, needed_by: object) -> None:
    """Name the extra that supplies a module, if the module is missing."""
    if find_spec(module) is None:
        raise InputError(f'{needed_by} needs the extra "{extra}": pip install ".[{extra}]"')
