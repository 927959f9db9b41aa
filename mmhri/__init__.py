"""Who is addressing the robot, which gesture they made, and what they do with which object.

Robot code uses :mod:`mmhri.runtime`; OpenMMLab configs use the scope ``mmhri``. This module is
imported at every interpreter start (see :mod:`mmhri.compat`), so it imports nothing.
"""

__version__ = "0.2.0"
MAX_SIDE = 16_384  # of a picture, in pixels
