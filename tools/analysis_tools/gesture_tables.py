"""Print the AGANet paper's Tables II, III and IV on MSRC-12, with one budget for every row.

To be quick, each augmentation recipe makes its training windows once for a seed, and they stay on
the device. Finished rows are kept in the work dir, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmaction.structures import ActionDataSample
from mmengine import Config, init_default_scope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.device import get_device
from mmengine.runner import set_random_seed
from torch import Tensor
from tqdm import trange

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.engine.jobs import finished_jobs
from mmhri.engine.replay import ReplayedStep
from mmhri.evaluation.metrics.trigger_metric import TriggerMetric, scored_stream
from mmhri.evaluation.triggers import fit_trigger, tally_streams
from mmhri.registry import DATASETS, MODELS, OPTIMIZERS
from mmhri.runtime.files import atomic

FULL = "../aganet_1xb256-60e_msrc12"
TABLES = {
    "II: networks": ["cnn", "lstm", "bilstm", "stgcn", "stgcnpp", "base"],
    "III: augmentations": ["aug-none", "aug-gt", "aug-rot-gt", "aug-dist-gt", FULL],
    "IV: attention": ["base", "lsta", "gsa", FULL, "imsp"],
}
ROWS = list(dict.fromkeys(name for names in TABLES.values() for name in names))
# The paper's four, which do not charge the look-ahead. Then F1 with it charged: at the paper's
# threshold, and at the one that is fitted on held-out training subjects, with that one's delay.
COLUMNS = ("cAP", "AP", "P", "R", "F1", "fitted F1", "delay")


def config_of(name: str) -> Config:
    return load_config(f"mmhri::aganet/tables/{name}.py")


def result_file(args: argparse.Namespace, name: str, seed: int) -> Path:
    return args.work_dir / f"{Path(name).name}_{args.steps}x{args.batch_size}_seed{seed}.json"


def training_windows(dataset: Any, pipeline: list[dict], pool: np.ndarray) -> tuple[Tensor, Tensor]:
    """Give (pool, ticks, joints, 4) skeletons and (pool, ticks, classes) targets."""
    dataset.pipeline = Compose(pipeline[:-1])  # the last step only packs
    windows = [dataset[i] for i in pool]
    skeletons, targets = (
        torch.from_numpy(np.stack([window[key] for window in windows])).float().to(get_device())
        for key in ("skeletons", "targets")
    )
    return skeletons, targets


def training_step(
    model: Any, cfg: Config, windows: tuple[Tensor, Tensor], batches: Tensor
) -> ReplayedStep:
    """Each call trains on the next row of (steps, batch) indices into the windows."""
    skeletons, targets = windows
    done = batches.new_zeros(1)  # on the device, so that a replay advances it
    settings = dict(cfg.optim_wrapper.optimizer, fused=True, capturable=skeletons.is_cuda)
    optimizer = OPTIMIZERS.build(dict(settings, params=model.parameters()))

    def step() -> None:
        [chosen] = batches[done].unbind()
        done.add_(1)
        samples = [ActionDataSample(gt_label=each) for each in targets[chosen]]
        optimizer.zero_grad()
        sum(model.loss(skeletons[chosen], samples).values()).backward()
        optimizer.step()

    return ReplayedStep(step)


@torch.no_grad()
def predictions(model: Any, dataset: Iterable) -> list[dict]:
    return [model.val_step(pseudo_collate([stream]))[0].to_dict() for stream in dataset]


def row_scores(model: Any, held_out: list[dict], test: list[dict]) -> dict[str, float]:
    settings, tested = model.eval().trigger_settings, predictions(model, test)
    paper = TriggerMetric(charge_lookahead=False)
    paper.process(None, tested)
    scores = paper.compute_metrics(paper.results)
    charged = [scored_stream(sample) for sample in tested]
    validation = [scored_stream(sample) for sample in predictions(model, held_out)]
    fitted = fit_trigger(validation, settings, keep_caps=True)
    with_fitted = tally_streams(charged, fitted)
    return scores | {
        "F1": 100 * tally_streams(charged, settings).f1,
        "fitted F1": 100 * with_fitted.f1,
        "delay": with_fitted.delay,
        "threshold": fitted.threshold,
    }


def run_seed(seed: int, names: list[str], args: argparse.Namespace) -> None:
    """Train the rows in step with each other, which lets a GPU work on all of them at once."""
    init_default_scope("mmhri")
    set_random_seed(seed)
    full = config_of(FULL)
    dataset = DATASETS.build(full.train_dataloader.dataset)
    pool = np.random.permutation(len(dataset))[: args.windows]
    batches = torch.randint(len(pool), (args.steps, args.batch_size)).to(get_device())
    windows, models, steps = {}, {}, []
    for name in names:
        cfg = config_of(name)
        pipeline = cfg.train_dataloader.dataset.pipeline
        if str(pipeline) not in windows:
            windows[str(pipeline)] = training_windows(dataset, pipeline, pool)
        models[name] = MODELS.build(cfg.model).to(get_device())
        models[name].fit_dataset(dataset)
        steps.append(training_step(models[name], cfg, windows[str(pipeline)], batches))
    for _ in trange(args.steps, desc=f"Seed {seed}", unit="step"):
        for step in steps:
            step()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    held_out, test = (
        [streams[i] for i in range(len(streams))]
        for streams in map(
            DATASETS.build, (full.val_dataloader.dataset, full.test_dataloader.dataset)
        )
    )
    for name, model in models.items():
        with atomic(result_file(args, name, seed)) as scratch:
            scratch.write_text(json.dumps(row_scores(model, held_out, test)))


def print_tables(args: argparse.Namespace, rows: list[str]) -> None:
    """Each cell is the mean of the seeds, with their standard deviation."""
    for title, names in TABLES.items():
        print(f"\nTable {title}\n\n| | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
        for name in (name for name in names if name in rows):
            seeds = [json.loads(result_file(args, name, s).read_text()) for s in range(args.seeds)]
            cells = ["AGANet" if name == FULL else name]
            for column in COLUMNS:
                values = [seed[column] for seed in seeds]
                digits = 2 if column == "delay" else 1  # seconds, or percent
                spread = f" ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else ""
                cells.append(f"{np.mean(values):.{digits}f}{spread}")
            print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    named = {"AGANet" if name == FULL else name: name for name in ROWS}
    add("--rows", nargs="+", choices=named, default=list(named))
    add("--steps", type=int, default=4000)
    add("--batch-size", type=int, default=256)
    add("--windows", type=int, default=40_000, help="made by each augmentation recipe")
    add("--seeds", type=int, default=3)
    add("--processes", type=int, default=1, help="seeds at once; several can share a GPU")
    add("--work-dir", type=Path, default=Path("work_dirs/gesture_tables"))
    args = parser.parse_args()
    rows, jobs = [named[row] for row in args.rows], []
    for seed in range(args.seeds):
        if missing := [name for name in rows if not result_file(args, name, seed).exists()]:
            jobs.append((seed, missing, args))
    for _ in finished_jobs(run_seed, jobs, args.processes):
        pass
    print_tables(args, rows)


if __name__ == "__main__":
    sys.exit(guarded(main))
