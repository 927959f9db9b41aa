"""The model zoo: the configs that the metafiles list, and the weights that ship for them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.fileio import load
from mmengine.runner.checkpoint import CheckpointLoader

from mmhri.compat.checkpoints import read_checkpoint
from mmhri.runtime.engines.bundle import SHIPPED
from mmhri.runtime.errors import InputError

MIM = Path(__file__).parent.parent / ".mim"
SCHEME = "mmhri://"  # a metafile's name for the folder of shipped weights


class ZooModel(NamedTuple):
    """``names`` are the model's name and then its aliases."""

    names: list[str]
    config: Path
    weights: str | None


def local_path(checkpoint: str) -> str:
    """Give the file that ``mmhri://<name>`` stands for. Any other path is left as it is."""
    if checkpoint.startswith(SCHEME):
        return str(SHIPPED / checkpoint.removeprefix(SCHEME))
    return checkpoint


@CheckpointLoader.register_scheme(SCHEME)
def _read_shipped(checkpoint: str, map_location: Any = "cpu") -> dict:
    return read_checkpoint(local_path(checkpoint), map_location)


def zoo_models() -> Iterator[ZooModel]:
    for metafile in load(MIM / "model-index.yml")["Import"]:
        for entry in load(MIM / metafile)["Models"]:
            alias, weights = entry.get("Alias", []), entry.get("Weights")
            aliases = [alias] if isinstance(alias, str) else alias
            yield ZooModel(
                [entry["Name"], *aliases], MIM / entry["Config"], weights and local_path(weights)
            )


def find_model(name: str) -> ZooModel:
    """Look a model up by its name or alias, in any letter case."""
    models = list(zoo_models())
    for model in models:
        if name.lower() in map(str.lower, model.names):
            return model
    trained = ", ".join(model.names[-1] for model in models if model.weights)
    raise InputError(f"{name}: is no config file and no model's name. Trained models: {trained}")
