"""Time the interaction models beside plain PyTorch DETRs, taking turns on the same pictures."""

import argparse
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import cv2
import mmdet
import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine import Config, init_default_scope
from mmengine.structures import InstanceData

from mmhri.apis import load_config
from mmhri.registry import MODELS
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import pictures_in, read_image
from mmhri.runtime.interactions.detector import InteractionDetector

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MMDET_DETR = Path(mmdet.__file__).parent / ".mim/configs/detr/detr_r50_8xb2-150e_coco.py"


def race(title: str, contenders: dict[str, Callable], inputs: Sequence) -> None:
    """The first contender is the baseline, and the first input warms each up."""
    seconds: dict[str, list] = {name: [] for name in contenders}
    for each in inputs:
        for name, step in contenders.items():
            start = time.perf_counter()
            step(each)
            if DEVICE == "cuda":
                torch.cuda.synchronize()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: np.median(values[1:]) for name, values in seconds.items()}
    baseline = next(iter(medians.values()))
    print(title)
    for name, median in medians.items():
        print(f"  {name}: {1000 * median:.1f} ms, {baseline / median:.2f}x", flush=True)


def sample(size: Sequence[int]) -> DetDataSample:
    boxes, labels = torch.tensor([[10.0, 20, 200, 300], [150, 90, 260, 180]]), torch.tensor([0, 41])
    truth = InstanceData(bboxes=boxes, human_boxes=boxes, object_boxes=boxes + 9, labels=labels)
    truth.verbs, truth.has_object = torch.eye(29)[:2], labels >= 0
    meta = dict(img_shape=size[::-1], ori_shape=size[::-1], scale_factor=(1, 1))
    return DetDataSample(gt_instances=truth, metainfo=meta)


def model_of(cfg: Config, training: bool) -> Any:
    """With random weights, which take as long as trained ones and need no download."""
    model = MODELS.build(dict(deepcopy(cfg.model), _scope_=cfg.default_scope))
    return model.to(DEVICE).train(training)


def batch_of(color: np.ndarray, count: int) -> dict:
    image = torch.from_numpy(color).permute(2, 0, 1).contiguous()
    samples = [sample(color.shape[1::-1]) for _ in range(count)]
    return dict(inputs=[image] * count, data_samples=samples)


def step_of(cfg: Config, training: bool, mixed: bool = False) -> Callable:
    model = model_of(cfg, training)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=mixed or None)
    native = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()

    def step(color: np.ndarray) -> None:
        batch = model.data_preprocessor(batch_of(color, 2 if training else 1), training)
        autocast = torch.autocast(DEVICE, torch.bfloat16, enabled=mixed and native)
        with autocast, torch.set_grad_enabled(training):
            out = model(**batch, mode="loss" if training else "predict")
        if training:
            model.parse_losses(out)[0].backward()
            optimizer.step()
            optimizer.zero_grad()

    return step


def transformers_detr() -> Callable:
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval().to(DEVICE)

    @torch.no_grad()
    def step(color: np.ndarray) -> None:
        model(torch.from_numpy(color).to(DEVICE).permute(2, 0, 1)[None].contiguous() / 255)

    return step


def ssrt_config(variant: str = "") -> Config:
    return load_config(f"mmhri::ssrt/ssrt_r50{variant}_8xb2-150e_vcoco.py")


def pytorch_contenders(training: bool, compiled: bool) -> dict[str, Callable]:
    mixed = ssrt_config("-fast")
    mixed.model.fast = [path for path in mixed.model.fast if "Compiled" not in path["type"]]
    contenders = {
        "mmdet's DETR, eager float32": step_of(Config.fromfile(MMDET_DETR), training),
        "SSRT, float32": step_of(ssrt_config(), training),
        "SSRT, bfloat16": step_of(mixed, training, mixed=True),
    }
    if DEVICE == "cuda":
        contenders["SSRT, bfloat16, CUDA graph"] = step_of(ssrt_config("-graphs"), training, True)
    if compiled:
        contenders["SSRT, bfloat16, compiled"] = step_of(ssrt_config("-fast"), training, True)
    return contenders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder; each is stretched to --size")
    parser.add_argument("--size", type=int, nargs=2, default=(800, 608), help="that of the bundles")
    parser.add_argument("--bundles", nargs="*", default=[], help="exported models to time too")
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    args = parser.parse_args()
    init_default_scope("mmhri")
    paths = pictures_in(args.pictures)[: args.count + 1]
    pictures = [cv2.resize(read_image(path), args.size) for path in paths]
    setting = f"{args.size[0]}x{args.size[1]}, {DEVICE}"

    contenders = pytorch_contenders(training=False, compiled=args.compile)
    contenders["transformers' DETR"] = transformers_detr()
    for path in args.bundles:
        contenders[Path(path).name] = InteractionDetector(Bundle.load(path, "hoi"))
    race(f"Inference, batch 1, {setting}", contenders, pictures)
    contenders = pytorch_contenders(training=True, compiled=args.compile)
    race(f"Training, batch 2, {setting}", contenders, pictures[:4])


if __name__ == "__main__":
    main()
