"""Hooks and optimisers. Importing this registers them."""

from mmhri.engine import hooks, optimizers, runner

__all__ = ["hooks", "optimizers", "runner"]
