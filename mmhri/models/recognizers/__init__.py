"""Gesture recognisers."""

from mmhri.models.recognizers import dense_recognizer

__all__ = ["dense_recognizer"]
