"""A run opens no connection and writes nothing outside our cache.

strace sees native libraries too, which Python's own hooks do not. It also fails each connection
that is tried, so nothing leaves the machine even if a test fails.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest

from mmhri.runtime.engines import is_usable

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
SENDING = "connect,sendto,sendmsg,sendmmsg"
THROUGH_PYTHON = """
import sys
from mmhri.runtime import Pipeline, open_source
pipeline = Pipeline()
assert [pipeline.update(frame).pose for frame in open_source(sys.argv[1])]
"""


@pytest.fixture
def traces_left_by(tmp_path):
    """Run Python for a user with no settings, and give the calls that sent or wrote something."""
    home, cache, log = tmp_path / "home", tmp_path / "cache", tmp_path / "calls"
    home.mkdir()
    kept = {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH"} & os.environ.keys()  # CI=true hushes some
    environment = {name: os.environ[name] for name in kept}
    environment.update(HOME=str(home), MMHRI_CACHE=str(cache))
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--output", log]
    strace += [f"--trace={SENDING},?open,openat,?mkdir,mkdirat", f"--inject={SENDING}:error=EPERM"]

    def run(*arguments):
        command = [*strace, sys.executable, "-B", *arguments]
        subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
        calls = log.read_text().splitlines()
        traces = [call for call in calls if re.search("AF_INET|O_WRONLY|O_RDWR|mkdir", call)]
        return [call for call in traces if str(cache) not in call and '"/dev/' not in call]

    return run


def test_the_check_sees_a_connection_and_a_file(traces_left_by):
    program = """
import socket
with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
    client.connect_ex(server.getsockname())
open("device-id", "w").close()
"""
    connection, file = traces_left_by("-c", program)
    assert "127.0.0.1" in connection
    assert "device-id" in file


def test_the_python_api(traces_left_by, folder):
    assert traces_left_by("-c", THROUGH_PYTHON, folder) == []


@pytest.mark.parametrize("backend", ["auto", "openvino"])
def test_the_command(traces_left_by, folder, backend):
    if backend != "auto" and not is_usable(backend):
        pytest.skip(f"needs {backend}")
    assert traces_left_by("-m", "mmhri", "run", folder, "--backend", backend) == []
