"""The hand stage's network: from a rough crop to a hand's box, shape and features."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import timm
import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmengine.model import BaseModel
from torch import Tensor, nn

from mmhri.datasets.hand_geometry import LANDMARKS, geometry
from mmhri.datasets.hand_labels import CLASSES
from mmhri.registry import MODELS
from mmhri.runtime.people.hands_features import DIRECTIONS, FINGERS, SHAPES

TRUNK_STRIDE = 32
CONTRAST_FLOOR = 6.0  # grey levels; keeps a blank crop's noise from being amplified without limit
PALM_AXES = 3  # the last features, which cannot be labelled without knowing left from right
LABEL_SMOOTHING = 0.02
LOSS_WEIGHTS = dict(shape=1.0, box=2.0, geometry=2.0, landmarks=1.5)
STEM_LAYERS = 3  # those down to stride 4


class HandOutputs(NamedTuple):
    """Each is (batch, channels). The box is a centre from -1 to 1, and a log width and height."""

    logits: Tensor
    box: Tensor
    extensions: Tensor
    directions: Tensor
    landmarks: Tensor


def _timm_layers(name: str, pretrained: bool) -> tuple[nn.Sequential, int]:
    """Give a MobileNet up to its last, wide layer, and the channels that enter that layer."""
    net: Any = timm.create_model(name, pretrained=pretrained)
    *stages, wide = net.blocks
    return nn.Sequential(net.conv_stem, net.bn1, *stages), wide[0].conv.in_channels


def _mean_where(values: Tensor, known: Tensor) -> Tensor:
    known = known.expand_as(values)
    return (values * known).sum() / known.sum().clamp(min=1)


@MODELS.register_module()
class HandNet(BaseModel):
    """A mobile trunk, and a head that weighs each place in its last map differently.

    Average pooling would forget where the hand is, and which of two is the middle one. The head is
    MobileFaceNets' global depthwise convolution (https://arxiv.org/abs/1804.07573). The landmarks
    are only there to teach the trunk about fingers, and are not exported.

    Args:
        trunk: One of timm's MobileNets. Its last, wide layer is left out.
        pretrained: Download its ImageNet weights when training starts.
        for_cpu: Do not train its first layers or its depthwise filters. Their gradients take a
            CPU longer than all of the others.
        size: Pixels across a crop.
        reader: Settings for the runtime's ``HandReader``, which go into the bundle.
    """

    def __init__(
        self,
        trunk: str,
        pretrained: bool = True,
        for_cpu: bool = False,
        size: int = 96,
        width: int = 320,
        dropout: float = 0.1,
        reader: dict | None = None,
    ) -> None:
        super().__init__()
        self.size, self.reader = size, dict(reader or {})
        self.trunk_name, self.pretrained = trunk, pretrained
        # A pose bundle keeps all its weights under these names, so they must not be the others'.
        self.hand_trunk, in_channels = _timm_layers(trunk, pretrained=False)
        self.frozen_layers = STEM_LAYERS if for_cpu else 0
        self.hand_trunk[: self.frozen_layers].requires_grad_(False)
        for layer in self.hand_trunk.modules():
            if for_cpu and isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)
        norm, cells = dict(type="BN"), math.ceil(size / TRUNK_STRIDE)
        self.hand_neck = nn.Sequential(
            ConvModule(in_channels, width, 1, norm_cfg=norm),
            ConvModule(width, width, cells, groups=width, norm_cfg=norm, act_cfg=None),
            ConvModule(width, width // 2, 1, norm_cfg=norm),
            nn.Flatten(),
            nn.Dropout(dropout),
        )
        self.output_widths = [len(CLASSES), 4, len(FINGERS), len(DIRECTIONS), 2 * LANDMARKS]
        self.hand_head = nn.Linear(width // 2, sum(self.output_widths))
        self.to(memory_format=torch.channels_last)

    def train(self, mode: bool = True) -> HandNet:
        super().train(mode)
        self.hand_trunk[: self.frozen_layers].eval()
        return self

    def init_weights(self) -> None:
        if self.pretrained:
            imagenet, _ = _timm_layers(self.trunk_name, pretrained=True)
            self.hand_trunk.load_state_dict(imagenet.state_dict())

    def _outputs(self, pixels: Tensor) -> HandOutputs:
        """Take (batch, 3, size, size) BGR. Each crop's own brightness and contrast are removed."""
        centred = pixels - pixels.mean((1, 2, 3), keepdim=True)
        contrast = centred.abs().mean((1, 2, 3), keepdim=True) + CONTRAST_FLOOR
        blue, green, red = (centred / contrast).split(1, dim=1)
        images = torch.cat([red, green, blue], 1).contiguous(memory_format=torch.channels_last)
        embedding = self.hand_neck(self.hand_trunk(images)).float()
        with torch.autocast(pixels.device.type, enabled=False):
            return HandOutputs(*self.hand_head(embedding).split(self.output_widths, dim=1))

    def graph(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The runtime's ``HandReader.network``."""
        outputs = self._outputs(crops.float().permute(0, 3, 1, 2))
        probabilities = outputs.logits.softmax(1)
        centre, half = outputs.box[:, :2], outputs.box[:, 2:].clamp(-4, 1).exp() / 2
        box = (torch.cat([centre - half, centre + half], 1) + 1) * self.size / 2 - 0.5
        features = [
            probabilities[:, : len(SHAPES)],
            outputs.extensions.sigmoid(),
            outputs.directions.clamp(-1, 1),
        ]
        return 1 - probabilities[:, CLASSES.index("no_hand")], box, torch.cat(features, 1)

    def loss(self, pixels: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        outputs = self._outputs(pixels)
        # A label is a set of classes, and the probability of the whole set is raised.
        log_probabilities = outputs.logits.log_softmax(1)
        in_set = log_probabilities.masked_fill(~targets["allowed"], -torch.inf).logsumexp(1)
        shape = -torch.lerp(in_set.mean(), log_probabilities.mean(), LABEL_SMOOTHING)

        box = torch.cat([targets["box"][:, :2], targets["box"][:, 2:].log()], 1)
        box_error = F.smooth_l1_loss(outputs.box, box, reduction="none", beta=0.03)

        # Squared error makes the network answer with the mean when it is in doubt.
        landmarks, known = targets["landmarks"], targets["has_landmarks"][:, None]
        features = torch.cat([outputs.extensions.sigmoid(), outputs.directions], 1)
        feature_error = (features - geometry(landmarks, targets["chirality"])).square()
        known_features = known.repeat(1, features.shape[1])
        known_features[:, -PALM_AXES:] &= targets["chirality"][:, None] != 0
        landmark_error = (outputs.landmarks - landmarks[..., :2].flatten(1)).abs()
        losses = dict(
            shape=shape,
            box=_mean_where(box_error, targets["has_box"][:, None]),
            geometry=_mean_where(feature_error, known_features),
            landmarks=_mean_where(landmark_error, known),
        )
        return {f"loss_{name}": LOSS_WEIGHTS[name] * loss for name, loss in losses.items()}

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = "tensor") -> Any:
        if mode == "loss":
            return self.loss(inputs, data_samples)
        if mode == "predict":
            return hand_predictions(*self.graph(inputs.permute(0, 2, 3, 1)))
        return self._outputs(inputs)


def hand_predictions(presence: Tensor, box: Tensor, features: Tensor) -> list[dict]:
    """Split a batch's graph outputs into the samples that an evaluator takes."""
    rows = zip(presence.cpu(), box.cpu(), features.cpu(), strict=True)
    return [dict(zip(("presence", "box", "features"), row, strict=True)) for row in rows]
