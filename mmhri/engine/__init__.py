"""Hooks and optimisers. Importing this registers them."""

from mmhri.engine import clock, hooks, optimizers, runner, teachers

__all__ = ["clock", "hooks", "optimizers", "runner", "teachers"]
