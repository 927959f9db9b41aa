"""Time the interaction models beside plain PyTorch DETRs, taking turns on the same pictures."""

from __future__ import annotations

import argparse
import time
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Callable, Sequence

import cv2
import mmdet
import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine import Config, init_default_scope
from mmengine.structures import InstanceData

from mmhri.apis import load_config
from mmhri.models.losses.hoi_loss import HOILoss
from mmhri.models.task_modules.hoi_assigner import HOIHungarianAssigner, PairOutputs, PairTargets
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
    print(title)
    for name, median in medians.items():
        print(
            f"  {name}: {1000 * median:.1f} ms, {next(iter(medians.values())) / median:.2f}x",
            flush=True,
        )


def matching_and_loss() -> None:
    def case(batch: int = 2, pairs: int = 4) -> tuple[PairOutputs, PairTargets]:
        outputs = [
            torch.rand(6, batch, 100, n, device=DEVICE, requires_grad=True) for n in (81, 117, 4, 4)
        ]
        labels, verbs = (
            torch.randint(80, (batch, pairs)),
            (torch.rand(batch, pairs, 117) < 0.02).float(),
        )
        truth = labels, verbs, *torch.rand(2, batch, pairs, 4), labels >= 0
        return PairOutputs(*outputs), PairTargets(*(t.to(DEVICE) for t in truth), [pairs] * batch)

    assigner, criterion = HOIHungarianAssigner(), HOILoss()

    def at_once(case: tuple) -> None:
        outputs, targets = case
        total = sum(criterion(outputs, targets, assigner.assign(outputs, targets)).values())
        torch.autograd.grad(total, outputs)  # not kept, as in training

    def looped(case: tuple) -> None:
        """Match each picture of each layer by itself, then take each layer's loss, as QPIC does."""
        (outputs, targets), total = case, 0
        for layer in range(6):
            own, matches = PairOutputs(*(o[layer : layer + 1] for o in outputs)), []
            for i, count in enumerate(targets.counts):
                one = PairTargets(*(t[i : i + 1] for t in targets[:5]), [count])
                matches.append(assigner.assign(PairOutputs(*(o[:, i : i + 1] for o in own)), one))
                matches[-1][1] = i
            total += sum(criterion(own, targets, torch.cat(matches, 2)).values())
        torch.autograd.grad(total, outputs)

    contenders = {"a loop": looped, "all at once": at_once}
    race("Matching and loss, 6 layers, batch 2", contenders, [case() for _ in range(300)])


def sample(size: Sequence[int]) -> DetDataSample:
    boxes, labels = torch.tensor([[10.0, 20, 200, 300], [150, 90, 260, 180]]), torch.tensor([0, 41])
    truth = InstanceData(bboxes=boxes, human_boxes=boxes, object_boxes=boxes + 9, labels=labels)
    truth.verbs, truth.has_object = torch.eye(29)[:2], labels >= 0
    meta = dict(img_shape=size[::-1], ori_shape=size[::-1], scale_factor=(1, 1))
    return DetDataSample(gt_instances=truth, metainfo=meta)


def step_of(cfg: Config, training: bool, mixed: bool = False) -> Callable:
    model = (
        MODELS.build(dict(deepcopy(cfg.model), _scope_=cfg.default_scope))
        .to(DEVICE)
        .train(training)
    )
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=mixed)
    native = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()

    def step(color: np.ndarray) -> None:
        count, image = 2 if training else 1, torch.from_numpy(color).permute(2, 0, 1).contiguous()
        batch = dict(
            inputs=[image] * count, data_samples=[sample(color.shape[1::-1]) for _ in range(count)]
        )
        autocast = torch.autocast(DEVICE, torch.bfloat16) if mixed and native else nullcontext()
        with autocast, torch.set_grad_enabled(training):
            out = model(
                **model.data_preprocessor(batch, training), mode="loss" if training else "predict"
            )
        if training:
            model.parse_losses(out)[0].backward()
            optimizer.step()
            optimizer.zero_grad()

    return step


def transformers_detr() -> Callable:
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval().to(DEVICE)
    return torch.no_grad()(
        lambda c: model(torch.from_numpy(c).to(DEVICE).permute(2, 0, 1)[None].contiguous() / 255)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder; each is stretched to --size")
    parser.add_argument("--size", type=int, nargs=2, default=(800, 608), help="that of the bundles")
    parser.add_argument("--bundles", nargs="*", default=[], help="exported models to time too")
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    args = parser.parse_args()
    init_default_scope("mmhri")
    pictures = [
        cv2.resize(read_image(p), args.size) for p in pictures_in(args.pictures)[: args.count + 1]
    ]
    detr = Config.fromfile(MMDET_DETR)
    ssrt, compiled = (
        load_config(f"mmhri::ssrt/ssrt_r50{name}_8xb2-150e_vcoco.py") for name in ("", "-fast")
    )
    mixed = deepcopy(compiled)
    mixed.model.fast.pop()
    matching_and_loss()
    for title, training, inputs in (
        ("Inference, batch 1", False, pictures),
        ("Training, batch 2", True, pictures[:4]),
    ):
        contenders = {
            "mmdet's DETR": step_of(detr, training),
            "SSRT": step_of(ssrt, training),
            "SSRT, mixed precision": step_of(mixed, training, mixed=True),
        }
        if args.compile:
            contenders["SSRT, mixed and compiled"] = step_of(compiled, training, mixed=True)
        if not training:
            contenders["transformers' DETR"] = transformers_detr()
            contenders.update(
                {Path(b).name: InteractionDetector(Bundle.load(b, "hoi")) for b in args.bundles}
            )
        race(f"{title}, {args.size[0]}x{args.size[1]}, {DEVICE}", contenders, inputs)


if __name__ == "__main__":
    main()
