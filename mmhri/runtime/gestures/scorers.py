"""From ticks to scores: the two ways in which a bundle's network is run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, List, Sequence, Union

import numpy as np

from mmhri.runtime.gestures.windows import SlidingWindow, Windowing

Network = Callable[[np.ndarray], np.ndarray]
Ticks = Union[Sequence[np.ndarray], np.ndarray]
Scores = List[List[float]]  # for each tick, oldest first, a score for each of the network's outputs
SKELETON_COLUMNS = 40


class WindowScorer:
    """Runs a network over a whole window of skeletons each time, as the paper does.

    Args:
        network: A (1, length, 10, 4) window to its (1, ticks, classes) kept scores.
    """

    def __init__(self, network: Network, windowing: Windowing) -> None:
        self.network, self.windowing = network, windowing
        self.window = SlidingWindow(windowing)
        self.scored = 0

    def update(self, skeletons: Ticks, hands: Ticks, patience: int) -> Scores:
        """Give the scores that these ticks make known."""
        scores: Scores = []
        for count, skeleton in enumerate(skeletons, 1):
            window = self.window.update(skeleton)
            owed = self.window.seen - self.windowing.lookahead - self.scored
            # A first frame is the slowest, having had to find the person, and can fire nothing.
            more_soon = count < len(skeletons) or self.window.seen == 1
            can_wait = more_soon and owed <= self.windowing.backlog
            if window is not None and owed > 0 and not can_wait:
                self.scored += owed
                scores += self.network(window)[0, -owed:].tolist()
        return scores


@dataclass(frozen=True)
class Streaming:
    """The layout of a causal network's table, which has a row for each tick.

    A row holds the tick's skeleton, its hands, and its memory: what the network's layers computed
    for it. One pass reads ``past + block`` rows. For each of the last ``block`` it gives the scores
    and then the memory, so no tick's layers are computed again once it has left the block.

    Attributes:
        hand_columns: How many columns the two hands take; 0 if the network has no use for them.
        memory_columns: How many the memory takes.
        depth: How many layers in turn read the memory of the layer before.
    """

    past: int
    block: int
    hand_columns: int
    memory_columns: int
    depth: int

    @property
    def rows(self) -> int:
        return self.past + self.block

    @property
    def input_columns(self) -> int:
        return SKELETON_COLUMNS + self.hand_columns


class StreamScorer:
    """Runs a causal network on the newest ticks alone.

    Args:
        network: A (1, rows, columns) table to (1, block, outputs + memory columns).
    """

    def __init__(self, network: Network, streaming: Streaming) -> None:
        self.network, self.streaming = network, streaming
        columns = streaming.input_columns + streaming.memory_columns
        # With room to spare, the rows need to be moved up only now and then.
        self.table = np.zeros((2 * streaming.rows, columns), np.float32)
        self.end = 0  # the row after the newest
        self.owed = 0  # the newest rows, which have no memory yet
        self.has_past = False

    def update(self, skeletons: Ticks, hands: Ticks, patience: int) -> Scores:
        """Give the scores of these ticks and of those that waited.

        Args:
            patience: Ticks wait, to share a pass, while there are fewer of them than this.
        """
        scores: Scores = []
        for skeleton, hand in zip(skeletons, hands):
            self._append(skeleton, hand)
            if self.owed == self.streaming.block:
                scores += self._score()
        if self.owed and self.owed + len(scores) >= patience:
            scores += self._score()
        return scores

    def _append(self, skeleton: np.ndarray, hands: np.ndarray) -> None:
        layout = self.streaming
        if self.end == len(self.table):
            self.table[: layout.rows] = self.table[-layout.rows :]
            self.end = layout.rows
        row = self.table[self.end]
        row[:SKELETON_COLUMNS] = skeleton.ravel()
        if layout.hand_columns:
            row[SKELETON_COLUMNS : layout.input_columns] = hands.ravel()
        self.end += 1
        self.owed += 1
        if self.end == 1:  # as if the first pose had always been held
            self.end = layout.rows
            self.table[: self.end] = row

    def _make_past(self) -> None:
        """Give the first pose's rows their memory. Each pass settles one layer.

        This waits for the first scores, since a first frame is slow enough with finding the person.
        """
        layout = self.streaming
        for _ in range(layout.depth):
            memory = self._run(layout.rows)[-1, -layout.memory_columns :]
            self.table[: layout.rows, layout.input_columns :] = memory
        self.has_past = True

    def _run(self, end: int) -> np.ndarray:
        return self.network(self.table[None, end - self.streaming.rows : end])[0]

    def _score(self) -> Scores:
        layout = self.streaming
        if not self.has_past:
            self._make_past()
        outputs = self._run(self.end)[-self.owed :]  # (tick, scores and then memory)
        memory = outputs[:, -layout.memory_columns :]
        self.table[self.end - self.owed : self.end, layout.input_columns :] = memory
        self.owed = 0
        return outputs[:, : -layout.memory_columns].tolist()
