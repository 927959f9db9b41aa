"""Pose estimators."""

from mmhri.models.pose_estimators import hand_net, papnet, people_net

__all__ = ["hand_net", "papnet", "people_net"]
