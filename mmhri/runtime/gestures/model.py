"""A gestures bundle, loaded once and shared by everybody's recogniser."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Mapping, Sequence

import numpy as np

from mmhri.runtime.engines import load_network
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.gestures.scorers import (
    Network,
    Scores,
    Streaming,
    StreamScorer,
    Ticks,
    WindowScorer,
)
from mmhri.runtime.gestures.triggers import TriggerSettings
from mmhri.runtime.gestures.windows import Windowing

ARM_OUTPUTS = 2  # after its classes, a network may score whether the left and the right arm act
STRICTEST = 0.995  # the threshold at sensitivity 0
READIEST = 0.2  # the threshold at sensitivity 1, as a share of the shipped one


@dataclass(frozen=True)
class LoadedNetwork:
    """A network, and how it is run."""

    run: Network
    layout: Windowing | Streaming

    @classmethod
    def load(cls, graph: bytes, settings: Mapping, backend: str) -> LoadedNetwork:
        run = load_network(graph, backend)
        if "streaming" in settings:
            return cls(run, Streaming(**settings["streaming"]))
        return cls(run, Windowing(**settings["windowing"]))

    def scorer(self) -> WindowScorer | StreamScorer:
        if isinstance(self.layout, Streaming):
            return StreamScorer(self.run, self.layout)
        return WindowScorer(self.run, self.layout)


class AddingScorer:
    """Scores taught gestures beside those that were kept from the default model.

    Each has its own network, so teaching cannot make the default one forget. While the taught one
    sees an arm at work on one of its gestures, the default one is hushed, so that a taught salute
    is not also a raised hand.

    Args:
        kept: Which of the default network's classes are kept.
    """

    def __init__(self, taught: LoadedNetwork, default: LoadedNetwork, kept: Sequence[int]) -> None:
        self.scorers = [taught.scorer(), default.scorer()]
        self.kept = kept

    def update(self, skeletons: Ticks, hands: Ticks, patience: int) -> Scores:
        each = [scorer.update(skeletons, hands, patience) for scorer in self.scorers]
        return [self._joined(taught, default) for taught, default in zip(*each)]

    def _joined(self, taught: list[float], default: list[float]) -> list[float]:
        taught_arms, default_arms = taught[-ARM_OUTPUTS:], default[-ARM_OUTPUTS:]
        share = 1 - max(taught_arms)
        kept = [share * default[index] for index in self.kept]
        arms = [max(own, share * other) for own, other in zip(taught_arms, default_arms)]
        return taught[:-ARM_OUTPUTS] + kept + arms


class GestureModel:
    """The networks, the class names, and the settings that may change while it runs.

    Args:
        default: The default network and the classes that are kept of it, if gestures were added.
        thresholds: One for each class, in place of the trigger's own.

    Attributes:
        enabled: The gestures that are reported. One that is off is still recognised, so that its
            motion is not taken for another.
        thresholds: The score that each class needs now. Every trigger reads this one list.
    """

    def __init__(
        self,
        network: LoadedNetwork,
        classes: Sequence[str],
        settings: TriggerSettings,
        default: tuple[LoadedNetwork, Sequence[int]] | None = None,
        thresholds: Sequence[float] | None = None,
    ) -> None:
        self.network, self.default = network, default
        self.classes, self.settings = list(classes), settings
        self.enabled = set(classes)
        self.shipped_thresholds = thresholds or [settings.threshold] * len(classes)
        self.thresholds = list(self.shipped_thresholds)

    @classmethod
    def from_bundle(cls, bundle: Bundle, backend: str = "auto") -> GestureModel:
        settings, default = bundle.settings, None
        network = LoadedNetwork.load(bundle.graphs["scores"], settings, backend)
        if "default" in settings:
            other = LoadedNetwork.load(bundle.graphs["default"], settings["default"], backend)
            default = other, settings["default"]["kept"]
        trigger = TriggerSettings(**settings["trigger"])
        return cls(network, settings["classes"], trigger, default, settings.get("thresholds"))

    def scorer(self) -> WindowScorer | StreamScorer | AddingScorer:
        """Start a new stream."""
        if self.default is None:
            return self.network.scorer()
        return AddingScorer(self.network, *self.default)

    def enable(self, labels: Iterable[str] | None) -> None:
        """Report only these gestures, or all for None."""
        labels = list(self.classes if labels is None else labels)
        self._check(labels)
        self.enabled = set(labels)

    def set_sensitivity(self, sensitivities: Mapping[str, float]) -> None:
        """Say how readily some gestures fire: from 0, through 0.5 as shipped, to 1."""
        self._check(sensitivities)
        for label, value in sensitivities.items():
            if not 0 <= value <= 1:
                raise InputError(f"expected a sensitivity from 0 to 1 for {label}, got {value}")
        for label, value in sensitivities.items():
            index = self.classes.index(label)
            shipped = self.shipped_thresholds[index]
            thresholds = (max(STRICTEST, shipped), shipped, READIEST * shipped)
            self.thresholds[index] = float(np.interp(value, (0, 0.5, 1), thresholds))

    def _check(self, labels: Iterable[str]) -> None:
        for label in labels:
            if label not in self.classes:
                known = ", ".join(self.classes)
                raise InputError(f"the model has no gesture {label}; it has {known}")
