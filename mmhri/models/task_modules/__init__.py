"""Parts without weights."""

from mmhri.models.task_modules import fast_paths, hoi_assigner, sentences

__all__ = ["fast_paths", "hoi_assigner", "sentences"]
