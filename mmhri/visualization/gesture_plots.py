"""Why a gesture fired: the paper's Figures 4 and 7, for any stream."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mmhri.runtime.gestures.clock import RATE
from mmhri.runtime.gestures.triggers import TriggerSettings, new_trigger
from mmhri.runtime.people.joints import BONES, NECK

POSES = 10


def _draw_timeline(
    axes: Sequence[Axes], scores: np.ndarray, settings: TriggerSettings, classes: Sequence[str]
) -> list[int]:
    """Draw scores above accumulators, mark the triggers on both, and give the triggers' ticks."""
    trigger, levels, fired = new_trigger(settings), np.zeros(scores.shape), []
    for tick, row in enumerate(scores):
        if trigger.update(row.tolist()) is not None:
            fired.append(tick)
        for label, level in trigger.levels.items():
            levels[tick, label] = level / settings.caps[label]
    seconds = np.arange(len(scores)) / RATE
    for label in np.flatnonzero(scores.max(0) > 0.1).tolist():
        name = classes[label].replace("$", r"\$")
        [line] = axes[0].plot(seconds, scores[:, label], label=name)
        axes[1].plot(seconds, levels[:, label], color=line.get_color())
        own = [seconds[tick] for tick in fired if scores[tick].argmax() == label]
        axes[1].plot(own, [0.5] * len(own), "v", color=line.get_color(), markersize=10)
        axes[0].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    bars = {"score": settings.threshold, "accumulator / cap": 0.5}  # a class fires at half its cap
    for axis, (title, bar) in zip(axes, bars.items(), strict=True):
        axis.axhline(bar, color="grey", linestyle=":")
        axis.set(ylabel=title, ylim=(-0.05, 1.05), xlim=(0, len(scores) / RATE))
    axes[1].set_xlabel("seconds (a triangle is a trigger)")
    return fired


def _draw_attention(axis: Axes, skeletons: np.ndarray, mask: np.ndarray, ticks: np.ndarray) -> None:
    xy = skeletons[..., :2] - skeletons[:, [NECK], :2]
    xy, low, spread = xy / max(2.1 * np.abs(xy).max(), 1e-9), mask.min(), max(np.ptp(mask), 1e-9)
    for place, tick in enumerate(ticks):
        points, weight = xy[tick] + (place, 0), (mask[tick] - low) / spread
        for bone in BONES:
            axis.plot(*points[list(bone)].T, color="grey", linewidth=1)
        (x, y), sizes = points.T, 8 + 110 * weight**2
        axis.scatter(x, y, sizes, weight, cmap="plasma", vmin=0, vmax=1, zorder=3)
    axis.set_xticks(range(len(ticks)), [f"{tick / RATE:.1f} s" for tick in ticks])
    axis.set(
        yticks=[], ylim=(0.55, -0.55), aspect="equal", title="LSTA: larger and brighter is more"
    )


def gesture_figure(
    skeletons: np.ndarray,
    scores: np.ndarray,
    attention: np.ndarray | None,
    settings: TriggerSettings,
    classes: Sequence[str],
) -> Figure:
    """Draw (T, 10, 4) skeletons, their (T, classes) scores and LSTA's (T, 10) mask, if any."""
    figure = Figure((12, 5 if attention is None else 7), layout="constrained")
    axes = figure.subplots(2 if attention is None else 3)
    fired = _draw_timeline(axes[-2:], scores, settings, classes)[:POSES]
    if attention is not None:
        between = np.linspace(0, len(scores) - 1, POSES - len(fired)).astype(int)
        _draw_attention(axes[0], skeletons, attention, np.union1d(fired, between).astype(int))
    return figure


def timeline_figure(
    scores: np.ndarray, settings: TriggerSettings, classes: Sequence[str], spans: np.ndarray
) -> Figure:
    """Draw (T, classes) scores and their triggers, and shade (N, 2) true spans in ticks."""
    figure = gesture_figure(np.zeros(0), scores, None, settings, classes)
    for axis in figure.axes:
        for start, end in spans / RATE:
            axis.axvspan(start, end, color="grey", alpha=0.15)
    return figure
