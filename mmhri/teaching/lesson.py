"""Fine-tuning the shipped recogniser on checked examples, through the usual runner and export."""

from __future__ import annotations

import json
import sys
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmhri.apis import export_bundle, load_config
from mmhri.apis.runs import MIM, build_runner
from mmhri.compat.checkpoints import save_weights
from mmhri.compat.logs import silenced
from mmhri.engine.hooks import validation_streams
from mmhri.runtime.bundle import SHIPPED
from mmhri.teaching.examples import Example
from mmhri.teaching.report import Report

CONFIG = "mmhri::aganet/aganet_causal_1xb32_teach.py"
LAST_SHARE = 0.35  # of the steps come after the check, and see the held-out examples too


class _Progress(Hook):
    def __init__(self, title: str) -> None:
        self.title = title

    def after_train_iter(self, runner: Runner, *args: object, **kwargs: object) -> None:
        done, every = runner.iter + 1, max(runner.max_iters // 5, 1)
        if done % every == 0:
            print(f"{self.title}: step {done} of {runner.max_iters}", file=sys.stderr, flush=True)


def _write_list(path: Path, examples: list[Example], skeletons: dict) -> str:
    """Neighbouring parts of a recording are joined again, so that a gesture keeps its past."""
    clips = []
    for (recording, _), group in groupby(examples, lambda e: (e.recording, e.held_out)):
        parts = list(group)
        for index, example in enumerate(parts):
            if not index or example.part[0] != parts[index - 1].part[1]:
                clips.append(dict(file=str(skeletons[recording]), part=[*example.part], spans=[]))
            clips[-1]["part"][1] = example.part[1]  # type: ignore[index]
            if example.label is not None:
                clips[-1]["spans"].append([example.label, example.span])  # type: ignore[attr-defined]
    path.write_text(json.dumps(clips))
    return str(path)


def _config(folder: Path, classes: list[str], train: str, steps: int, mirrored: bool) -> Config:
    cfg = load_config(CONFIG)
    cfg.work_dir, cfg.model.cls_head.num_classes = str(folder), len(classes)
    own, idle = cfg.train_dataloader.dataset.datasets
    for dataset in (own, cfg.val_dataloader.dataset):
        dataset.update(ann_file=train, classes=classes, unmirror=mirrored)
    idle.classes, samples = classes, steps * cfg.train_dataloader.batch_size
    shares = cfg.train_dataloader.dataset.counts
    cfg.train_dataloader.dataset.counts = [samples * share // sum(shares) for share in shares]
    return cfg


def _fit(cfg: Config, title: str, start: Path, out: Path) -> Runner:
    cfg.load_from = str(start)
    runner = build_runner(cfg)
    runner.register_hook(_Progress(title))
    runner.train()
    save_weights(out, runner.model.state_dict(), runner.train_dataloader.dataset.metainfo)
    return runner


@silenced()
def teach(
    examples: list[Example], skeletons: dict, out: Path, steps: int | None, mirrored: bool
) -> Report:
    """Train without the held-out examples, fit and score the trigger on them, then train on all."""
    classes = sorted({example.label for example in examples if example.label})
    steps = steps or min(300 + 60 * len(classes), 1100)
    last_steps, held = max(round(LAST_SHARE * steps), 1), [e for e in examples if e.held_out]
    with TemporaryDirectory() as name:
        folder, kept = Path(name), [example for example in examples if not example.held_out]
        checked, final = folder / "checked.safetensors", folder / "final.safetensors"
        fit = _write_list(folder / "fit.json", kept, skeletons)
        cfg = _config(folder, classes, fit, max(steps - last_steps, 1), mirrored)
        cfg.val_dataloader.dataset.ann_file = _write_list(
            folder / "held.json", held or kept, skeletons
        )
        runner = _fit(cfg, "Learning", SHIPPED / "gestures_default.mmhri", checked)
        report = Report(
            examples, classes, validation_streams(runner), runner.model.trigger_settings
        )

        cfg = _config(
            folder,
            classes,
            _write_list(folder / "all.json", examples, skeletons),
            last_steps,
            mirrored,
        )
        cfg.custom_hooks = []  # the trigger stays as it was fitted
        cfg.optim_wrapper.optimizer.lr /= 2
        _fit(cfg, "Adding the held-out examples", checked, final)
        export_bundle(load_config(MIM / "deploy/aganet_onnxruntime.py"), cfg, str(final), out)
    return report
