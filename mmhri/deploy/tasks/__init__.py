"""One mmdeploy task for each kind of network."""

from mmhri.deploy.tasks import gestures, interactions, papnet

__all__ = ["gestures", "interactions", "papnet"]
