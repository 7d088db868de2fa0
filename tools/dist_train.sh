#!/usr/bin/env bash
# Trains on several GPUs, or CPU processes where there is none. See torchrun.sh for several machines.
set -euo pipefail
[[ ${2:-} =~ ^[0-9]+$ ]] || { echo "usage: $0 CONFIG GPUS [options of train.py]" >&2; exit 2; }
exec bash "$(dirname "$0")/torchrun.sh" "$2" train "$1" "${@:3}"
