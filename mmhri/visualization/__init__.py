"""Pictures of what the networks see. Importing this registers the visualisers."""

from mmhri.visualization import hoi_visualizer, pose_visualizer

__all__ = ["hoi_visualizer", "pose_visualizer"]
