#!/bin/sh
# Install the runtime on JetPack 5, 6 or 7, in an environment that sees JetPack's own TensorRT,
# and let this user open a RealSense.
# Usage: sh deploy/jetson/setup.sh [VENV, by default .venv]
set -eu
venv=${1:-.venv}
here=$(cd "$(dirname "$0")" && pwd)
release=$(sed -n 's/^# R\([0-9]*\) .*/\1/p' /etc/nv_tegra_release 2>/dev/null || true)
case $release in
35) echo "JetPack 5: TensorRT 8.5, Python 3.8" ;;
36) echo "JetPack 6: TensorRT 8.6 or 10, Python 3.10" ;;
3[89] | [4-9]?) echo "JetPack 7 or later: TensorRT 10 or later, Python 3.12" ;;
*) echo "error: /etc/nv_tegra_release names no JetPack 5, 6 or 7" >&2 && exit 1 ;;
esac

sudo apt-get update
sudo apt-get install -y python3-venv python3-tk python3-libnvinfer libusb-1.0-0
sudo install -m 644 "$here/99-mmhri-realsense.rules" /etc/udev/rules.d/
sudo udevadm control --reload-rules
sudo udevadm trigger --subsystem-match=usb --subsystem-match=video4linux
user=${SUDO_USER:-$(id -un)}
if ! id -nG "$user" | grep -qw video; then
    sudo usermod --append --groups video "$user"
    echo "$user has joined the group video, which the GPU and cameras need. Log in again to use it."
fi

/usr/bin/python3 -m venv --system-site-packages "$venv"
# Ubuntu 20.04's pip is too old for today's aarch64 wheels.
"$venv/bin/python" -m pip install --upgrade pip
"$venv/bin/python" -m pip install "$here/../..[bags,realsense,tensorrt]"
"$venv/bin/mmhri" doctor
