#!/usr/bin/env bash
# Starts PROCESSES copies of an mmtex command on this machine: torchrun.sh PROCESSES COMMAND...
# For several machines set NNODES, NODE_RANK, MASTER_ADDR and PORT on each. PYTHON picks the
# interpreter.
set -euo pipefail
processes=$1
shift
port=${PORT:-${MASTER_PORT:-}}

if [[ ${NNODES:-1} == 1 && -z $port ]]; then
    # Port 0 takes a free one, so jobs on one machine do not collide.
    meeting=(--rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1)
else
    if [[ ${NNODES:-1} != 1 ]]; then
        : "${MASTER_ADDR:?set it to the address of the machine with NODE_RANK=0}"
        : "${NODE_RANK:?set it to the number of this machine, counted from 0}"
    fi
    meeting=(--nnodes="${NNODES:-1}" --node-rank="${NODE_RANK:-0}"
        --master-addr="${MASTER_ADDR:-127.0.0.1}" --master-port="${port:-29500}")
fi
exec "${PYTHON:-python}" -m torch.distributed.run "${meeting[@]}" --nproc-per-node="$processes" \
    --module mmtex "$@" --launcher pytorch
