"""Where an object lies relative to its human, for each object-action pair.

A layout is six numbers: the paper's relative spatial configuration (dx, dy, log dw, log dh), then
the logs of the human's width and height as shares of the picture's.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from mmhri.runtime.errors import InputError

MAP_SIDE, HUMAN_CORNER = 64, 16
PRIOR_SAMPLES = 2.0  # how many samples the wider statistics are worth to a pair
USUAL_LAYOUT = np.array([0, 0, 0, 0, -1.0, -1.0])  # both boxes alike, and a third of the picture


def correlated(distribution: str) -> np.ndarray:
    """Give (6, 6), 1 where two of a layout's numbers may vary together."""
    groups = dict(bivariate=(2, 2, 2), multivariate=(4, 2))
    if distribution not in groups:
        raise InputError(f"expected a distribution among {list(groups)}, got {distribution!r}")
    return block_diag(*(np.ones((size, size)) for size in groups[distribution]))


def layouts(humans: np.ndarray, objects: np.ndarray, picture: Sequence[int]) -> np.ndarray:
    """Give (N, 6) layouts for (N, 4) corner boxes in a picture of some width and height."""
    human_size, object_size = ((b[:, 2:] - b[:, :2]).clip(1) for b in (humans, objects))
    offset = (objects[:, :2] - humans[:, :2]) / human_size
    return np.hstack([offset, np.log(object_size / human_size), np.log(human_size / picture)])


def _shrunk(samples: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> tuple:
    total = len(samples) + PRIOR_SAMPLES
    mean = (samples.sum(0) + PRIOR_SAMPLES * mean) / total
    return mean, ((samples - mean).T @ (samples - mean) + PRIOR_SAMPLES * covariance) / total


def fit_gaussians(
    samples: np.ndarray, pair_of_sample: np.ndarray, verb_of_pair: np.ndarray, together: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give (pairs, 6) means and (pairs, 6, 6) Cholesky factors, ``together`` as in ``correlated``.

    A rare pair leans on its verb's statistics, and a rare verb on those of all samples.
    """
    overall = _shrunk(samples, USUAL_LAYOUT, np.eye(6))
    by_verb = {
        verb: _shrunk(samples[verb_of_pair[pair_of_sample] == verb], *overall)
        for verb in set(verb_of_pair.tolist())
    }
    fits = [_shrunk(samples[pair_of_sample == i], *by_verb[v]) for i, v in enumerate(verb_of_pair)]
    means, covariances = map(np.array, zip(*fits, strict=True))
    return means, np.linalg.cholesky(covariances * together + 1e-6 * np.eye(6))


def spatial_maps(layout: Tensor) -> Tensor:
    """Draw (N, 6) layouts as (N, 2, 64, 64) binary maps of the human and of the object."""
    human_size = layout[:, 4:].exp().clamp(max=1) * (MAP_SIDE - 2 * HUMAN_CORNER)
    object_corner = (HUMAN_CORNER + layout[:, :2] * human_size).clamp(0, MAP_SIDE - 1)
    low = torch.stack([torch.full_like(object_corner, HUMAN_CORNER), object_corner], 1)
    high = low + torch.stack([human_size, human_size * layout[:, 2:4].exp()], 1)
    cells = torch.arange(MAP_SIDE, device=layout.device).to(layout.dtype)
    touched = ((cells + 1 > low[..., None]) & (cells < high[..., None])).to(layout.dtype)
    return touched[:, :, 1, :, None] * touched[:, :, 0, None, :]  # (N, box, y, x)
