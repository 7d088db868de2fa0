#!/usr/bin/env bash
# Runs every GPU benchmark and test, the headline first, and prints each row as it comes. It stops
# after 9 minutes. A missed target is also a failure.
set -uo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python}
"$python" -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "There is no GPU.")' || exit
status=0
within() { timeout $(($1 > SECONDS ? $1 - SECONDS : 1)) "$python" -u "${@:2}" || status=1; }
within 240 -m benchmarks --device cuda segmenters
within 380 -m pytest -q -n 6 --slow -m gpu
within 540 -m benchmarks --device cuda cross_entropy dependence capture_primitives classifiers \
    modules box_counting_dimension compiling
exit $status
