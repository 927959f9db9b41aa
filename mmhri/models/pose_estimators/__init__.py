"""Pose estimators."""

from mmhri.models.pose_estimators import hand_net, papnet

__all__ = ["hand_net", "papnet"]
