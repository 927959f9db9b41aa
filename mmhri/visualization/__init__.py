"""Pictures of what the networks see. Importing this registers the visualisers."""

from mmhri.visualization import gesture_visualizer, hoi_visualizer, pose_visualizer

__all__ = ["gesture_visualizer", "hoi_visualizer", "pose_visualizer"]
