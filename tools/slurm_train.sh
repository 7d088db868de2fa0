#!/usr/bin/env bash
# Trains under Slurm, with one torchrun on each node.
# Set GPUS (in all), GPUS_PER_NODE, CPUS_PER_TASK (for each GPU) and SRUN_ARGS as needed.
set -euo pipefail
(($# >= 3)) || { echo "usage: $0 PARTITION JOB_NAME CONFIG [options of train.py]" >&2; exit 2; }
gpus=${GPUS:-4}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
((gpus % per_node == 0)) || { echo "GPUS=$gpus is no multiple of GPUS_PER_NODE=$per_node" >&2; exit 2; }
read -ra srun_args <<<"${SRUN_ARGS:-}"

# Runs on each node. The job's number gives all nodes one port, and other jobs another.
on_node='
export NNODES=$SLURM_NNODES NODE_RANK=$SLURM_NODEID PORT=${PORT:-$((20000 + SLURM_JOB_ID % 10000))}
nodes=($(scontrol show hostnames "${SLURM_STEP_NODELIST:-$SLURM_JOB_NODELIST}"))
MASTER_ADDR=${nodes[0]} exec bash "$@"'

exec srun --partition="$1" --job-name="$2" --nodes=$((gpus / per_node)) --ntasks-per-node=1 \
    --gres="gpu:$per_node" --cpus-per-task=$((${CPUS_PER_TASK:-5} * per_node)) \
    --kill-on-bad-exit=1 ${srun_args[@]+"${srun_args[@]}"} \
    bash -c "$on_node" bash "$(dirname "$0")/dist_train.sh" "$3" "$per_node" "${@:4}"
