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

# Hugging Face's HTTP client overflows on a wait of over 24 days, which people set to mean no limit.
_DAY = 86_400
for _name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
    if os.environ.get(_name, "").isdecimal():
        os.environ[_name] = str(min(int(os.environ[_name]), _DAY))

# Our own entry points then work where the start-up hook is absent, as in a `pip --target` folder.
if find_spec("mmengine"):
    import_module("mmhri.compat")
