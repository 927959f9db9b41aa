"""Putting taught gestures and the default ones in one bundle, for ``AddingScorer`` to run."""

from __future__ import annotations

from collections.abc import Sequence

from mmhri.annotations.spans import plain_label
from mmhri.runtime.engines.bundle import Bundle


def kept_gestures(default: Bundle, taught: Sequence[str]) -> list[str]:
    """A taught gesture replaces the default one of the same name."""
    replaced = set(map(plain_label, taught))
    return [name for name in default.settings["classes"] if plain_label(name) not in replaced]


def with_default_gestures(taught: Bundle, default: Bundle) -> Bundle:
    """Join the two. Each class keeps its own model's threshold and cap."""
    own, other = taught.settings, default.settings
    names = kept_gestures(default, own["classes"])
    kept = [other["classes"].index(name) for name in names]
    own_trigger, other_trigger = own["trigger"], other["trigger"]
    thresholds = [own_trigger["threshold"]] * len(own["classes"])
    thresholds += [other_trigger["threshold"]] * len(kept)
    caps = own_trigger["caps"] + [other_trigger["caps"][index] for index in kept]
    settings = dict(
        own,
        classes=own["classes"] + names,
        trigger=dict(own_trigger, caps=caps),
        thresholds=thresholds,
        default=dict(streaming=other["streaming"], kept=kept),
    )
    return Bundle(taught.task, settings, dict(taught.graphs, default=default.graphs["scores"]))
