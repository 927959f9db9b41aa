#!/bin/sh
# Install this checkout, editable, in an environment with the Python that .python-version names.
# Usage: sh tools/install.sh [VENV, by default .venv]
set -eu
venv=${1:-.venv}
root=$(cd "$(dirname "$0")/.." && pwd)
case $venv in /*) ;; *) venv=$PWD/$venv ;; esac

# Work from elsewhere: inside the checkout, pyenv's python3 fails unless pyenv has that version.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if uv --version >/dev/null 2>&1; then
    uv=uv
else
    python3 -m venv bootstrap
    bootstrap/bin/python -m pip install --quiet uv
    uv=bootstrap/bin/uv
fi

# uv downloads that Python if the machine lacks it. pyenv's versions count, selected or not.
version=$(cat "$root/.python-version")
if selected=$(pyenv latest "$version" 2>/dev/null); then
    PATH=$(pyenv root)/versions/$selected/bin:$PATH
fi
if ! "$venv/bin/python" --version 2>/dev/null | grep -q "^Python $version\."; then
    $uv venv --quiet --no-project --python "$version" "$venv"
fi
hook=$(find "$venv/lib" -maxdepth 3 -name mmhri_compat.pth)
$uv pip install --quiet --python "$venv" uv --editable "$root"
if [ -n "$hook" ]; then
    "$venv/bin/mmhri" install all # reinstalling mmhri took the training stack's hook away
fi
