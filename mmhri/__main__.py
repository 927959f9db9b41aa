"""``python -m mmhri``."""

import sys

from mmhri.cli import main

sys.exit(main())
