"""Object-action pairs as sentences, and sentences as vectors."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save
from torch import Tensor

from mmhri.registry import TASK_UTILS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import atomic, blamed_on, existing
from mmhri.runtime.interactions.detector import NOTHING, split_role

SUBJECT = "a person is "
# The verbs that do not read as "<verb>ing a thing" or "<verb>ing with a thing".
PHRASES = {
    "drink instr": "drinking from {}",
    "jump instr": "jumping on {}",
    "lay instr": "lying on {}",
    "look obj": "looking at {}",
    "no_interaction obj": "near {}",
    "point instr": "pointing at {}",
    "point obj": "pointing {}",
    "ride instr": "riding {}",
    "sit instr": "sitting on {}",
    "skateboard instr": "skateboarding on {}",
    "ski instr": "skiing on {}",
    "snowboard instr": "snowboarding on {}",
    "surf instr": "surfing on {}",
    "talk_on_phone instr": "talking on the phone",
    "work_on_computer instr": "working on {}",
}
WITHOUT_ARTICLE = {"broccoli", "scissors", "skis", "something"}


def gerund(verb: str) -> str:
    if re.search(r"[aeiouy].*ing$", verb):
        return verb
    if verb.endswith("ie"):
        return verb[:-2] + "ying"
    if re.search(r"[^e]e$", verb) and len(verb) > 2:
        return verb[:-1] + "ing"
    doubles = re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|control", verb)
    return verb + (verb[-1] if doubles else "") + "ing"


def sentence(thing: str, action: str) -> str:
    """Say that a person does an action, such as ``cut instr`` or ``sit_on``, with a thing."""
    thing = "something" if thing == NOTHING else thing.replace("_", " ")
    verb, role = split_role(action)
    article = "" if thing in WITHOUT_ARTICLE else "an " if thing[0] in "aeiou" else "a "
    if f"{verb} {role}" in PHRASES:
        return SUBJECT + PHRASES[f"{verb} {role}"].format(article + thing)
    first, *rest = verb.replace("_", " ").split()
    ending = {"obj": [article + thing], "instr": ["with", article + thing], None: []}[role]
    return SUBJECT + " ".join([gerund(first), *rest, *ending])


@TASK_UTILS.register_module()
class PairPhrasing:
    def __call__(self, thing: str, action: str) -> str:
        return sentence(thing, action)


@TASK_UTILS.register_module()
class ActionPhrasing:
    """The paper's Table 3b: the sentence does not name the object."""

    def __call__(self, thing: str, action: str) -> str:
        return sentence(NOTHING, action)


@lru_cache(maxsize=1)
def _load_clip(model: str, pretrained: str) -> tuple[Any, Any, Any]:
    import open_clip

    clip, _, prepare = open_clip.create_model_and_transforms(model, pretrained=pretrained)
    return clip.eval(), prepare, open_clip.get_tokenizer(model)


@TASK_UTILS.register_module()
class CLIPSentences:
    """Unit vectors from CLIP, which is downloaded and loaded only when called."""

    def __init__(
        self, model: str = "ViT-B-32-quickgelu", pretrained: str = "openai", channels: int = 512
    ) -> None:
        self.model, self.pretrained, self.channels = model, pretrained, channels

    @torch.no_grad()
    def __call__(self, sentences: Sequence[str]) -> Tensor:
        clip, _, tokenize = _load_clip(self.model, self.pretrained)
        batches = tokenize(list(sentences)).split(64)
        return torch.cat([clip.encode_text(batch, normalize=True) for batch in batches]).float()

    @torch.no_grad()
    def pictures(self, pictures: Sequence[Any]) -> Tensor:
        """Put PIL images in the same space as the sentences."""
        clip, prepare, _ = _load_clip(self.model, self.pretrained)
        return clip.encode_image(torch.stack(list(map(prepare, pictures))), normalize=True).float()


@TASK_UTILS.register_module()
class StoredSentences:
    """Keeps another encoder's vectors in a file, so that later runs need no download and no CLIP.

    Args:
        path: A safetensors file. Sentences that it lacks are encoded and added to it.
    """

    def __init__(self, encoder: dict, path: str) -> None:
        self.encoder, self.path = TASK_UTILS.build(encoder), Path(path)
        self.channels = self.encoder.channels

    def __call__(self, sentences: Sequence[str]) -> Tensor:
        stored = load_file(self.path) if self.path.exists() else {}
        missing = sorted(set(sentences) - stored.keys())
        if missing:
            for text, vector in zip(missing, self.encoder(missing), strict=True):
                stored[text] = vector.clone()
            with atomic(self.path) as scratch:
                scratch.write_bytes(save(stored))
        return torch.stack([stored[text] for text in sentences])


@TASK_UTILS.register_module()
class OneHotSentences:
    """The paper's Table 3d baseline. ``channels`` is at least the number of pairs."""

    def __init__(self, channels: int = 600) -> None:
        self.channels = channels

    def __call__(self, sentences: Sequence[str]) -> Tensor:
        return torch.eye(self.channels)[torch.arange(len(sentences))]


@TASK_UTILS.register_module()
class GloVeSentences:
    """The mean vector of a sentence's words, from a file whose lines are a word and its numbers."""

    def __init__(self, path: str, channels: int = 300) -> None:
        self.path, self.channels = path, channels

    def __call__(self, sentences: Sequence[str]) -> Tensor:
        words = [text.removeprefix(SUBJECT).lower().split() for text in sentences]
        wanted, vectors = {word for each in words for word in each}, {}
        with (
            blamed_on(self.path, "GloVe vectors"),
            existing(self.path).open(encoding="utf-8") as file,
        ):
            for word, _, numbers in (line.partition(" ") for line in file):
                # The largest files have a few entries with spaces in them, such as "at name@...".
                if word in wanted and len(numbers.split()) == self.channels:
                    vectors[word] = torch.tensor(list(map(float, numbers.split())))
            known = [[vectors[word] for word in each if word in vectors] for each in words]
            if not all(known):
                unknown = sentences[known.index([])]
                raise InputError(f"has no {self.channels} numbers for any word of {unknown!r}")
        return F.normalize(torch.stack([torch.stack(each).mean(0) for each in known]))
