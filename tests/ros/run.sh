#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, so that ROS meets no other robot.
# Usage: tests/ros/run.sh VENV/bin/python -m pytest tests/ros
set -euo pipefail
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$@"
