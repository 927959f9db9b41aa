"""Draw LSTA's attention on the skeleton, and scores, accumulators and triggers on a timeline."""

import argparse
import sys

import numpy as np
import torch
from mmengine import init_default_scope

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.compat.checkpoints import load_weights
from mmhri.registry import MODELS
from mmhri.runtime import InputError, Pipeline, SkeletonFrame, open_source
from mmhri.runtime.files import atomic
from mmhri.runtime.gestures import cleaned, has_torso
from mmhri.runtime.pipeline import skeleton_of
from mmhri.runtime.resampling import resample
from mmhri.visualization.gesture_plots import gesture_figure


def read_stream(source: str) -> np.ndarray:
    tracker = Pipeline().tracker
    rows = [
        (f.time, f.keypoints if isinstance(f, SkeletonFrame) else skeleton_of(tracker.update(f)))
        for f in open_source(source)
    ]
    times, skeletons = np.array([time for time, _ in rows]), cleaned(np.array([s for _, s in rows]))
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


if __name__ == "__main__":
    sys.exit(guarded(main))
