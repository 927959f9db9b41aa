"""Whether a user's gestures may be made with either hand, so that mirror images can teach too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from mmhri.datasets.streams import mirrored_label, mirrored_sample
from mmhri.runtime.people.joints import WRISTS, body_size

ONE_HANDED = 0.4  # body sizes between the heights of the wrists
DELIBERATE = 6  # this many examples, all with one hand, mean that the hand matters
EITHER_HAND = 0.25  # of the labels must have been shown with each hand
TWINS = 0.4  # the share of two labels' examples that must swap labels in a mirror


def _cores(streams: Sequence[dict]) -> Iterator[tuple[dict, int, slice]]:
    """Give each example's stream, its label, and the ticks in which it can be named."""
    for stream in streams:
        last = len(stream["skeletons"]) - 1
        for label, span in zip(
            stream["labels"].tolist(), stream["spans"].clip(0, last), strict=True
        ):
            yield stream, label, slice(int(span[2]), int(span[3]) + 1)


def _hands(streams: Sequence[dict]) -> dict[int, list[int]]:
    """For each label, give -1 or 1 for each example in which one hand is well above the other."""
    hands: dict[int, list[int]] = defaultdict(list)
    for stream, label, core in _cores(streams):
        xy = np.median(stream["skeletons"][core, :, :2], axis=0)
        gap = (xy[WRISTS[0], 1] - xy[WRISTS[1], 1]) / body_size(xy)
        hands[label] += [int(np.sign(gap))] if abs(gap) > ONE_HANDED else []
    return hands


def shows_either_hand(streams: Sequence[dict]) -> bool:
    hands = _hands(streams)
    shown_with_each = sum(len(set(used)) == 2 for used in hands.values())
    return shown_with_each > 0 and shown_with_each >= EITHER_HAND * len(hands)


def mirror_twins(
    streams: Sequence[dict], classes: Sequence[str], score: Callable[[dict], np.ndarray]
) -> dict[str, str] | None:
    """Give the labels that are each other's mirror image, such as pointing left and right.

    None means that a mirror image would teach something wrong.

    Args:
        score: A briefly trained recogniser, from a stream to its (T, classes) scores.
    """
    swaps, counts = np.zeros((len(classes),) * 2), np.zeros(len(classes))
    for stream in (stream for stream in streams if len(stream["labels"])):
        views = score(stream), score(mirrored_sample(stream))
        for _, label, core in _cores([stream]):
            plain, mirrored = (scores[core].sum(0).argmax() for scores in views)
            swaps[label, mirrored] += 1
            swaps[label, plain] -= 1  # labels that are mixed up anyway are no twins
            counts[label] += 1
    shares = swaps / np.maximum(counts, 1)[:, None]
    twins = {name: mirrored_label(name) for name in classes if mirrored_label(name) != name}
    for a, b in combinations(range(len(classes)), 2):
        unpaired = classes[a] not in twins and classes[b] not in twins
        if unpaired and min(shares[a, b], shares[b, a]) >= TWINS:
            twins.update({classes[a]: classes[b], classes[b]: classes[a]})
    sided = {
        classes[label]
        for label, used in _hands(streams).items()
        if len(used) >= DELIBERATE and len(set(used)) == 1
    }
    lacks_a_twin = sided - twins.keys() or set(twins.values()) - set(classes)
    return None if lacks_a_twin else twins
