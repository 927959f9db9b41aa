"""Print the AGANet paper's Tables II, III and IV on MSRC-12, with one budget for every row.

A finished row is kept in the work dir, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import sys
from pathlib import Path

from mmhri.apis import load_config, train
from mmhri.cli.failures import guarded
from mmhri.runtime.files import atomic

FULL = "../aganet_1xb256-60e_msrc12"
TABLES = {
    "II: networks": ["cnn", "lstm", "bilstm", "stgcn", "base", "stgcnpp"],
    "III: augmentations": ["aug-none", "aug-gt", "aug-rot-gt", "aug-dist-gt", FULL],
    "IV: attention": ["base", "lsta", "gsa", FULL, "imsp"],
}
# The paper's four columns, which do not charge the look-ahead; then two that do.
COLUMNS = ("paper/cAP", "paper/AP", "paper/P", "paper/R", "trigger/F1", "trigger/delay")


def row(name: str, args: argparse.Namespace) -> dict:
    folder = args.work_dir / f"{Path(name).name}_{args.steps}x{args.batch_size}_seed{args.seed}"
    result = folder / "result.json"
    if not result.exists():
        cfg = load_config(f"mmhri::aganet/tables/{name}.py")
        cfg.train_cfg = dict(by_epoch=False, max_iters=args.steps)
        cfg.train_dataloader.batch_size, cfg.randomness.seed = args.batch_size, args.seed
        cfg.default_hooks.checkpoint.update(by_epoch=False, interval=args.steps)
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
        cfg.work_dir, cfg.log_level, cfg.log_processor.by_epoch = str(folder), "ERROR", False
        uncharged = dict(cfg.test_evaluator, charge_lookahead=False, prefix="paper")
        cfg.test_evaluator = [cfg.test_evaluator, uncharged]
        scores = train(cfg).test()
        with atomic(result) as scratch:
            scratch.write_text(json.dumps(scores))
    return json.loads(result.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=700)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/gesture_tables"))
    args = parser.parse_args()
    for title, names in TABLES.items():
        print(f"\nTable {title}\n\n| | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
        for name in names:
            scores = row(name, args)
            cells = " | ".join(f"{scores[column]:.2f}" for column in COLUMNS)
            print(f"| {'AGANet' if name == FULL else name} | {cells} |", flush=True)


if __name__ == "__main__":
    sys.exit(guarded(main))
