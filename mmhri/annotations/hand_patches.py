"""The folders of hand patches that ``tools/dataset_converters/label_hands.py`` writes.

``hands.json`` lists a record for each picture in the folder. Lengths in a record are shares of the
longer side of the hand's box, and the box is in the middle of the picture.

- ``file``, and ``group``: the photograph or clip that it was cut from.
- ``kind``: ``crop`` is the box alone; ``hand`` has its surroundings; ``wrist`` is where an arm
  leads, though no hand was found there; ``background`` has no hand.
- ``label``: the source's class, if it has one.
- ``pixels``: the box's longer side in the source. ``extent``: its width and height.
- ``landmarks``: MediaPipe's 21 points, as x, y and z from the box's centre, if it found them.
- ``right``: MediaPipe's probability of a right hand. ``side``: the arm's, if there is one.
"""

LABELS_FILE = "hands.json"
PATCH_WIDENING = 3.2  # a patch's side, in boxes
PATCH_SIZE = 160  # pixels; a patch that was smaller in its source is stored as it was
