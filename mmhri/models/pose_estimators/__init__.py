"""Pose estimators."""

from mmhri.models.pose_estimators import papnet

__all__ = ["papnet"]
