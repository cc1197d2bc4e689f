#!/bin/sh
# One job of a lockstep study: STAGE PROGRAM DIR SHARDS FIRST-SHARD [FLAG...]
# A requeued job resumes from its saved progress. It waits for its lock, which
# a node that has died can hold for some minutes.
stage=$1 program=$2 dir=$3 shards=$4 first=$5
shift 5
set -- --dir "$dir" --wait 10m --threads "${SLURM_CPUS_ON_NODE:-${SLURM_CPUS_PER_TASK:-1}}" "$@"
case $stage in
plan) exec "$program" study plan --shards "$shards" "$@" ;;
shard) exec "$program" study run --shard "$((first + ${SLURM_ARRAY_TASK_ID:-0}))/$shards" "$@" ;;
merge) exec "$program" study merge "$@" ;;
esac
