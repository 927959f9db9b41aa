#!/bin/sh
# Install this checkout with the training stack and the test tools, on Python 3.10 or later.
# Usage: [PYTHON=python3.12] sh tools/install_all.sh [VENV, by default .venv]
set -eu
venv=${1:-.venv}
"${PYTHON:-python3}" -m venv "$venv"
python=$(cd "$venv" && pwd)/bin/python
cd "$(dirname "$0")/.."

if "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 12))'; then
    "$python" -m pip install -e ".[all,dev]"
else
    # Only uv can leave out what does not build here: see [tool.uv] in pyproject.toml.
    "$python" -m pip install uv
    "$python" -m uv pip install --python "$python" -e ".[all,dev]"
fi

# OpenMMLab brings OpenCV's desktop builds, which replace ours and need libGL.
if ! "$python" -c 'import cv2' 2>/dev/null; then
    "$python" -m pip install --force-reinstall --no-deps opencv-python-headless
fi
