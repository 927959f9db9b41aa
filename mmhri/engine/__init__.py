"""Hooks, optimisers, runners and the model zoo. Importing this registers them."""

from mmhri.engine import clock, hooks, optimizers, runner, teachers, visualization_hook, zoo

__all__ = ["clock", "hooks", "optimizers", "runner", "teachers", "visualization_hook", "zoo"]
