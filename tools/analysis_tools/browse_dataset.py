"""Draw an interaction config's training samples as the model gets them, after augmentation."""

import argparse
import sys
from pathlib import Path

from mmengine import DictAction, init_default_scope

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.cli.shared import guard_outputs
from mmhri.registry import DATASETS
from mmhri.runtime.outputs.pictures import write_drawing
from mmhri.visualization.hoi_visualizer import draw_hoi_sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("out", type=Path, help="a folder")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    args = parser.parse_args()
    init_default_scope("mmhri")
    dataset = DATASETS.build(load_config(args.config, args.cfg_options).train_dataloader.dataset)
    for index in range(min(args.count, len(dataset))):
        color, sample = dataset[index].values()
        drawn = draw_hoi_sample(color.permute(1, 2, 0).numpy(), sample, dataset.metainfo)
        path = args.out / f"{index:04d}_{Path(sample.img_path).stem}.jpg"
        guard_outputs([sample.img_path], picture=path)
        write_drawing(path, drawn)


if __name__ == "__main__":
    sys.exit(guarded(main))
