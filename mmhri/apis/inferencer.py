"""What the Inferencers share: safe loading, reading pictures, and saving drawings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from mmengine import Config
from mmengine.infer import BaseInferencer
from mmengine.registry import DefaultScope

from mmhri.compat.checkpoints import load_weights
from mmhri.engine.configs import load_config, sized_for
from mmhri.engine.zoo import MIM, find_model, local_path
from mmhri.registry import MODELS
from mmhri.runtime import Frame, InputError
from mmhri.runtime.engines.bundle import SHIPPED
from mmhri.runtime.files import pictures_in, read_image
from mmhri.runtime.outputs.pictures import write_drawing


class PictureInferencer(BaseInferencer):
    """Takes a path, a folder, a BGR array or a ``Frame``, or a list of them.

    With ``return_vis=True`` or an ``out_dir``, a call also draws its predictions.

    Args:
        model: A model's name or alias in the metafiles, or a config. By default, the shipped one.
        weights: A checkpoint. A named model has its own, if they ship.
    """

    shipped: tuple[str, str]  # the default's config and weights
    model_types: tuple[type, ...] = (object,)  # those that it can run
    visualize_kwargs = {"return_vis", "out_dir"}

    def __init__(
        self,
        model: str | Path | Config | None = None,
        weights: str | Path | None = None,
        device: str | None = None,
    ) -> None:
        if model is None:
            model, weights = MIM / self.shipped[0], weights or SHIPPED / self.shipped[1]
        elif isinstance(model, str) and "::" not in model and not model.endswith(".py"):
            listed = find_model(model)
            model, weights = listed.config, weights or listed.weights
        if weights is None:
            raise InputError("expected weights beside the config, since none ship for it")
        checkpoint = local_path(str(weights))
        cfg = self.fitted(model if isinstance(model, Config) else load_config(model), checkpoint)
        super().__init__(cfg, device=device, scope="mmhri", show_progress=False)
        self.names = load_weights(self.model, checkpoint)

    def fitted(self, cfg: Config, weights: str) -> Config:
        """Give the config with what only the weights can say."""
        return sized_for(cfg, weights)

    def _init_model(self, cfg: Config, weights: Any, device: str = "cpu") -> Any:
        """Upstream would unpickle the weights, and drop ``pretrained``, which may complete them."""
        with DefaultScope.overwrite_default_scope("mmhri"):
            model: Any = MODELS.build(cfg.model)
        if not issubclass(type(model), self.model_types):
            raise InputError(f"{type(self).__name__} cannot run a {type(model).__name__}")
        return model.to(device).eval()

    def _init_pipeline(self, cfg: Config) -> Any:
        def as_frame(given: Any) -> Frame:
            if isinstance(given, Frame):
                return given
            return Frame(given if isinstance(given, np.ndarray) else read_image(given))

        return as_frame

    def _init_collate(self, cfg: Config) -> Any:
        return list

    def _inputs_to_list(self, inputs: Any) -> list:
        if isinstance(inputs, (str, Path)) and Path(inputs).is_dir():
            return pictures_in(inputs)
        return list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]

    def draw(self, color: np.ndarray, sample: Any) -> np.ndarray:
        raise NotImplementedError

    def plain(self, sample: Any) -> Any:
        raise NotImplementedError

    def visualize(
        self, inputs: list, preds: list, return_vis: bool = False, out_dir: str = ""
    ) -> list[np.ndarray]:
        if not return_vis and not out_dir:
            return []
        kept = []
        for index, (given, sample) in enumerate(zip(inputs, preds, strict=True)):
            drawn = self.draw(self.pipeline(given).color, sample)
            if return_vis:
                kept.append(drawn)
            if out_dir:
                stem = f"_{Path(given).stem}" if isinstance(given, (str, Path)) else ""
                write_drawing(Path(out_dir, f"{index:06d}{stem}.jpg"), drawn)
        return kept

    def postprocess(
        self, preds: list, visualization: list, return_datasamples: bool = False
    ) -> dict:
        predictions = preds if return_datasamples else list(map(self.plain, preds))
        return dict(predictions=predictions, visualization=visualization)
