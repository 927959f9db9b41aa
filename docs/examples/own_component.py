"""A component of your own: an aggregation that adds SSRT's two kinds of feature.

With this folder on PYTHONPATH, ssrt_with_own_component.py trains it.
"""

from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class SumAggregation(nn.Module):
    def __init__(self, embed_dims: int, spatial_dims: int) -> None:
        super().__init__()
        self.projection = nn.Linear(spatial_dims, embed_dims)

    def forward(self, semantic: Tensor, spatial: Tensor) -> Tensor:
        return semantic + self.projection(spatial)
