"""Draw LSTA's attention on the skeleton, and scores, accumulators and triggers on a timeline."""

import argparse
import sys

import numpy as np
import torch
from mmengine import init_default_scope

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.cli.shared import guard_outputs
from mmhri.compat.checkpoints import load_weights
from mmhri.registry import MODELS
from mmhri.runtime import InputError
from mmhri.runtime.files import atomic, existing
from mmhri.runtime.gestures.clock import resample
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.outputs.pictures import MARK
from mmhri.runtime.sources.skeleton_file import read_skeletons
from mmhri.teaching.extraction import extracted
from mmhri.visualization.gesture_plots import gesture_figure


def read_stream(source: str) -> np.ndarray:
    [file] = extracted([existing(source)])
    if isinstance(file, InputError):
        raise file
    times, skeletons = read_skeletons(file)
    skeletons = cleaned(skeletons)
    present = has_torso(skeletons)
    if not present.any():
        raise InputError(f"{source}: nobody is in it")
    return resample(times[present], skeletons[present])


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint", help="a checkpoint or a bundle")
    parser.add_argument("source", help="a video, an RGB-D folder or a skeleton file")
    parser.add_argument("out", help="a .png, .svg or .pdf")
    args = parser.parse_args()
    guard_outputs([args.config, args.checkpoint, args.source], picture=args.out)
    init_default_scope("mmhri")
    model = MODELS.build(load_config(args.config).model).eval()
    meta = load_weights(model, args.checkpoint)
    skeletons = read_stream(args.source)
    stream, attention = torch.from_numpy(skeletons), None
    if list(getattr(model.backbone, "lsta", torch.nn.Identity()).parameters()):
        attention = model.backbone.joint_attention(stream[None])[0].numpy()
    scores = model.score_stream(stream).numpy()
    figure = gesture_figure(skeletons, scores, attention, model.trigger_settings, meta["classes"])
    with atomic(args.out) as scratch:
        figure.savefig(scratch)
        mark = b"<!-- %s -->" % MARK if scratch.suffix.lower() == ".svg" else MARK
        scratch.write_bytes(scratch.read_bytes() + mark)


if __name__ == "__main__":
    sys.exit(guarded(main))
