"""Cross-validate the default gestures over the training people and footage.

Each fold trains the default config without a third of them, and then plays their tracks through
the pipeline. Tracks say nothing of who faces the camera, so here everybody is listened to. The pose
and hand models that made the tracks have met all of these people.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from commands import play, report
from mmengine import DictAction

from mmhri.apis import export_bundle, load_config, train
from mmhri.engine.configs import MIM
from mmhri.runtime import Pipeline

CONFIG = "mmhri::aganet/aganet_causal_1xb48_default.py"
# IRI's and Weizmann's people by name, and other footage by the last digit of its number.
FOLDS = (
    r"/S[16]_|weizmann_daria|(cctv|exercises|typing)_\d*[0369]$",
    r"/S[27]_|weizmann_denis|home_|(cctv|exercises|typing)_\d*[147]$",
    r"/S[49]_|weizmann_(eli|ido)|(cctv|exercises|typing)_\d*[258]$",
)


def train_fold(held_out: str, bundle: Path, options: dict | None) -> None:
    cfg = load_config(CONFIG, options)
    cfg.work_dir = str(bundle.with_suffix(""))
    for dataset in cfg.train_dataloader.dataset.datasets:
        if dataset.type == "CommandClipDataset":
            dataset.without = "|".join(filter(None, [held_out, dataset.get("without")]))
    train(cfg)
    checkpoint = Path(cfg.work_dir, "last_checkpoint").read_text()
    export_bundle(load_config(MIM / "deploy/aganet_onnxruntime.py"), cfg, checkpoint, bundle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that MMHRI_DATA names")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/gesture_folds"))
    parser.add_argument("--cfg-options", nargs="+", action=DictAction)
    args = parser.parse_args()
    bundles = [args.work_dir / f"fold{fold}.mmhri" for fold in range(len(FOLDS))]
    folders = [args.data / "gesture_tracks" / name for name in ("iri", "everyday")]
    tracks = [path for folder in folders for path in sorted(folder.glob("*/*.npz"))]
    clips = []
    for held_out, bundle in zip(FOLDS, bundles, strict=True):
        if not bundle.exists():
            train_fold(held_out, bundle, args.cfg_options)
        own = [path for path in tracks if re.search(held_out, f"/{path.stem}")]
        clips += play(Pipeline(bundle, threads=1), own)
    report(clips)


if __name__ == "__main__":
    main()
