"""Parts without weights."""

from mmhri.models.task_modules import cuda_graphs, fast_paths, hoi_assigner, sentences

__all__ = ["cuda_graphs", "fast_paths", "hoi_assigner", "sentences"]
