"""Fine-tuning the shipped recogniser on checked examples, through the usual runner and export."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from multiprocessing import get_start_method
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from mmhri.apis import export_bundle, load_config
from mmhri.apis.runs import build_runner
from mmhri.compat.checkpoints import read_state, save_weights
from mmhri.compat.logs import silenced
from mmhri.engine.configs import MIM
from mmhri.engine.hooks import validation_streams
from mmhri.evaluation.triggers import fit_trigger_to_peaks
from mmhri.registry import DATASETS
from mmhri.runtime.engines.bundle import SHIPPED, Bundle
from mmhri.runtime.gestures.hand_features import mirrored_hands
from mmhri.runtime.gestures.skeletons import mirrored_skeletons
from mmhri.runtime.sources.skeleton_file import Track, write_skeletons
from mmhri.teaching.adding import kept_gestures, with_default_gestures
from mmhri.teaching.examples import Example
from mmhri.teaching.mirroring import mirror_twins, shows_either_hand
from mmhri.teaching.report import Report

CONFIG = "mmhri::aganet/aganet_causal_1xb32_teach.py"
DEFAULT_MODEL = SHIPPED / "gestures_default.mmhri"
BASE_STEPS, STEPS_A_GESTURE, MOST_STEPS = 300, 50, 900
FIRST_SHARE = 0.15  # of the steps come before mirror images, if the examples allow those
LAST_SHARE = 0.35  # come after the check, and see the held-out examples too


class _Progress(Hook):
    def __init__(self, bar: tqdm) -> None:
        self.bar = bar

    def after_train_iter(self, *args: object, **kwargs: object) -> None:
        self.bar.update()


def _clips(examples: Sequence[Example], files: Mapping[Path, Path]) -> list[dict]:
    """Neighbouring parts of a recording are joined again, so that a gesture keeps its past."""
    clips: list[dict] = []
    for (recording, _), group in groupby(examples, lambda e: (e.recording, e.held_out)):
        previous_end = None
        for example in group:
            start, end = example.part
            if start != previous_end:
                clips.append(dict(file=str(files[recording]), part=[start, end], spans=[]))
            clips[-1]["part"][1] = previous_end = end
            if example.label is not None:
                clips[-1]["spans"].append([example.label, example.span])
    return clips


class _Lesson:
    """Rounds of training, each from the weights of the one before.

    Args:
        others: Default gestures, on which the taught model must stay quiet.
    """

    def __init__(self, folder: Path, classes: list[str], others: list[str], bar: tqdm) -> None:
        self.folder, self.classes, self.others, self.bar = folder, classes, others, bar
        self.files: dict[Path, Path] = {}
        self.twins: dict[str, str] | None = None
        self.weights = folder / "weights.safetensors"
        # The heads start afresh, since the default ones answer to the default gestures.
        state = read_state(str(DEFAULT_MODEL))
        backbone = {name: weight for name, weight in state.items() if name.startswith("backbone.")}
        save_weights(self.weights, backbone, {})

    def add_track(self, recording: Path, track: Track, mirrored: bool) -> None:
        if mirrored:
            track = Track(
                track.times, mirrored_skeletons(track.skeletons), mirrored_hands(track.hands)
            )
        self.files[recording] = self.folder / f"{len(self.files)}.npz"
        write_skeletons(self.files[recording], *track)

    def _listing(self, name: str, examples: Sequence[Example]) -> dict:
        path = self.folder / name
        path.write_text(json.dumps(_clips(examples, self.files)))
        return dict(classes=self.classes, ann_file=str(path))

    def config(self, examples: list[Example], steps: int, held: Sequence[Example] = ()) -> Config:
        cfg = load_config(CONFIG)
        cfg.work_dir = str(self.folder)
        cfg.env_cfg.mp_cfg.mp_start_method = get_start_method()  # or mmengine would change it
        cfg.model.cls_head.num_classes = len(self.classes)
        cfg.train_cfg.max_iters = max(steps, 1)
        own, everyday = cfg.train_dataloader.dataset.datasets
        own.update(self._listing("fit.json", examples))
        cfg.val_dataloader.dataset.update(self._listing("held.json", held or examples))
        everyday.classes = self.classes
        everyday.gestures = [*self.others, *[None] * max(len(self.others), 1)]
        if self.twins is not None:
            own.pipeline.insert(1, dict(type="RandomMirror", twins=self.twins))
        return cfg

    def fit(self, cfg: Config) -> Runner:
        cfg.load_from = str(self.weights)
        runner = build_runner(cfg)
        runner.register_hook(_Progress(self.bar))
        runner.train()
        self.save(runner.model)
        return runner

    def save(self, model: Any) -> None:
        save_weights(self.weights, model.state_dict(), dict(classes=self.classes))

    @torch.no_grad()
    def find_twins(self, model: Any, streams: list[dict]) -> None:
        def score(stream: dict) -> np.ndarray:
            skeletons = torch.from_numpy(stream["skeletons"]).to(model.caps.device)
            return model.eval().score_stream(skeletons, stream["hands"]).cpu().numpy()

        self.twins = mirror_twins(streams, self.classes, score)

    def learn(self, examples: list[Example], steps: int, out: Path) -> Report:
        """Train without the held-out examples, fit and score the trigger on them, then on all."""
        kept = [example for example in examples if not example.held_out]
        held = [example for example in examples if example.held_out]
        first, last = round(FIRST_SHARE * steps), round(LAST_SHARE * steps)
        everything = self.config(examples, 1).val_dataloader.dataset
        streams = DATASETS.build(dict(everything, pipeline=[])).streams
        if shows_either_hand(streams):
            self.find_twins(self.fit(self.config(kept, first)).model, streams)
            steps -= first
        runner = self.fit(self.config(kept, steps - last, held))
        scored = validation_streams(runner)
        trigger = fit_trigger_to_peaks(scored, runner.model.trigger_settings)
        cfg = self.config(examples, last)
        cfg.optim_wrapper.optimizer.lr /= 2
        model = self.fit(cfg).model
        model.store_trigger(trigger)
        self.save(model)
        deploy_cfg = load_config(MIM / "deploy/aganet_onnxruntime.py")
        export_bundle(deploy_cfg, cfg, str(self.weights), out)
        return Report(examples, self.classes, scored, trigger, self.twins)


def teach(
    examples: list[Example],
    tracks: Mapping[Path, Track],
    out: Path,
    steps: int | None = None,
    mirrored: bool = False,
    add: bool = False,
) -> Report:
    """Write a bundle for the examples' gestures.

    Args:
        mirrored: The tracks are from mirror images.
        add: Keep the default gestures too.
    """
    classes = sorted({example.label for example in examples if example.label})
    steps = steps or min(BASE_STEPS + STEPS_A_GESTURE * len(classes), MOST_STEPS)
    default = Bundle.load(DEFAULT_MODEL)
    others = kept_gestures(default, classes) if add else []
    bar = tqdm(desc="Learning", total=steps, unit=" steps", leave=False, disable=None)
    with bar, silenced(), TemporaryDirectory() as folder:
        lesson = _Lesson(Path(folder), classes, others, bar)
        for recording, track in tracks.items():
            lesson.add_track(recording, track, mirrored)
        report = lesson.learn(examples, steps, out)
    if add:
        with_default_gestures(Bundle.load(out), default).save(out)
    return report
