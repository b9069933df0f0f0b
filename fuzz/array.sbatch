#!/usr/bin/env bash
#SBATCH --job-name=regproof
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=2560M
#SBATCH --time=08:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append
#
# sbatch [SLURM OPTION...] array.sbatch DIR [FUZZ OPTION...]
#
# Each task of the array runs, or resumes, a campaign of its own in DIR/task-N, and stops in good
# order shortly before its time limit. Join them with `regproof merge DIR/all DIR/task-*/`.
# REGPROOF names the program if it is not on the PATH.
set -euo pipefail

if (($# == 0)) || [[ $1 == -* || -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  echo "usage: sbatch [SLURM OPTION...] array.sbatch DIR [FUZZ OPTION...]" >&2
  exit 2
fi
folder=$1/task-$SLURM_ARRAY_TASK_ID
shift

# Where the cluster does not bind tasks to their cores, regproof would see all those of the node.
jobs=${SLURM_CPUS_PER_TASK:-1}
time=0
options=()
while (($# > 0)); do
  case $1 in
  --jobs=* | --time=* | --seed=*)
    set -- "${1%%=*}" "${1#*=}" "${@:2}"
    continue
    ;;
  --jobs) jobs=${2:?--jobs needs a value} && shift ;;
  --time) time=${2:?--time needs a value} && shift ;;
  --seed)
    # With one seed, all tasks would set out the same way.
    seed=${2:?--seed needs a value} && shift
    [[ $seed =~ ^[0-9]{1,18}$ ]] && seed=$((10#$seed + SLURM_ARRAY_TASK_ID))
    options+=(--seed "$seed")
    ;;
  *) options+=("$1") ;;
  esac
  shift
done

# Slurm's warning goes only to this process, so it has to be regproof itself.
exec "${REGPROOF:-regproof}" fuzz --dir "$folder" --jobs "$jobs" --time "$time" "${options[@]}"
