"""The default pose model: a finder of everybody in a scene, then a pose on each one's crop.

It keeps the two stages of PAPNet (Song et al. 2020, https://arxiv.org/abs/2007.01065), whose
first stage picks out one person only.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.model import BaseModel
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from mmhri.compat.checkpoints import load_weights
from mmhri.datasets.people_batches import Crops, Scenes
from mmhri.models.heads.finder_head import STRIDE
from mmhri.models.pose_estimators.papnet import as_picture, pose_instances
from mmhri.registry import MODELS
from mmhri.runtime.frames import Frame
from mmhri.runtime.people import joints
from mmhri.runtime.people.precisions import Network
from mmhri.runtime.people.stages import PeopleStages, StageSettings
from mmhri.runtime.people.tracking import Tracker

SURE = 0.5  # a teacher's score for somebody whom its student should learn from


def _network(parts: dict) -> nn.Sequential:
    network = nn.Sequential()
    for name in ("backbone", "neck", "head"):
        network.add_module(name, MODELS.build(parts[name]))
    return network


@MODELS.register_module()
class PeopleNet(BaseModel):
    """Two networks that train side by side on ``PeopleBatches``, and run by the runtime's code.

    Args:
        finder, pose: Each has a ``backbone``, a ``neck`` and a ``head``.
        settings: The fields of the runtime's ``StageSettings``.
        teacher: A trained ``PeopleNet`` to imitate, as its ``model`` and its ``checkpoint``. It is
            built when training starts, and is no part of this model's checkpoints.
    """

    def __init__(
        self, finder: dict, pose: dict, settings: dict, teacher: dict | None = None
    ) -> None:
        super().__init__()
        self.finder: Any = _network(finder)
        self.pose: Any = _network(pose)
        self.settings, self.teacher_config = StageSettings(**settings), teacher
        self.teachers: list[PeopleNet] = []  # in a list, so that it is not a submodule
        self.to(memory_format=torch.channels_last)

    def init_weights(self) -> None:
        self.finder.backbone.init_weights()
        self.pose.backbone.init_weights()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def teacher(self) -> PeopleNet | None:
        if self.teacher_config is not None and not self.teachers:
            teacher = MODELS.build(self.teacher_config["model"])
            load_weights(teacher, self.teacher_config["checkpoint"])
            self.teachers.append(teacher.to(self.device).requires_grad_(False).eval())
        return self.teachers[0] if self.teachers else None

    @torch.no_grad()
    def surest_person(self, scenes: Tensor) -> tuple[Tensor, Tensor]:
        """Give a (batch, 2) neck and a (batch) body size, which is 0 for nobody."""
        cells = self.finder(scenes.float())
        logit, best = cells.person.max(1)
        rows = torch.arange(len(best), device=best.device)
        size = cells.size[rows, best].exp() * (logit.sigmoid() > SURE)
        return cells.xy[rows, best, joints.NECK], size

    @torch.no_grad()
    def proposals(self, scenes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give the row, the neck and the body size at each peak of the finder's scores."""
        cells, side = self.finder(scenes.float()), scenes.shape[-1] // STRIDE
        scores = cells.person.sigmoid().unflatten(1, (side, side))
        is_peak = (scores == F.max_pool2d(scores, 3, 1, 1)) & (scores >= self.settings.min_score)
        rows, peaks = is_peak.flatten(1).nonzero().T
        return rows, cells.xy[rows, peaks, joints.NECK], cells.size[rows, peaks].exp()

    def finder_graph(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The runtime's ``PeopleStages.finder``."""
        cells = self.finder(_channels_first(pixels))
        return torch.stack([cells.person, cells.facing], -1).sigmoid(), cells.xy

    def pose_graph(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The runtime's ``PeopleStages.pose``."""
        body = self.pose(_channels_first(pixels))
        keypoints = torch.cat([body.xy, body.seen.sigmoid()[..., None]], -1)
        return keypoints, torch.stack([body.person, body.facing], -1).sigmoid()

    def stages(self) -> PeopleStages:
        def on_arrays(graph: Callable[[Tensor], tuple]) -> Network:
            @torch.no_grad()
            def run(pixels: np.ndarray) -> list[np.ndarray]:
                outputs = graph(torch.from_numpy(pixels).to(self.device))
                return [output.cpu().numpy() for output in outputs]

            return Network.of(run)

        return PeopleStages(on_arrays(self.finder_graph), on_arrays(self.pose_graph), self.settings)

    def train_step(self, data: dict, optim_wrapper: Any) -> dict[str, Tensor]:
        """The batch is on the device already, so it passes no preprocessor."""
        with optim_wrapper.optim_context(self):
            loss, logged = self.parse_losses(self.loss(data["scenes"], data["crops"]))
        optim_wrapper.update_params(loss)
        return logged

    def loss(self, scenes: Scenes | None, crops: Crops) -> dict[str, Tensor]:
        finder = {} if scenes is None else self._finder_loss(scenes)
        named = dict(finder=finder, pose=self._pose_loss(crops))
        return {f"{stage}.{k}": v for stage, losses in named.items() for k, v in losses.items()}

    def _finder_loss(self, scenes: Scenes) -> dict[str, Tensor]:
        cells, head = self.finder(scenes.distorted.float()), self.finder.head
        if (teacher := self.teacher()) is None:
            return head.loss(cells, scenes)
        taught = teacher.finder(scenes.clean.float())
        return head.loss(cells, scenes) | head.imitation_loss(cells, taught)

    def _pose_loss(self, crops: Crops) -> dict[str, Tensor]:
        body, head = self.pose(crops.distorted.float()), self.pose.head
        if (teacher := self.teacher()) is None:
            return head.loss(body, crops)
        taught = teacher.pose(crops.clean.float())
        return head.imitation_loss(body, taught) | head.loss(body, crops, taught)

    def forward(
        self, inputs: Sequence[Tensor], data_samples: list[PoseDataSample], mode: str = "predict"
    ) -> list[PoseDataSample]:
        return predict_interactors(Tracker(self.stages()), inputs, data_samples)


def _channels_first(pixels: Tensor) -> Tensor:
    """Take (batch, height, width, 3) uint8. The cast comes first, as TensorRT 8.5 needs."""
    return pixels.float().permute(0, 3, 1, 2)


def predict_interactors(
    tracker: Tracker, pictures: Sequence[Tensor], samples: list[PoseDataSample]
) -> list[PoseDataSample]:
    """Set each sample's ``pred_instances`` to its interactor, or to no instance."""
    for picture, sample in zip(pictures, samples, strict=True):
        tracker.reset()
        pose = tracker.update(Frame(as_picture(picture), 0.0, still=True))
        sample.pred_instances = pose_instances(None if pose is None else pose.keypoints)
    return samples
