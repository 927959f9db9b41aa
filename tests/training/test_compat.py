"""Each fix is needed: the same program fails in an interpreter without our import hooks."""

import importlib.util
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import torch

from mmhri.compat.checkpoints import read_checkpoint
from mmhri.runtime import InputError

WITHOUT = """
import sys
from mmhri.compat import patches, stand_ins
for fixes in (patches.PATCHES, stand_ins.LAST_RESORTS):
    for name in [name for name in fixes if name.startswith({prefix!r})]:
        del fixes[name]
"""
BASE = (
    "from mmengine import Config; Config.fromstring('_base_ = \"mmhri::_base_/msrc12.py\"', '.py')"
)
CHECK_FOR_OPS = "from {} import {} as check; assert check()"
IMPORT_BY_NAME = (
    "from mmdeploy.core.rewriters.rewriter_utils import eval_with_import as e; e('os.sep')"
)
AREA_UNDER_RECALL = """
import numpy as np
from mmaction.evaluation import average_recall_at_avg_proposals as recall
recall(dict(clip=np.array([[0.0, 1]])), dict(clip=np.array([[0.0, 1, 1]])), 1, 1)
"""
FOR_TENSORRT = """
from mmdeploy.apis.utils.utils import check_backend_device
from mmengine import Config
parts = dict(backend_config=dict(type="tensorrt"), codebase_config=dict(type="mmhri"))
check_backend_device(Config(parts), "cpu")
"""


def python(program, **options):
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, **options
    )


@pytest.mark.parametrize(
    ("prefix", "program", "failure"),
    [
        ("mmcv._ext", "import mmcv.ops", "mmcv._ext"),
        ("mmaction.models.localizers", "import mmaction.models", "drn"),
        ("mmaction.utils", "import mmaction.models", "transformers"),
        ("xtcocotools", "import xtcocotools.coco", "xtcocotools"),
        ("mmdeploy.apis", FOR_TENSORRT, "cpu is invalid"),
        ("mmengine.config", BASE, "does not support"),
        ("mmdeploy.core", IMPORT_BY_NAME, "NameError"),
        (
            "mmcv.utils",
            CHECK_FOR_OPS.format("mmcv.utils.ext_loader", "check_ops_exist"),
            "find_loader",
        ),
        (
            "mmengine.utils",
            CHECK_FOR_OPS.format("mmengine.utils.dl_utils", "mmcv_full_available"),
            "find_loader",
        ),
        ("mmaction.evaluation", AREA_UNDER_RECALL, "trapz"),
        ("mmdeploy.codebase", "import mmdeploy.codebase.mmhri.deploy", "mmdeploy.codebase.mmhri"),
    ],
)
def test_upstream_fails_without_the_fix(prefix, program, failure):
    exec(program)
    result = python(WITHOUT.format(prefix=prefix) + program)
    assert result.returncode == 1
    assert failure in result.stderr


def test_the_hooks_load_at_start_up_and_import_nothing_heavy():
    loaded = python("import sys; print(*sys.modules)").stdout.split()
    assert "mmhri.compat" in loaded
    assert not {"numpy", "torch", "cv2", "mmengine"} & set(loaded)


def test_without_the_start_up_hook_importing_mmhri_mends_what_came_before(root):
    program = f"""
import sys
sys.path[:0] = [{str(root)!r}, {sysconfig.get_path("purelib")!r}]
import mmengine.config.utils
assert "mmhri" not in mmengine.config.utils.MODULE2PACKAGE
import mmhri
assert "mmhri" in mmengine.config.utils.MODULE2PACKAGE
import xtcocotools
"""
    subprocess.run([sys.executable, "-S", "-c", program], check=True)  # -S reads no .pth file


def test_nms_works_and_other_ops_fail_by_name():
    from mmcv.ops import nms, roi_align

    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
    assert nms(boxes, torch.tensor([0.8, 0.9, 0.7]), 0.5)[1].tolist() == [1, 2]
    with pytest.raises(NotImplementedError, match="roi_align_forward"):
        roi_align(torch.zeros(1, 1, 8, 8), torch.zeros(1, 5), 2)


def test_a_compiled_mmcv_wins(tmp_path):
    (tmp_path / "mmcv").mkdir()
    (tmp_path / "mmcv/__init__.py").touch()
    (tmp_path / "mmcv/_ext.py").write_text("print('compiled')")
    assert python("import mmcv._ext", cwd=tmp_path).stdout == "compiled\n"


def test_mim_is_told_where_an_editable_install_is(tmp_path):
    """mim is no dependency of ours, so this one has only the function that looks."""
    (tmp_path / "mim/utils").mkdir(parents=True)
    (tmp_path / "mim/utils/utils.py").write_text("get_installed_path = 'site-packages/{}'.format")
    program = "from mim.utils.utils import get_installed_path as f; print(f('mmhri'), f('mmdet'))"
    ours, other = python(program, cwd=tmp_path).stdout.rsplit(maxsplit=1)
    assert Path(ours, ".mim/model-index.yml").is_file()
    assert other == "site-packages/mmdet"


def test_mmdeploy_cannot_export_without_the_rewriter(tmp_path):
    program = (
        "import torch; from mmdeploy.apis.onnx import export; {}"
        "export(torch.nn.Linear(2, 2), torch.ones(1, 2), 'a', 'onnxruntime', opset_version=16)"
    )
    assert python(program.format(""), cwd=tmp_path).returncode == 1
    assert python(program.format("import mmhri.deploy.exporter;"), cwd=tmp_path).returncode == 0


def test_mmdeploy_knows_only_its_own_tasks():
    from mmdeploy.utils import Task

    importlib.import_module("mmhri.deploy")
    assert Task.get("InteractorPose")
    assert (
        "InteractorPose"
        in python("from mmdeploy.utils import Task; Task.get('InteractorPose')").stderr
    )


class Payload:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_mmengine_runs_a_checkpoints_code_and_we_do_not(tmp_path):
    from mmengine.runner.checkpoint import load_from_local

    torch.save(dict(state_dict=Payload(tmp_path / "ran")), tmp_path / "a.pth")
    with pytest.raises(InputError, match=r"a\.pth: not a checkpoint of plain weights"):
        read_checkpoint(str(tmp_path / "a.pth"))
    assert not (tmp_path / "ran").exists()
    load_from_local(str(tmp_path / "a.pth"), "cpu")
    assert (tmp_path / "ran").exists()


def test_plain_checkpoints_load_and_damaged_ones_are_named(tmp_path):
    torch.save(
        dict(weights=torch.ones(3), numbers=np.arange(3), meta=dict(config="code")),
        tmp_path / "a.pth",
    )
    checkpoint = read_checkpoint(str(tmp_path / "a.pth"))
    assert (checkpoint["numbers"].tolist(), checkpoint["meta"]) == ([0, 1, 2], {})
    (tmp_path / "a.pth").write_bytes((tmp_path / "a.pth").read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        read_checkpoint(str(tmp_path / "a.pth"))
