"""Drawing what a model predicts on its test data."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.visualization import Visualizer

from mmhri.registry import HOOKS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import read_image


@HOOKS.register_module()
class VisualizationHook(Hook):
    """Gives test samples to the config's ``visualizer``.

    Its settings are those that ``--show-dir`` sets in the tools of mmdet and mmdeploy too.

    Args:
        draw: Without it the hook does nothing.
        test_out_dir: Gets a picture for each sample. By default they go to the visualiser's
            back ends, and so to the work dir.
        interval: Draw one batch in this many.
        show, wait_time: Also open a window, for this many seconds.
    """

    def __init__(
        self,
        draw: bool = False,
        test_out_dir: str | None = None,
        interval: int = 1,
        show: bool = False,
        wait_time: float = 0,
    ) -> None:
        self.draw, self.test_out_dir, self.interval = draw, test_out_dir, interval
        self.show, self.wait_time = show, wait_time

    def before_test(self, runner: Runner) -> None:
        if self.draw and type(runner.visualizer) is Visualizer:
            raise InputError("nothing can be drawn, because the config sets no visualizer")

    def after_test_iter(
        self,
        runner: Runner,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Sequence | None = None,
    ) -> None:
        if not self.draw or batch_idx % self.interval:
            return
        for sample in outputs or ():
            path = sample.get("img_path")  # a stream of skeletons has a name instead
            source = str(path or sample.name)
            # The checksum keeps apart the files that have one name in several folders.
            name = f"{Path(source).stem}_{zlib.crc32(source.encode()):08x}"
            runner.visualizer.add_datasample(
                name,
                read_image(path)[..., ::-1] if path else None,
                sample,
                show=self.show,
                wait_time=self.wait_time,
                out_file=self.test_out_dir and str(Path(self.test_out_dir, f"{name}.jpg")),
            )
