"""Who is addressing the robot, which gesture they made, and what they do with which object.

Robot code uses :mod:`mmhri.runtime`; OpenMMLab configs use the scope ``mmhri``. Beside the training
stack this module is imported at every interpreter start, so it imports nothing heavy.
"""

import os
from importlib import import_module
from importlib.util import find_spec

__version__ = "0.3.0"
MAX_SIDE = 16_384  # of a picture, in pixels

# These libraries report their use unless told otherwise before they are imported. Every entry
# point passes through here first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Our own entry points then work where the start-up hook is absent, as in a `pip --target` folder.
if find_spec("mmengine"):
    import_module("mmhri.compat")
