"""Parts without weights."""

from mmhri.models.task_modules import hoi_assigner, sentences, spatial_statistics

__all__ = ["hoi_assigner", "sentences", "spatial_statistics"]
