#!/usr/bin/env bash
# Usage: [NNODES=1 NODE_RANK=0 MASTER_ADDR=127.0.0.1 PORT=29500] dist_train.sh CONFIG PROCESSES [options]
set -eu
config=$1 processes=$2
shift 2
exec python -m torch.distributed.run --nproc-per-node="$processes" --nnodes="${NNODES:-1}" \
    --node-rank="${NODE_RANK:-0}" --master-addr="${MASTER_ADDR:-127.0.0.1}" --master-port="${PORT:-29500}" \
    "$(dirname "$0")/${TOOL:-train}.py" "$config" --launcher pytorch "$@"
