#!/usr/bin/env bash
# Probes a planned run as a Slurm job array, and merges the shards into it once all have ended well.
#
#   slurm.sh RUN SHARDS [FLAGS OF PROBE...]
#
# Every node must see this working folder and mcp-census. SBATCH_PARTITION, SBATCH_TIMELIMIT and the like apply.
# If a task fails, wait for the others and give the same command again: each shard goes on from where it stopped.
set -euo pipefail

if [[ $# -lt 2 || ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: slurm.sh RUN SHARDS [FLAGS OF PROBE...]" >&2
  exit 2
fi
run=${1%/} shards=$2
shift 2
if [[ ! -f $run/plan/summary.json ]]; then
  echo "$run has no plan; run mcp-census frame and mcp-census plan first" >&2
  exit 2
fi
parts=$run.shards-$shards
mkdir -p "$parts"
name=census-$(realpath "$parts" | cksum | cut -d' ' -f1)
if [[ -n $(squeue --noheader --name="$name") ]]; then
  echo "jobs for $run are still in the queue; wait for them, or scancel --name=$name" >&2
  exit 2
fi

submit() {
  sbatch --job-name="$name" --parsable --requeue --open-mode=append "$@" | cut -d';' -f1
}

probe=$(
  submit --array="1-$shards" --output="$parts/%a.log" /dev/stdin "$run" "$parts" "$shards" "$@" <<'TASK'
#!/usr/bin/env bash
exec mcp-census probe "$2/$SLURM_ARRAY_TASK_ID" --plan-from "$1" --shard "$SLURM_ARRAY_TASK_ID/$3" "${@:4}"
TASK
)
merge=$(
  submit --dependency="afterok:$probe" --kill-on-invalid-dep=yes --output="$parts/merge.log" \
    /dev/stdin "$run" "$parts" <<'TASK'
#!/usr/bin/env bash
exec mcp-census merge "$1" "$2"/*/
TASK
)
echo "Job $probe probes, and job $merge then merges into $run. Their logs are in $parts."
