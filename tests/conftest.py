import json
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mmhri.cli import main

# A shell starts background jobs with SIGINT ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):  # as nohup does with this one
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def _folder_named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    return _folder_named_by("MMHRI_DATA")


@pytest.fixture(scope="session")
def reference():
    return _folder_named_by("MMHRI_REFERENCE")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MMHRI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def rng():
    np.random.seed(0)
    return np.random.default_rng(0)


@pytest.fixture
def mmhri(capfd):
    """Run the command; the result has its status, output, error text and parsed lines."""

    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        lines = [json.loads(line) for line in out.splitlines() if line.startswith("{")]
        return SimpleNamespace(status=status, out=out, err=err, lines=lines)

    return run


@pytest.fixture
def refused(mmhri):
    """Check that a command fails with one line that holds all of ``words``."""

    def check(arguments, *words):
        result = mmhri(*arguments)
        assert result.status == 1
        assert len(result.err.splitlines()) == 1, result.err
        for word in words:
            assert str(word) in result.err

    return check


@pytest.fixture(scope="session")
def skater(data):
    """A photograph that the model did not train on, with the true boxes of a rider and a board."""
    content = json.loads((data / "vcoco/mini_val.json").read_text())
    verb = content["classes"].index("skateboard instr")
    [each] = (each for each in content["annotations"] if each["file_name"] == "000000007977.jpg")
    boxes = [each[key][each["actions"].index(verb)] for key in ("boxes_h", "boxes_o")]
    return data / "coco/images" / each["file_name"], np.array(boxes)
