"""PCK of the interactor's joints."""

from __future__ import annotations

import numpy as np

from mmhri.runtime.people.joints import ELBOWS, HIPS, SHOULDERS, WRISTS

GROUPS = dict(shoulder=SHOULDERS, elbow=ELBOWS, wrist=WRISTS, hip=HIPS)
SCORED = [joint for group in GROUPS.values() for joint in group]


def joint_hits(
    truth: np.ndarray, labelled: np.ndarray, found: np.ndarray | None, tolerance: float = 0.15
) -> np.ndarray:
    """Give (10) flags for one person. Finding nobody misses every joint.

    A hit lies within ``tolerance`` of the longer side of the box around the labelled joints.
    """
    if found is None:
        return np.zeros(len(truth), bool)
    reach = tolerance * np.ptp(truth[labelled], axis=0).max()
    return labelled & (np.linalg.norm(found - truth, axis=-1) <= reach)


def pck_table(hits: np.ndarray, labelled: np.ndarray) -> dict[str, float]:
    """Pool (people, 10) flags into percentages, overall and for each pair of joints."""
    return {
        name: float(100 * hits[:, group].sum() / max(labelled[:, group].sum(), 1))
        for name, group in {"PCK": SCORED, **GROUPS}.items()
    }
