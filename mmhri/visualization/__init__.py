"""Pictures of what the networks see. Importing this registers the visualisers."""

from mmhri.visualization import pose_visualizer

__all__ = ["pose_visualizer"]
