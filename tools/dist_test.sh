#!/usr/bin/env bash
# Usage: dist_test.sh CONFIG CHECKPOINT PROCESSES [options], with dist_train.sh's variables
set -eu
TOOL=test exec bash "$(dirname "$0")/dist_train.sh" "$1" "$3" "$2" "${@:4}"
