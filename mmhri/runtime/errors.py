"""The error that bad input raises."""

from importlib.util import find_spec

from mmhri.extras import install_advice


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the file, then the cause."""


def missing_extra(extra: str, needed_by: object) -> InputError:
    return InputError(f'{needed_by} needs the extra "{extra}": {install_advice(extra)}')


def require(module: str, extra: str, needed_by: object) -> None:
    """Say how to install the extra that supplies a module, if the module is missing."""
    if find_spec(module) is None:
        raise missing_extra(extra, needed_by)
