"""Sentences and pictures as vectors in one space.

SigLIP 2 (Tschannen et al. 2025), https://arxiv.org/abs/2502.14786
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mmhri.runtime.errors import InputError

MODEL = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
TOKENS, SIDE = 64, 224  # it was trained on sentences padded to this length, and on squares
BATCH = 16


def _pretrained(kind: Any, **options: Any) -> Any:
    """Load from the cache without a connection, and download (1.5 GB) only if that fails."""
    try:
        return kind.from_pretrained(MODEL, revision=REVISION, local_files_only=True, **options)
    except (OSError, ValueError):
        pass
    try:
        return kind.from_pretrained(MODEL, revision=REVISION, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{MODEL}: could not be downloaded from the Hugging Face hub ({type(error).__name__})"
        ) from error


class SigLIP:
    """Gives unit vectors. ``logit_scale`` times their product is the logit of a match."""

    def __init__(self) -> None:
        from transformers import AutoTokenizer, SiglipModel

        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        native = self.device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self.dtype = torch.bfloat16 if native else torch.float32
        self.model = _pretrained(SiglipModel, dtype=self.dtype).to(self.device).eval()
        self.tokenizer = _pretrained(AutoTokenizer)
        self.logit_scale = self.model.logit_scale.exp().item()

    @torch.no_grad()
    def _encoded(self, tower: Any, inputs: Tensor) -> np.ndarray:
        vectors = [tower(batch.to(self.device)).pooler_output for batch in inputs.split(BATCH)]
        return F.normalize(torch.cat(vectors).float()).cpu().numpy()

    def sentences(self, sentences: Sequence[str]) -> np.ndarray:
        tokens = self.tokenizer(
            [text.lower() for text in sentences],
            padding="max_length",
            max_length=TOKENS,
            truncation=True,
            return_tensors="pt",
        )
        return self._encoded(self.model.text_model, tokens.input_ids)

    def pictures(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        """Take BGR pictures of any size."""
        squares = [
            cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for each in pictures
        ]
        rgb = torch.from_numpy(np.stack(squares)).flip(-1).permute(0, 3, 1, 2)
        return self._encoded(self.model.vision_model, (rgb / 127.5 - 1).to(self.dtype))
