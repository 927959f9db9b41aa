"""Fine-tuning the shipped recogniser on checked examples, through the usual runner and export."""

from __future__ import annotations

import json
import sys
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Sequence

import numpy as np
import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmhri.apis import export_bundle, load_config
from mmhri.apis.runs import build_runner
from mmhri.compat.checkpoints import save_weights
from mmhri.compat.logs import silenced
from mmhri.engine.configs import MIM
from mmhri.engine.hooks import validation_streams
from mmhri.evaluation.triggers import fit_trigger_to_peaks
from mmhri.registry import DATASETS
from mmhri.runtime.engines.bundle import SHIPPED
from mmhri.teaching.examples import Example
from mmhri.teaching.mirroring import mirror_twins, shows_either_hand
from mmhri.teaching.report import Report

CONFIG = "mmhri::aganet/aganet_causal_1xb32_teach.py"
FIRST_SHARE = 0.15  # of the steps come before mirror images, if the examples allow those
LAST_SHARE = 0.35  # come after the check, and see the held-out examples too


class _Progress(Hook):
    def __init__(self, title: str) -> None:
        self.title = title

    def after_train_iter(self, runner: Runner, *args: object, **kwargs: object) -> None:
        done, every = runner.iter + 1, max(runner.max_iters // 5, 1)
        if done % every == 0:
            print(f"{self.title}: step {done} of {runner.max_iters}", file=sys.stderr, flush=True)


def _write_list(path: Path, examples: Sequence[Example], skeletons: dict) -> str:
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


class _Lesson:
    """Rounds of training, each from the weights of the one before."""

    def __init__(self, folder: Path, classes: list[str], skeletons: dict, mirrored: bool) -> None:
        self.folder, self.classes, self.skeletons = folder, classes, skeletons
        self.data = dict(classes=classes, unmirror=mirrored)
        self.weights = SHIPPED / "gestures_default.mmhri"
        self.twins: dict[str, str] | None = None

    def config(self, examples: list[Example], steps: int, held: Sequence[Example] = ()) -> Config:
        cfg = load_config(CONFIG)
        cfg.work_dir, cfg.model.cls_head.num_classes = str(self.folder), len(self.classes)
        mixture, batch = cfg.train_dataloader.dataset, cfg.train_dataloader.batch_size
        own, idle = mixture.datasets
        for dataset, name, part in (
            (own, "fit.json", examples),
            (cfg.val_dataloader.dataset, "held.json", held or examples),
        ):
            dataset.update(
                self.data, ann_file=_write_list(self.folder / name, part, self.skeletons)
            )
        idle.classes, total = self.classes, sum(mixture.counts)
        mixture.counts = [max(steps, 1) * batch * share // total for share in mixture.counts]
        if self.twins is not None:
            own.pipeline.insert(1, dict(type="RandomMirror", twins=self.twins))
        return cfg

    def fit(self, cfg: Config, title: str) -> Runner:
        cfg.load_from = str(self.weights)
        runner = build_runner(cfg)
        runner.register_hook(_Progress(title))
        runner.train()
        self.save(runner.model)
        return runner

    def save(self, model: Any) -> None:
        self.weights = self.folder / "weights.safetensors"
        save_weights(self.weights, model.state_dict(), dict(classes=self.classes))

    @torch.no_grad()
    def find_twins(self, model: Any, streams: list[dict]) -> None:
        def score(skeletons: np.ndarray) -> np.ndarray:
            stream = torch.from_numpy(skeletons).to(model.caps.device)
            return model.eval().score_stream(stream).cpu().numpy()

        self.twins = mirror_twins(streams, self.classes, score)


@silenced()
def teach(
    examples: list[Example], skeletons: dict, out: Path, steps: int | None, mirrored: bool
) -> Report:
    """Train without the held-out examples, fit and score the trigger on them, then train on all."""
    classes = sorted({example.label for example in examples if example.label})
    steps = steps or min(300 + 60 * len(classes), 1100)
    first, last = (round(share * steps) for share in (FIRST_SHARE, LAST_SHARE))
    kept, held = ([e for e in examples if e.held_out == flag] for flag in (False, True))
    with TemporaryDirectory() as folder:
        lesson = _Lesson(Path(folder), classes, skeletons, mirrored)
        whole = lesson.config(examples, 1).val_dataloader.dataset
        streams = DATASETS.build(dict(whole, pipeline=[])).streams
        if shows_either_hand(streams):
            runner = lesson.fit(lesson.config(kept, first), "Comparing the hands")
            lesson.find_twins(runner.model, streams)
            steps -= first
        runner = lesson.fit(lesson.config(kept, steps - last, held), "Learning")
        scored = validation_streams(runner)
        trigger = fit_trigger_to_peaks(scored, runner.model.trigger_settings)
        cfg = lesson.config(examples, last)
        cfg.optim_wrapper.optimizer.lr /= 2
        model = lesson.fit(cfg, "Adding the held-out examples").model
        model.store_trigger(trigger)
        lesson.save(model)
        deploy_cfg = load_config(MIM / "deploy/aganet_onnxruntime.py")
        export_bundle(deploy_cfg, cfg, str(lesson.weights), out)
    return Report(examples, classes, scored, trigger, lesson.twins)
