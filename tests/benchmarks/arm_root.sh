#!/bin/sh
# Unpacks Debian's arm64 Python and the terminal's aarch64 wheels into a folder, for qemu-user. It installs nothing.
# Usage, on Debian 12 with this project's environment active: sh tests/benchmarks/arm_root.sh FOLDER
set -eu
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
root=$(realpath "$1")
touch "$root/apt/status"
apt_get() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 \
        -o Dir::State="$root/apt" -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt" \
        -o Dir::Cache::archives="$root/apt/archives" "$@"
}
apt_get update
apt_get install --download-only --no-install-recommends python3.11 libstdc++6
for package in "$root"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$root"
done
# ONNX Runtime asks /proc/cpuinfo what it runs on, and qemu 7 would show it the host's. These are a Cortex-A72's lines.
mkdir -p "$root/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %d\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n' "$core"
    printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n'
done > "$root/proc/cpuinfo"
python -m pip install --quiet --no-compile --target "$root/wheels" --python-version 3.11 --only-binary :all: \
    --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 .
