"""Score SSRT and QPIC configs by cross-validation, on a trunk that is frozen.

The photographs are those of the first config's training and test data together. Each is scored by
the model that did not train on its fold, and pair mAP is taken over all of them at once. The trunk
sees each photograph and its mirror image once. Finished scores are kept in the work dir, so an
interrupted run goes on where it stopped.
"""

import argparse
import json
import sys
import zlib
from collections import defaultdict
from copy import deepcopy
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine import Config, DictAction, init_default_scope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.device import get_device
from mmengine.logging import MMLogger
from mmengine.optim import build_optim_wrapper
from mmengine.runner import set_random_seed
from mmengine.structures import InstanceData
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from mmhri.apis import load_config
from mmhri.cli.failures import guarded
from mmhri.engine.jobs import finished_jobs
from mmhri.evaluation.metrics.hoi_metrics import OASamplerMetric, PairMAP
from mmhri.models.detectors.pair_detector import Encoded, image_shapes
from mmhri.registry import DATASETS, MODELS, PARAM_SCHEDULERS
from mmhri.runtime.files import atomic

PLAIN = 0  # of the views, which are the first axis of the trunk's features; 1 is the mirror image
PICTURES_AT_ONCE = 16


class Photographs:
    """Labelled photographs, as ``fit_dataset`` reads them. The possible pairs are their own."""

    def __init__(self, infos: list[dict], names: dict) -> None:
        self.infos = infos
        pairs = {
            (int(info["labels"][row]), int(verb))
            for info in infos
            for row, verb in np.argwhere(info["verbs"])
        }
        self.metainfo = dict(objects=names["objects"], verbs=names["verbs"], pairs=sorted(pairs))

    def __len__(self) -> int:
        return len(self.infos)

    def get_data_info(self, index: int) -> dict:
        return self.infos[index]


def all_photographs(cfg: Config, with_test: bool) -> Photographs:
    datasets = [DATASETS.build(dict(cfg.train_dataloader.dataset, part="all"))]
    names = {kind: datasets[0].metainfo[kind] for kind in ("objects", "verbs")}
    if with_test:
        datasets.append(DATASETS.build(dict(cfg.test_dataloader.dataset, metainfo=names)))
    return Photographs([d.get_data_info(i) for d in datasets for i in range(len(d))], names)


def new_model(cfg: Config) -> Any:
    with torch.device(get_device()):
        model = MODELS.build(cfg.model)
    model.load_pretrained()
    return model.to(get_device())


@torch.no_grad()
def encode(cfg: Config, photographs: Photographs, mirror: bool, path: Path) -> None:
    """Write the trunk's features, and the labelled boxes in the pixels that the trunk saw."""
    model = new_model(cfg).eval()
    optimizer = build_optim_wrapper(model, cfg.optim_wrapper)  # for its mixed precision
    *steps, pack = cfg.train_dataloader.dataset.pipeline
    prepare, views = Compose(steps), [Compose([pack])]
    if mirror:
        views.append(Compose([dict(type="mmdet.RandomFlip", prob=1.0), pack]))
    tensors, memories, positions = {}, [], []
    for index, info in enumerate(tqdm(photographs.infos, "Trunk", unit="picture")):
        picture = prepare(dict(info))
        packed = pseudo_collate([view(deepcopy(picture)) for view in views])
        for view, sample in enumerate(packed["data_samples"]):
            pairs = sample.gt_instances
            tensors[f"{view}/{index}"] = torch.stack([pairs.human_boxes, pairs.object_boxes])
        tensors[f"shape/{index}"] = torch.tensor(picture["img_shape"])
        images = model.data_preprocessor(packed)["inputs"]
        with optimizer.optim_context(model):
            encoded = model.encode(images, image_shapes(images, packed["data_samples"]))
        memories.append(encoded.memory.half().cpu().transpose(0, 1))  # (places, views, channels)
        positions.append(encoded.positions.half().cpu().transpose(0, 1))
    for name, parts in dict(memory=memories, positions=positions).items():
        padded = pad_sequence(parts, batch_first=True)  # (photographs, places, views, channels)
        tensors[name] = padded.permute(2, 0, 1, 3).contiguous()
    places = torch.tensor([len(memory) for memory in memories])
    padding = torch.arange(int(places.max())) >= places[:, None]
    tensors["padding"] = padding.repeat(len(views), 1, 1)
    with atomic(path) as scratch:
        save_file(tensors, scratch)


class Features:
    """What ``encode`` wrote, on the device."""

    def __init__(self, path: Path) -> None:
        tensors = load_file(path)
        self.encoded = [tensors.pop(name).to(get_device()) for name in Encoded._fields]
        self.labels, self.views = tensors, range(len(self.encoded[0]))

    def sample(self, info: dict, view: int, index: int) -> DetDataSample:
        pairs = InstanceData(
            **{key: torch.from_numpy(info[key]) for key in ("labels", "has_object", "verbs")}
        )
        pairs.human_boxes, pairs.object_boxes = self.labels[f"{view}/{index}"]
        shape = tuple(self.labels[f"shape/{index}"].tolist())
        meta = dict(img_path=info["img_path"], img_shape=shape)
        return DetDataSample(gt_instances=pairs, metainfo=meta).to(get_device())

    def batch(self, views: np.ndarray, indices: np.ndarray) -> Encoded:
        memory, positions, padding = (part[views, indices] for part in self.encoded)
        return Encoded(memory.float(), positions.float(), padding)


features_in = cache(Features)  # a process loads them once


def shuffled_batches(indices: np.ndarray, size: int, epochs: int) -> np.ndarray:
    order = np.concatenate([np.random.permutation(indices) for _ in range(epochs)])
    return order[: len(order) // size * size].reshape(-1, size)


def train(cfg: Config, photographs: Photographs, features: Features, indices: np.ndarray) -> Any:
    infos = photographs.infos
    model = new_model(cfg).train()
    model.fit_dataset(Photographs([infos[i] for i in indices], photographs.metainfo))
    samples = {(v, i): features.sample(infos[i], v, i) for v in features.views for i in indices}
    size, epochs = cfg.train_dataloader.batch_size, cfg.train_cfg.max_epochs
    optimizer = build_optim_wrapper(model, cfg.optim_wrapper)
    schedulers = []
    for settings in cfg.param_scheduler:
        if settings.get("convert_to_iter_based"):
            defaults = dict(end=epochs, epoch_length=len(indices) // size)
        else:
            defaults = {}
        schedulers.append(PARAM_SCHEDULERS.build({**defaults, **settings, "optimizer": optimizer}))
    for chosen in tqdm(
        shuffled_batches(indices, size, epochs), unit="step", leave=False, disable=None
    ):
        views = np.random.choice(features.views, size)
        batch = [samples[key] for key in zip(views, chosen, strict=True)]
        with optimizer.optim_context(model):
            losses = model.loss_from(model.decode(features.batch(views, chosen), batch), batch)
        optimizer.update_params(sum(losses.values()))
        for scheduler in schedulers:
            scheduler.step()
    return model


def metrics_for(photographs: Photographs) -> list:
    metrics = [PairMAP(), OASamplerMetric()]
    for metric in metrics:
        metric.dataset_meta = photographs.metainfo
    return metrics


def start_quietly() -> None:
    init_default_scope("mmhri")
    MMLogger.get_instance("cross_validate", log_level="ERROR")


def run_fold(
    name: str, seed: int, model: dict, photographs: Photographs, held: np.ndarray, trunk: Path
) -> list[list]:
    """Train without the ``held`` photographs, and give each metric's results for them."""
    start_quietly()
    set_random_seed(seed)
    features = features_in(trunk)
    trained = train(Config(model), photographs, features, np.flatnonzero(~held)).eval()
    metrics = metrics_for(photographs)
    for chunk in batched(np.flatnonzero(held), PICTURES_AT_ONCE):
        indices = np.array(chunk)
        samples = [features.sample(photographs.infos[i], PLAIN, i) for i in indices]
        with torch.no_grad():
            encoded = features.batch(np.full_like(indices, PLAIN), indices)
            predicted = trained.predict_from(
                trained.decode(encoded, samples), samples, rescale=False
            )
        for metric in metrics:
            metric.process(None, [sample.to_dict() for sample in predicted])
    return [metric.results for metric in metrics]


def with_stored_sentences(cfg: Config, photographs: Photographs, path: Path) -> None:
    """Run CLIP once for all of a config's runs, and not at all if the file is there."""
    generator = cfg.model.get("support_generator") or {}
    if "phrasing" in generator and generator["sentences"]["type"].endswith("CLIPSentences"):
        stored = dict(type="mmhri.StoredSentences", encoder=generator["sentences"], path=str(path))
        generator["sentences"] = stored
        MODELS.build(generator).pair_vectors(photographs.metainfo)


def fingerprint(*settings: Any) -> str:
    """Name a file by what made it, so that a changed config never finds an old result."""
    return f"{zlib.crc32(repr(settings).encode()):08x}"


def print_table(scores: dict[str, list[dict]]) -> None:
    print("| Config | Pair mAP | Each seed | Candidates' precision | Recall |\n" + "|---" * 5 + "|")
    for name, seeds in scores.items():
        maps = [seed["mAP"] for seed in seeds]
        spread = f" ± {np.std(maps, ddof=1):.1f}" if len(maps) > 1 else ""
        cells = [name, f"{np.mean(maps):.1f}{spread}", ", ".join(f"{each:.1f}" for each in maps)]
        for key in ("precision", "recall"):
            cells.append(f"{np.mean([s[key] for s in seeds]):.1f}" if key in seeds[0] else "")
        print(f"| {' | '.join(cells)} |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("configs", nargs="+", type=Path, help="of the type CachedTrunkSSRT, with one trunk")
    add("--seeds", type=int, default=3)
    add("--folds", type=int, default=3)
    add("--tune", action="store_true", help="score the first fold only, without the test data")
    add("--mirror", action=argparse.BooleanOptionalAction, default=True, help="train on both views")
    add("--processes", type=int, default=1, help="runs at once; several can share a GPU")
    add("--work-dir", type=Path, default=Path("work_dirs/cross_validation"))
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    start_quietly()
    configs = {path.stem: load_config(path, args.cfg_options) for path in args.configs}
    first = next(iter(configs.values()))
    photographs = all_photographs(first, with_test=not args.tune)
    paths = [info["img_path"] for info in photographs.infos]
    folds = np.array([zlib.crc32(Path(path).name.encode()) % args.folds for path in paths])
    scored_folds = range(1 if args.tune else args.folds)

    made_from = paths, first.train_dataloader.dataset.pipeline, first.model.pretrained, args.mirror
    trunk = args.work_dir / f"trunk_{fingerprint(*made_from)}.safetensors"
    if not trunk.exists():
        encode(first, photographs, args.mirror, trunk)

    files, jobs = {}, []
    for cfg in configs.values():
        with_stored_sentences(cfg, photographs, args.work_dir / "sentences.safetensors")
    for seed in range(args.seeds):
        for name, cfg in configs.items():
            key = fingerprint(cfg.to_dict(), args.folds, args.tune, trunk.name)
            files[name, seed] = args.work_dir / f"{name}_seed{seed}_{key}.json"
            if not files[name, seed].exists():
                for fold in scored_folds:
                    jobs.append((name, seed, cfg.to_dict(), photographs, folds == fold, trunk))

    finished = defaultdict(list)
    for (name, seed, *_), results in finished_jobs(run_fold, jobs, args.processes):
        finished[name, seed].append(results)
        if len(finished[name, seed]) == len(scored_folds):
            scores = {}
            for index, metric in enumerate(metrics_for(photographs)):
                pooled = [result for fold in finished[name, seed] for result in fold[index]]
                scores |= metric.compute_metrics(pooled)
            with atomic(files[name, seed]) as scratch:
                scratch.write_text(json.dumps(scores))
    seeds = range(args.seeds)
    print_table({n: [json.loads(files[n, s].read_text()) for s in seeds] for n in configs})


if __name__ == "__main__":
    sys.exit(guarded(main))
