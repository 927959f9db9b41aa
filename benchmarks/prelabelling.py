"""Pre-label the training photographs that V-COCO's mini sets lack, for SSRT to train on.

It writes DATA/model_labelled/train.jsonl, which ssrt_r50-frozen_1xb8-1e_model-labelled.py reads.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from mmhri.annotations import read_triplets
from mmhri.runtime.files import read_json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    listed = read_json(data / "coco/person_keypoints_train.json")["images"]
    names = {image["file_name"] for image in listed}
    for split in ("train", "val"):
        names -= set(read_triplets(data / f"vcoco/mini_{split}.json").files)
    photos = [data / "coco/images" / name for name in sorted(names)]
    outputs = ["--training-set", data / "model_labelled/train.jsonl", "--json", os.devnull]
    subprocess.run([sys.executable, "-m", "mmhri", "hoi", *photos, *outputs], check=True)
    print(f"Model-labelled {len(photos)} photographs")


if __name__ == "__main__":
    main()
