#!/usr/bin/env bash
# Usage: [GPUS=8 GPUS_PER_NODE=8 CPUS_PER_TASK=4 SRUN_ARGS=...] slurm_train.sh PARTITION JOB CONFIG [options]
# With TOOL=test, give the checkpoint after the config.
set -eu
partition=$1 job=$2
shift 2
# shellcheck disable=SC2086
exec srun --partition="$partition" --job-name="$job" --ntasks="${GPUS:-8}" \
    --ntasks-per-node="${GPUS_PER_NODE:-8}" --gres="gpu:${GPUS_PER_NODE:-8}" \
    --cpus-per-task="${CPUS_PER_TASK:-4}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    python -u "$(dirname "$0")/${TOOL:-train}.py" "$@" --launcher slurm
