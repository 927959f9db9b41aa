"""Score a checkpoint or a bundle on a config's test data."""

import sys

from mmhri.apis import test
from mmhri.cli.config_arguments import config_from, config_parser
from mmhri.cli.failures import guarded
from mmhri.cli.shared import add_backend


def main() -> None:
    parser = config_parser(__doc__)
    parser.add_argument("checkpoint", help="a .pth, .safetensors or .mmhri file")
    parser.add_argument("--show-dir", help="gets a drawing of each test sample's predictions")
    add_backend(parser)
    args = parser.parse_args()
    test(config_from(args), args.checkpoint, args.backend, args.show_dir)


if __name__ == "__main__":
    sys.exit(guarded(main))
