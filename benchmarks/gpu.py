"""Run every GPU check and timing. It needs no network and no data, and also runs on a CPU.

It ends with status 1 if a check fails. Timings are printed, and never fail.
"""

import argparse
import sys
import traceback
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import islice

import cv2
import numpy as np
import torch
from hoi_speed import DEVICE, batch_of, model_of, pytorch_contenders, race, ssrt_config
from mmaction.structures import ActionDataSample
from mmengine import Config, init_default_scope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.logging import MMLogger
from mmengine.optim import build_optim_wrapper

from mmhri.apis import load_config
from mmhri.synthetic.demo_scene import DemoScene

SMALL = (256, 192)  # the checks' pictures


def pictures(size: tuple[int, int], count: int) -> list[np.ndarray]:
    frames = [cv2.resize(frame.color, size) for frame in islice(DemoScene().frames(), 2)]
    return [frames[index % 2] for index in range(count)]


def interaction_batch(cfg: Config) -> dict:
    return batch_of(pictures(SMALL, 1)[0], 2)


def skeleton_batch(cfg: Config) -> dict:
    context = model_of(cfg, training=False).context
    targets = torch.zeros(100, cfg.model.cls_head.num_classes)
    targets[40:60, 0] = 1
    inputs = list(1 + torch.rand(8, context + 100, 10, 4))
    return dict(inputs=inputs, data_samples=[ActionDataSample(gt_label=targets) for _ in inputs])


def pose_batch(cfg: Config) -> dict:
    person = dict(
        img=pictures((640, 480), 1)[0],
        keypoints=np.random.uniform((230, 130), (370, 400), (1, 10, 2)).astype(np.float32),
        keypoints_visible=np.ones((1, 10)),
        bbox=np.array([[230, 130, 370, 400]]),
        prominence=np.ones(1),
    )
    return pseudo_collate([Compose(cfg.train_pipeline)(dict(person)) for _ in range(4)])


NETWORKS = {
    "ssrt/ssrt_r50_8xb2-150e_vcoco": interaction_batch,
    "aganet/aganet_1xb256-60e_msrc12": skeleton_batch,
    "aganet/aganet_causal_1xb32-30e_msrc12": skeleton_batch,
    "papnet/papnet_hourglass_pose_1xb32-4e": pose_batch,
    "papnet/papnet_hourglass_1xb32-3e": pose_batch,
}


def trains_in_mixed_precision(name: str, steps: int) -> str:
    """On one batch, with the config's optimiser, the loss must fall and stay finite."""
    cfg = load_config(f"mmhri::{name}.py")
    model, batch = model_of(cfg, training=True), NETWORKS[name](cfg)
    optimizer = build_optim_wrapper(model, dict(cfg.optim_wrapper, type="BFloat16OptimWrapper"))
    losses = [model.train_step(deepcopy(batch), optimizer)["loss"].item() for _ in range(steps)]
    assert np.isfinite(losses).all() and losses[-1] < losses[0], f"its losses were {losses}"
    return f"the loss fell from {losses[0]:.3g} to {losses[-1]:.3g}"


def graphs_change_nothing() -> str:
    """Compare accumulated gradients and states with eager PyTorch's, with no randomness."""
    cfg, results = ssrt_config("-graphs"), []
    cfg.model.support_generator.spatial = None
    for fast in (cfg.model.fast, cfg.model.fast[:-1]):
        torch.manual_seed(0)
        cfg.model.fast = fast
        model = model_of(cfg, training=True)
        model.support_generator.used.fill_(1)
        model.support_generator.noise = 0
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
            if isinstance(module, torch.nn.MultiheadAttention):
                module.dropout = 0.0
        batches = [batch_of(color, 2) for color in pictures(SMALL, 2)]
        batches[1]["inputs"] = [255 - image for image in batches[1]["inputs"]]
        for batch in batches:
            sum(model(**model.data_preprocessor(batch, True), mode="loss").values()).backward()
        gradient = torch.cat([w.grad.flatten() for w in model.encoder.parameters()])
        with torch.no_grad():
            inputs = [model.data_preprocessor(batch).values() for batch in batches]
            states = torch.stack([model.eval().run(*each)[0] for each in inputs])
        results.append((gradient, states))
    errors = [((a - b).norm() / b.norm()).item() for a, b in zip(*results, strict=True)]
    assert max(errors) < 0.01, f"gradients and states differ by {errors}"
    return "gradients differ by {:.1e} and states by {:.1e}".format(*errors)


def passes(title: str, check: Callable[[], str]) -> bool:
    try:
        print(f"Passed, {title}: {check()}", flush=True)
    except Exception:  # the other checks still run, since time on a GPU is dear
        print(f"FAILED, {title}:\n{traceback.format_exc()}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(800, 608), help="of timed pictures")
    parser.add_argument("--steps", type=int, default=30 if DEVICE == "cuda" else 4)
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    args = parser.parse_args()
    init_default_scope("mmhri")
    MMLogger.get_instance("gpu", log_level="ERROR")
    torch.manual_seed(0)
    np.random.seed(0)
    device = torch.cuda.get_device_name() if DEVICE == "cuda" else "CPU"
    print(f"{device}, torch {torch.__version__}, pictures of {args.size[0]}x{args.size[1]}")
    for title, training in (("Inference, batch 1", False), ("Training, batch 2", True)):
        race(title, pytorch_contenders(training, args.compile), pictures(args.size, args.steps))
    checks = {name: partial(trains_in_mixed_precision, name, args.steps) for name in NETWORKS}
    if DEVICE == "cuda":
        checks["CUDA graphs"] = graphs_change_nothing
    results = [passes(title, check) for title, check in checks.items()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
