"""Hooks and optimisers. Importing this registers them."""

from mmhri.engine import hooks, optimizers

__all__ = ["hooks", "optimizers"]
