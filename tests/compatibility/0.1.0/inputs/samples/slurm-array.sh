#!/usr/bin/env bash
# Spreads a folder over a cluster, one shard for each task of a job array:
#
#   sbatch --array=1-8 --gpus=1 samples/slurm-array.sh blur:2,sobel photos/ out/
#
# The folders must be on a file system that all nodes share. Submit it again to finish what was cut off.
#SBATCH --job-name=cvocl
#SBATCH --array=1-4
#SBATCH --cpus-per-task=2
#SBATCH --output=cvocl-%A-%a.log
set -euo pipefail
[[ $# -ge 3 ]] || { echo "usage: sbatch --array=1-N slurm-array.sh CHAIN FOLDER OUT [OPTION...]" >&2; exit 2; }

# The array may start at any number, but must have no gaps.
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
count=$((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1))
exec "${CVOCL:-cvocl}" "$1" "$2" -o "$3/" --shard "$shard/$count" --skip-existing "${@:4}"
