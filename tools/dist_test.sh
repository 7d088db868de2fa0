#!/usr/bin/env bash
# Tests on several GPUs, or CPU processes where there is none. See torchrun.sh for several machines.
set -euo pipefail
[[ ${3:-} =~ ^[0-9]+$ ]] || { echo "usage: $0 CONFIG CHECKPOINT GPUS [options of test.py]" >&2; exit 2; }
exec bash "$(dirname "$0")/torchrun.sh" "$3" test "$1" "$2" "${@:4}"
