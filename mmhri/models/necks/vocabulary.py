"""The object-action pairs that SSRT can pick from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mmdet.structures import DetDataSample
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class Vocabulary(NamedTuple):
    """A fixed number of slots, of which the first ones each hold a pair of the training data.

    Attributes:
        pairs: (slots, 2) indices of an object and a verb.
        used: (slots), 1 where a slot holds a pair.
        vectors: (slots, channels), each pair's sentence as a vector.
        sentences: The encoder that made the vectors.
    """

    pairs: Tensor
    used: Tensor
    vectors: Tensor
    sentences: Any

    def shown_in(self, samples: Sequence[DetDataSample]) -> Tensor:
        """Give (batch, slots), 1 where a picture's labels have the slot's pair."""
        slot_objects, slot_verbs = self.pairs.T
        labels = pad_sequence([s.gt_instances.labels for s in samples], batch_first=True)
        verbs = pad_sequence([s.gt_instances.verbs for s in samples], batch_first=True)
        same_object = labels[..., None] == slot_objects  # (batch, labelled pairs, slots)
        same_verb = verbs[..., slot_verbs] > 0
        return (same_object & same_verb).any(1) * self.used
