"""Where in a clip its gesture lies, and which arm makes it, judged from the tracked joints."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import median_filter

from mmhri.datasets.streams import Span
from mmhri.runtime.gestures import hand_features
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.people import hands
from mmhri.runtime.people.joints import HIPS, NECK, SHOULDERS, WRISTS
from mmhri.runtime.sources.skeleton_file import Track

HOLD = 0.5  # seconds for which a clip's last pose is kept, so that a late event still counts
HANGING = np.array([0, 1.05, 0])  # a resting wrist about its shoulder, in body sizes
BOTH_ARMS = 0.7  # an arm takes part if it goes at least this share as far as the other
AT_REST, UNDER_WAY, ARRIVED = 0.1, 0.45, 0.85  # shares of the way to where the gesture is made
NO_MOTION = 0.3  # body sizes: a wrist that strays less than this has stayed where it was
HAND_CHANGE = 0.3  # body sizes that a wholly different hand counts for, when the arm stays


def with_last_pose_held(track: Track) -> Track:
    longer = track.at(np.append(np.arange(len(track.times)), -1))
    longer.times[-1] += HOLD
    return longer._replace(skeletons=cleaned(longer.skeletons))


def with_somebody(track: Track) -> Track:
    """A clip with nobody in it stays whole, as a gesture that cannot be found."""
    present = has_torso(track.skeletons)
    return track.at(present) if present.any() else track


def body_length(skeletons: np.ndarray) -> float:
    """Give the usual distance from the neck to the hips, in the skeletons' own unit."""
    xyz, has_hips = skeletons[..., :3], (skeletons[:, HIPS, 3:] > 0).all((1, 2))
    spine = np.linalg.norm(xyz[:, HIPS].mean(1) - xyz[:, NECK], axis=-1) * has_hips
    across = np.linalg.norm(xyz[:, SHOULDERS[0]] - xyz[:, SHOULDERS[1]], axis=-1)
    return max(float(np.median(np.maximum(spine, 1.3 * across))), 1e-6)


def wrist_offsets(skeletons: np.ndarray) -> np.ndarray:
    """Give (T, 2, 3) wrists about their shoulders in body sizes. A missing one hangs."""
    offsets = (skeletons[:, WRISTS, :3] - skeletons[:, SHOULDERS, :3]) / body_length(skeletons)
    offsets = np.where(skeletons[:, WRISTS, 3:] > 0, offsets, HANGING)
    return median_filter(offsets, (3, 1, 1), mode="nearest")


def looked_at(xyz: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """Say which of (T, 2) hands the hand stage would look at, for (T, 10, 3) joints."""
    body = np.linalg.norm(xyz[:, HIPS].mean(1) - xyz[:, NECK], axis=-1, keepdims=True)
    below_neck = (xyz[:, WRISTS, 1] - xyz[:, [NECK], 1]) / body
    aside = np.abs(xyz[:, WRISTS, 0] - xyz[:, SHOULDERS, 0]) / body
    raised = below_neck < hands.RAISED_BELOW_NECK + margin
    return raised | (aside > hands.HELD_OUT_FROM_SHOULDER - margin)


def _acting_arms(distances: np.ndarray) -> tuple[bool, bool]:
    left, right = np.percentile(distances, 85, axis=0).tolist()
    return left >= BOTH_ARMS * right, right >= BOTH_ARMS * left


def command_span(label: str, track: Track, delay: float) -> Span:
    """Time a command that is given with a lifted arm, from where a hanging one would be.

    It can be named ``delay`` seconds after the arm arrives. ``raise`` gains its side.
    """
    times = track.times
    lifted = np.linalg.norm(wrist_offsets(track.skeletons) - HANGING, axis=-1)  # (T, arm)
    side = int(np.percentile(lifted, 85, axis=0).argmax())
    way = lifted[:, side]
    resting = min(way.min(), NO_MOTION)
    usual = np.median(way[way >= (resting + way.max()) / 2])
    progress = (way - resting) / max(usual - resting, 1e-6)
    arrival = int(np.argmax(progress >= ARRIVED))
    at_rest = np.flatnonzero(progress[:arrival] < AT_REST)
    start = times[at_rest[-1] if len(at_rest) else 0]
    released = times[progress >= UNDER_WAY].max(initial=times[arrival])
    arms = _acting_arms(lifted)
    if label in ("raise", "point"):
        arms = (side == 0, side == 1)
    if label in ("pause", "cross_hands"):
        arms = (True, True)
    if label == "raise":
        label = f"raise_{hands.SIDES[side]}"
    return Span(label, start, times[-1], times[arrival] + delay, released, arms)


def example_span(label: str, track: Track, evident: float = 0.4) -> Span:
    """Time any gesture, as the part of a clip in which the arms are away from where they began.

    The span is the whole clip, and the gesture can be named after a share of that part.
    """
    seen = with_somebody(track)
    wrists = wrist_offsets(seen.skeletons)
    away = np.linalg.norm(wrists - np.median(wrists[:3], axis=0), axis=-1)  # (T, arm)
    if away.max() < NO_MOTION:
        fingers = median_filter(seen.hands[..., hand_features.EXTENSIONS], (5, 1, 1))
        away = HAND_CHANGE * np.abs(fingers - fingers[0]).max(-1)
    if away.max() < HAND_CHANGE / 2:  # the clip starts in its pose
        away = np.linalg.norm(wrists - HANGING, axis=-1)
    first, last = seen.times[away.max(1) >= UNDER_WAY * away.max()][[0, -1]]
    named = first + evident * (last - first)
    return Span(label, track.times[0], track.times[-1], named, last, _acting_arms(away))
