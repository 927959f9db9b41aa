"""Training a teacher on a pretrained trunk, and letting one network choose another's examples."""

from __future__ import annotations

from typing import Any

from mmengine.hooks import Hook
from mmengine.optim import OptimWrapper
from mmengine.runner import Runner
from torch import nn

from mmhri.registry import HOOKS, OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS, OPTIMIZERS


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class TrunkRateConstructor:
    """Gives the backbones ``paramwise_cfg["trunk_share"]`` of the learning rate.

    mmengine's own constructor makes a group of each tensor, which undoes a fused optimiser.
    """

    def __init__(self, optim_wrapper_cfg: dict, paramwise_cfg: dict) -> None:
        self.config, self.trunk_share = dict(optim_wrapper_cfg), paramwise_cfg["trunk_share"]

    def __call__(self, model: nn.Module) -> OptimWrapper:
        config = self.config["optimizer"]
        trunk = [weight for name, weight in model.named_parameters() if "backbone." in name]
        rest = [weight for name, weight in model.named_parameters() if "backbone." not in name]
        groups = [dict(params=rest), dict(params=trunk, lr=self.trunk_share * config["lr"])]
        optimizer = OPTIMIZERS.build(config, default_args=dict(params=groups))
        return OPTIM_WRAPPERS.build(dict(self.config, optimizer=optimizer))


@HOOKS.register_module()
class LocatePeopleHook(Hook):
    """Has ``PeopleNet``'s teacher find the people in the pictures that have no labels."""

    def before_train(self, runner: Runner) -> None:
        model: Any = runner.model
        runner.train_dataloader.dataset.locate_people(model.teacher().surest_person)


@HOOKS.register_module()
class ProposalsHook(Hook):
    """Has ``PeopleNet``'s finder, as it is when training starts, place crops for the pose stage.

    Args:
        scenes: How many views of the training pictures the finder is shown.
    """

    def __init__(self, scenes: int) -> None:
        self.scenes = scenes

    def before_train(self, runner: Runner) -> None:
        model: Any = runner.model
        dataset = runner.train_dataloader.dataset
        dataset.take_proposals(model.eval().proposals, self.scenes)
        counts = {kind: len(squares.side) for kind, squares in dataset.proposed.items()}
        runner.logger.info(f"The finder proposed {counts}")
