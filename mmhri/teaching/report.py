"""What a user needs to know after teaching: how well it went, and what to record next."""

from __future__ import annotations

import warnings
from collections import Counter
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from mmhri.evaluation.triggers import ScoredStream, clip_accuracy, tally_streams
from mmhri.runtime.gestures.triggers import TriggerSettings
from mmhri.runtime.outputs.pictures import write_drawing
from mmhri.teaching.examples import Example

ENOUGH_EXAMPLES, GOOD_RECALL, MIXED_UP = 5, 0.6, 0.25


class Report:
    def __init__(
        self,
        examples: list[Example],
        classes: list[str],
        streams: list[ScoredStream],
        settings: TriggerSettings,
        twins: dict[str, str] | None,
    ) -> None:
        self.twins = twins
        self.classes, self.counts = classes, Counter(example.label for example in examples)
        self.held_out = sum(example.held_out for example in examples)
        self.tally = tally_streams(streams, settings)
        untimed = not any(example.span for example in examples)
        self.accuracy = clip_accuracy(streams, settings) if untimed else None
        order = [*range(len(classes)), None]
        self.confusion = np.array([[self.tally.confusion[a, b] for b in order] for a in order])

    def _advice(self) -> list[str]:
        tried, lines = self.confusion.sum(1), []
        for index, name in enumerate(self.classes):
            hits, count = self.confusion[index, index], self.counts[name]
            if count < ENOUGH_EXAMPLES or hits < GOOD_RECALL * tried[index]:
                checked = f"{hits} of {tried[index]} found" if tried[index] else "none held out"
                lines.append(f"{name} needs more examples: it has {count}; {checked}")
        for a, b in combinations(range(len(self.classes)), 2):
            swaps = self.confusion[a, b] + self.confusion[b, a]
            if swaps >= max(MIXED_UP * (tried[a] + tried[b]), 2):
                lines.append(
                    f"{self.classes[a]} and {self.classes[b]} were mixed up {swaps} times. If only "
                    "the hand's shape differs, record nearer to the camera"
                )
        if self.twins is not None:
            pairs = [f"{a} and {b}" for a, b in sorted(self.twins.items()) if a < b]
            mirrors = f"; these are mirror images: {', '.join(pairs)}" if pairs else ""
            lines.append(f"The examples use both hands, so either hand counts{mirrors}")
        if not self.counts[None]:
            lines.append("Add a folder named none with everyday motion, against false triggers")
        return lines

    def text(self) -> str:
        tally = self.tally
        scores = f"precision {100 * tally.precision:.0f}%, recall {100 * tally.recall:.0f}%"
        if self.accuracy is not None:
            scores += f", clip accuracy {100 * self.accuracy:.0f}%"
        on = (
            f"{self.held_out} held-out examples"
            if self.held_out
            else "the training examples (too few to hold out)"
        )
        return "\n".join([f"On {on}: {scores}", *(f"- {line}" for line in self._advice())])

    def save_picture(self, path: Path) -> None:
        names = [f"{i} {name}".replace("$", r"\$") for i, name in enumerate(self.classes, 1)]
        names.append("no gesture")
        figure = Figure((3 + 0.45 * len(names),) * 2, layout="constrained")
        axis = figure.subplots()
        shares = self.confusion / np.maximum(self.confusion.sum(1, keepdims=True), 1)
        axis.imshow(shares, cmap="Blues", vmin=0, vmax=1.8)
        for row, column in np.argwhere(self.confusion):
            axis.text(column, row, self.confusion[row, column], ha="center", va="center")
        axis.set_xticks(range(len(names)), names, rotation=90)
        axis.set_yticks(range(len(names)), names)
        axis.set(xlabel="reported", ylabel="performed")
        canvas = FigureCanvasAgg(figure)
        with warnings.catch_warnings():
            # A label in a script that the font lacks still has its number.
            warnings.filterwarnings("ignore", "Glyph")
            canvas.draw()
        write_drawing(path, cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR))
