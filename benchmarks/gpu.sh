#!/usr/bin/env bash
# Runs every GPU test and benchmark, in 8 minutes at most. A missed target is also a failure.
set -uo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python}
"$python" -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "There is no GPU.")' || exit
timeout 150 "$python" -m pytest -q -n 6 --slow -m gpu
status=$?
timeout $((475 - SECONDS)) "$python" -m benchmarks --device cuda \
    segmenters cross_entropy dependence capture_primitives classifiers modules box_counting_dimension
exit $((status || $?))
