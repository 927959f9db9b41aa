"""One mmdeploy task for each kind of network."""

from mmhri.deploy.tasks import gestures, hands, interactions, papnet, people

__all__ = ["gestures", "hands", "interactions", "papnet", "people"]
