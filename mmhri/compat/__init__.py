"""What the OpenMMLab wheels need on today's torch and NumPy. Nothing else patches upstream.

Importing this package installs two import hooks and loads nothing heavy. ``mmhri install all``
has it imported at interpreter start, and each fix runs only when its module is imported.
"""

import sys

from mmhri.compat.importers import PatchingImporter, StandInImporter
from mmhri.compat.patches import PATCHES
from mmhri.compat.stand_ins import LAST_RESORTS

sys.meta_path.insert(0, PatchingImporter(PATCHES))
sys.meta_path.append(StandInImporter(LAST_RESORTS))
for name in PATCHES.keys() & sys.modules.keys():  # a program imported these before mmhri
    PATCHES[name](sys.modules[name])
