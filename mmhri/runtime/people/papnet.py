"""PAPNet's stages on one picture, over any engine."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Callable, NamedTuple

import cv2
import numpy as np

from mmhri.runtime.engines import available_cores, fastest_backend, has_vnni, load_network
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.people.crops import Square, upper_body_box, warp, warp_rgbd
from mmhri.runtime.people.joints import HEAD, MIRROR, NECK, SEEN, SHOULDERS, body_size

Network = Callable[[np.ndarray], np.ndarray]

HOPELESS, SURE = 0.15, 0.8  # a first answer below or above these needs no second look
SECOND_LOOKS = (1.3, 1.2, 1.5, 1.1, 1.3)  # each further crop's widening
AGREED = 0.15  # body sizes
CORE, ZOOM = 0.8, 2.4  # other readings of the map: its cut, and a closer view's widening
FAINT = 0.1  # below this confidence the verifier is not asked


class Proposal(NamedTuple):
    """An attention map, and the square of the picture that it covers."""

    attention: np.ndarray
    view: Square

    @property
    def peak(self) -> float:
        return float(self.attention.max())

    def box(self, cut: float = 0.5) -> np.ndarray:
        """Give the box of the largest region above a share of the peak.

        Half the peak is the paper's 0.5 when the stage is sure, and it still proposes somebody
        when the stage hesitates between two people.
        """
        bright = (self.attention >= cut * self.peak).astype(np.uint8)
        stats = cv2.connectedComponentsWithStats(bright, connectivity=4)[2][1:]
        x, y, width, height, _ = stats[stats[:, cv2.CC_STAT_AREA].argmax()]
        corners = np.array([[x, y], [x + width, y + height]]) - 0.5
        return self.view.to_image(corners, len(self.attention)).ravel()


def presence(keypoints: np.ndarray) -> float:
    """Say how surely (10, 3) keypoints are a person: the mean of the best three torso scores."""
    return sum(sorted(keypoints[[HEAD, NECK, *SHOULDERS], 2].tolist())[1:]) / 3


def seen_box(keypoints: np.ndarray) -> np.ndarray:
    """Give the box around the joints that are seen, or else around the best four."""
    scores = keypoints[:, 2]
    return upper_body_box(keypoints[scores >= min(SEEN, np.sort(scores)[-4]), :2])


def vote(answers: np.ndarray) -> np.ndarray:
    """Merge (N, 10, 3) answers: each joint goes to the cluster of answers with the most support."""
    xy, spread = answers[..., :2], 0.25 * body_size(answers[-1, :, :2])
    distances = ((xy[:, None] - xy) ** 2).sum(-1)  # (centre, answer, joint)
    support = (answers[..., 2] ** 2 + 1e-9) * np.exp(-distances / (2 * spread**2))
    weights = support[support.sum(1).argmax(0), :, np.arange(xy.shape[1])].T[..., None]
    return (answers * weights).sum(0) / weights.sum(0)


@dataclass
class PoseStages:
    """The pre-attention and pose networks, with the geometry between them.

    Attributes:
        pre_attention: (1, S, S, 4) uint8 from ``warp_rgbd`` to a (1, S/4, S/4) map in 0 to 1.
        pose: A (1, S, S, 3) uint8 BGR crop to (1, 10, 3): x and y in its pixels, and a score.
        min_confidence: Somebody is found when the map's peak times their presence reaches this.
            Each stage alone is fooled by animals and clutter more often than both together.
        verifier: A pose crop to the (1) log odds that it shows a person. They correct that product.
        exact: If these stages are in INT8, gives the float32 ones, for when there is no hurry.
    """

    pre_attention: Network
    pose: Network
    attention_size: int
    pose_size: int
    min_confidence: float
    verifier: Network | None = None
    exact: Callable[[], PoseStages] | None = None

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, backend: str = "auto", threads: int | None = None
    ) -> PoseStages:
        """Load the stages. With ``auto`` on a CPU, video runs in INT8 if the bundle and CPU can.

        Args:
            threads: By default one for INT8, where waking a second delays some frames by more
                than it saves, and otherwise two.
        """
        graphs = bundle.graphs
        on_cpu = backend == "auto" and fastest_backend(len(graphs["pose"])) == "onnxruntime"
        int8 = on_cpu and "pose" + INT8 in graphs and has_vnni()
        exact_threads = threads or min(available_cores(), 2)
        video_threads = (threads or 1) if int8 else exact_threads

        def load(name: str, count: int = video_threads) -> Network:
            return load_network(graphs[name], backend, count)

        verifier = load("verifier") if "verifier" in graphs else None
        sizes = bundle.settings["attention_size"], bundle.settings["pose_size"]
        shared = (*sizes, bundle.settings["min_confidence"], verifier)

        @lru_cache(None)
        def exact() -> PoseStages:
            return cls(load("pre_attention", exact_threads), load("pose", exact_threads), *shared)

        if not int8:
            return exact()
        return cls(load("pre_attention" + INT8), load("pose" + INT8), *shared, exact)

    def attention_job(
        self, color: np.ndarray, depth: np.ndarray | None, view: Square
    ) -> Callable[[], Proposal]:
        """Cut pre-attention's input now, so that the rest can run once the picture is gone."""
        scene = warp_rgbd(color, depth, view.matrix(self.attention_size), self.attention_size)
        return lambda: Proposal(self.pre_attention(scene[None])[0], view)

    def attend(
        self, color: np.ndarray, depth: np.ndarray | None, view: Square | None = None
    ) -> Proposal:
        """Run pre-attention on a square of the picture, by default all of it."""
        return self.attention_job(color, depth, view or Square.around_image(color))()

    def joints_in(self, color: np.ndarray, square: Square, mirrored: bool = False) -> np.ndarray:
        """Give (10, 3) keypoints, x, y and score, for the person in the middle of a square.

        With ``mirrored`` the network sees the crop's mirror image, and so errs differently.
        """
        crop = warp(color, square.matrix(self.pose_size), self.pose_size)
        keypoints = self.pose((cv2.flip(crop, 1) if mirrored else crop)[None])[0].astype(np.float64)
        if mirrored:
            keypoints = keypoints[MIRROR] * (-1, 1, 1) + (self.pose_size - 1, 0, 0)
        keypoints[:, :2] = square.to_image(keypoints[:, :2], self.pose_size)
        return keypoints

    def joints_near(self, color: np.ndarray, box: np.ndarray, careful: bool = False) -> np.ndarray:
        """Give the keypoints of whoever is in a rough box.

        With ``careful``, a doubtful answer is checked on further crops, and they vote.
        """
        keypoints = self.joints_in(color, Square.around_box(box))
        answers = [keypoints]
        for widening in SECOND_LOOKS if careful else ():
            xy, scores = keypoints[:, :2], keypoints[:, 2]
            in_view = ((xy >= 0) & (xy < color.shape[1::-1])).all(1)
            if presence(keypoints) < HOPELESS or scores[in_view].min(initial=1) >= SURE:
                break
            square = Square.around_box(seen_box(keypoints), widening)
            answers.append(self.joints_in(color, square, mirrored=len(answers) % 2 == 1))
            keypoints = vote(np.array(answers))
            change = np.abs(answers[-1] - answers[-2])[in_view, :2].max(initial=0)
            if change < AGREED * body_size(xy):
                break
        return keypoints

    def confidence(
        self, color: np.ndarray, peak: float, keypoints: np.ndarray, careful: bool = False
    ) -> float:
        """Say how surely some keypoints are a person. Only ``careful`` verifies a sure answer."""
        product = min(peak * presence(keypoints), 0.99)
        if self.verifier is None or not product >= FAINT or (product >= SURE and not careful):
            return product
        matrix = Square.around_box(seen_box(keypoints)).matrix(self.pose_size)
        log_odds = float(self.verifier(warp(color, matrix, self.pose_size)[None])[0])
        return product / (product + (1 - product) * math.exp(-log_odds))

    def is_person(
        self, color: np.ndarray, peak: float, keypoints: np.ndarray, careful: bool = False
    ) -> bool:
        """The verifier may make up for a faint map, but not for a torso that is not seen."""
        least = self.min_confidence
        if presence(keypoints) < least:
            return False
        return self.confidence(color, peak, keypoints, careful) >= least

    def person_in(
        self, color: np.ndarray, depth: np.ndarray | None, proposal: Proposal, careful: bool = False
    ) -> np.ndarray | None:
        """Give the keypoints of the person that pre-attention proposes, or None if there is none.

        With ``careful``, a doubtful answer must beat those from two other boxes, since the first
        box may have joined a rider to their horse.
        """
        if not proposal.peak >= (self.min_confidence if self.verifier is None else FAINT):
            return None
        keypoints = self.joints_near(color, proposal.box(), careful)
        if careful and keypoints[:, 2].mean() < SURE:
            x, y, side = Square.around_box(proposal.box(), ZOOM)
            closer = self.attend(color, depth, Square(x, y, min(side, proposal.view.side)))
            others = (self.joints_near(color, b, True) for b in (proposal.box(CORE), closer.box()))
            keypoints = max(keypoints, *others, key=lambda answer: answer[:, 2].mean())
        return keypoints if self.is_person(color, proposal.peak, keypoints, careful) else None

    def find(self, color: np.ndarray, depth: np.ndarray | None = None) -> np.ndarray | None:
        """Give the interactor's keypoints in a single photograph, or None."""
        stages = self if self.exact is None else self.exact()
        return stages.person_in(color, depth, stages.attend(color, depth), careful=True)
