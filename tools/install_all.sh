#!/bin/sh
# Install this checkout with the training stack and the test tools.
# Usage: sh tools/install_all.sh [VENV, by default .venv]
set -eu
sh "$(dirname "$0")/install.sh" "${1:-.venv}"
"${1:-.venv}/bin/mmhri" install all dev
