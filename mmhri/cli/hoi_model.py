"""Finding the interaction bundle that a command should run."""

from __future__ import annotations

import hashlib
import os
import sys
from argparse import ArgumentParser
from pathlib import Path

# The precision that is fastest on each back end. docs/figures.md has what INT8 costs.
DEPLOY_CONFIGS = dict(
    onnxruntime="pairs_onnxruntime.py",
    openvino="pairs_openvino-int8.py",
    tensorrt="pairs_tensorrt-fp16.py",
    cuda="pairs_onnxruntime-fp16.py",
)


def add_detr(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--detr",
        metavar="DIR",
        help="a folder with facebook/detr-resnet-50, so that the default model needs no download",
    )


def hoi_bundle(model: str, backend: str, detr: str | None) -> str | Path:
    """Give a bundle's path. The default model is exported into the cache when first asked for."""
    from mmhri import __version__
    from mmhri.runtime.engines import BACKENDS, SMALL, check_backend, fastest_backend
    from mmhri.runtime.engines.bundle import SHIPPED, SUFFIX
    from mmhri.runtime.errors import require
    from mmhri.runtime.files import cache_folder, existing

    if model != "default":
        return model
    if backend not in BACKENDS:
        check_backend(backend)
        backend = fastest_backend(SMALL)
    config, head = DEPLOY_CONFIGS[backend], SHIPPED / "hoi_default.safetensors"
    source = detr and os.path.realpath(existing(detr))
    key = hashlib.sha256(f"{__version__} {source}".encode() + head.read_bytes()).hexdigest()
    path = cache_folder() / f"{Path(config).stem}-{key[:12]}{SUFFIX}"
    if not path.exists():
        require("mmdeploy", "all", "without a bundle made elsewhere, the default interaction model")
        print(f"Exporting the default interaction model, once, to {path}", file=sys.stderr)
        from mmhri.deploy.default_hoi import export_default

        export_default(config, head, path, source)
    return path
