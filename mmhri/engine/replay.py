"""Training steps that a GPU replays from a CUDA graph, with no Python in them."""

from collections.abc import Callable

import torch

WARM_UP_STEPS = 3  # as PyTorch's notes on CUDA graphs advise


class ReplayedStep:
    """Calls ``step``, which takes nothing and keeps to the same tensors and shapes.

    On a GPU it is captured after a few calls, and then replayed on a stream of its own, so that the
    steps of several small models overlap. Synchronise the device before reading what they wrote.
    """

    def __init__(self, step: Callable[[], None]) -> None:
        self.step, self.calls = step, 0
        self.stream = torch.cuda.Stream() if torch.cuda.is_available() else None
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if self.stream is None:
            return self.step()
        if self.calls == 0:
            torch.cuda.synchronize()  # the step's tensors were made on another stream
        if self.calls == WARM_UP_STEPS:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.step()
        self.calls += 1
        with torch.cuda.stream(self.stream):
            return self.step() if self.graph is None else self.graph.replay()
