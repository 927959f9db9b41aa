"""Object-action pairs as sentences, and sentences as vectors."""

from __future__ import annotations

import re
from typing import Sequence

import torch
from torch import Tensor

from mmhri.registry import TASK_UTILS
from mmhri.runtime.interactions import split_role

# V-COCO's verbs that do not read as "<verb>ing a thing" or "<verb>ing with a thing".
PHRASES = {
    "drink instr": "drinking from {}",
    "jump instr": "jumping on {}",
    "lay instr": "lying on {}",
    "look obj": "looking at {}",
    "ride instr": "riding {}",
    "sit instr": "sitting on {}",
    "skateboard instr": "skateboarding on {}",
    "ski instr": "skiing on {}",
    "snowboard instr": "snowboarding on {}",
    "surf instr": "surfing on {}",
    "talk_on_phone instr": "talking on the phone",
    "work_on_computer instr": "working on {}",
    "no_interaction obj": "near {}",
}
WITHOUT_ARTICLE = {"broccoli", "scissors", "skis"}


def gerund(verb: str) -> str:
    if verb.endswith("ie"):
        return verb[:-2] + "ying"
    if re.search(r"[^e]e$", verb) and len(verb) > 2:
        return verb[:-1] + "ing"
    doubles = re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|control", verb)
    return verb + (verb[-1] if doubles else "") + "ing"


def sentence(thing: str, action: str) -> str:
    """Say that a person does an action, such as ``cut instr`` or ``sit_on``, with a thing."""
    thing, (verb, role) = thing.replace("_", " "), split_role(action)
    article = "" if thing in WITHOUT_ARTICLE else "an " if thing[0] in "aeiou" else "a "
    if f"{verb} {role}" in PHRASES:
        return "a person is " + PHRASES[f"{verb} {role}"].format(article + thing)
    first, *rest = verb.replace("_", " ").split()
    words = [gerund(first), *rest, *(["with"] if role == "instr" else []), article + thing]
    return "a person is " + " ".join(words)


@TASK_UTILS.register_module()
class CLIPSentences:
    """Unit vectors from CLIP's text encoder, which is downloaded and loaded only when called."""

    def __init__(
        self, model: str = "ViT-B-32-quickgelu", pretrained: str = "openai", channels: int = 512
    ) -> None:
        self.model, self.pretrained, self.channels = model, pretrained, channels

    @torch.no_grad()
    def __call__(self, sentences: Sequence[str]) -> Tensor:
        import open_clip

        clip = open_clip.create_model(self.model, pretrained=self.pretrained).eval()
        tokens = open_clip.get_tokenizer(self.model)(list(sentences))
        return torch.cat([clip.encode_text(batch, normalize=True) for batch in tokens.split(64)])


@TASK_UTILS.register_module()
class OneHotSentences:
    """The paper's Table 3d baseline. ``channels`` is at least the number of pairs."""

    def __init__(self, channels: int = 512) -> None:
        self.channels = channels

    def __call__(self, sentences: Sequence[str]) -> Tensor:
        return torch.eye(self.channels)[torch.arange(len(sentences))]
