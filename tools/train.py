"""Train a model."""

import sys

from mmhri.apis import train
from mmhri.cli.config_arguments import config_from, config_parser
from mmhri.cli.failures import guarded


def main() -> None:
    parser = config_parser(__doc__)
    parser.add_argument(
        "--resume", nargs="?", const="auto", help="a checkpoint; by default the work dir's latest"
    )
    args = parser.parse_args()
    cfg = config_from(args)
    if args.resume:
        cfg.resume, cfg.load_from = True, None if args.resume == "auto" else args.resume
    train(cfg)


if __name__ == "__main__":
    sys.exit(guarded(main))
