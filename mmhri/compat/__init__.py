"""What the OpenMMLab wheels need on today's torch and NumPy. Nothing else patches upstream.

Importing this package installs two import hooks and loads nothing heavy: a ``.pth`` file imports
it at interpreter start, and each fix runs only when the module that needs it is imported.
"""

import sys

from mmhri.compat.importers import PatchingImporter, StandInImporter
from mmhri.compat.patches import PATCHES
from mmhri.compat.stand_ins import LAST_RESORTS, REPLACEMENTS

sys.meta_path[:0] = [StandInImporter(REPLACEMENTS), PatchingImporter(PATCHES)]
sys.meta_path.append(StandInImporter(LAST_RESORTS))
