#!/usr/bin/env bash
# The figures of docs/privacy.md, on Linux: bench/privacy.sh BIN_DIR [masking] [hundred] [epsilon]
set -euo pipefail
bin=$(realpath "$1")
shift
work=$(mktemp -d)
pids=()
trap 'kill "${pids[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
openssl rand -hex 16 >token

# slices COUNT DAYS writes so many series.
slices() {
  "$bin/learner" forecast --slices "$1" --score "$1" --days "$2" --rounds 1 --hidden 2 --local-windows 8 --preset paper --no-retrain \
    --out "made-$1" >/dev/null 2>&1
}

# federate NAME COUNT BOTH_SIDES_FLAG LEARNER_FLAGS... starts a learner and a process for each site.
federate() {
  local name=$1 count=$2 both=$3 url=
  "$bin/learner" forecast --clients "$count" --sample "$count" --workers 0 --listen 127.0.0.1:0 --token-file token \
    --deadline 10m --no-retrain --json --out "$name" "$both" "${@:4}" >"$name.json" 2>"$name.log" &
  pids=($!)
  until url=$(grep -om1 'nats://[0-9.:]*' "$name.log"); do
    kill -0 "${pids[0]}"
    sleep 0.1
  done
  for file in "made-$count"/slices/*.csv; do
    "$bin/actor" --nats "$url" --token-file token --data "$file" --out "$name-sites/${file##*/}" "$both" >/dev/null 2>>"$name-sites.log" &
    pids+=($!)
  done
}

# sample NAME ROUNDS waits for so many rounds. It prints how many are done, their seconds, and the processes' CPU seconds: all, and in user mode.
sample() {
  until [ "$(cat "$1/metrics.jsonl" 2>/dev/null | wc -l)" -ge "$2" ]; do
    kill -0 "${pids[0]}"
    sleep 0.05
  done
  kill -STOP "${pids[@]}"
  tail -n1 "$1/metrics.jsonl" | sed -E 's/.*"round":([0-9]+),"seconds":([0-9.]+).*/\1 \2/' | tr '\n' ' '
  for pid in "${pids[@]}"; do cat "/proc/$pid"/task/*/schedstat; done | awk '{ns += $1} END {printf "%f ", ns / 1e9}'
  for pid in "${pids[@]}"; do cat "/proc/$pid/stat"; done | awk -v hz="$(getconf CLK_TCK)" '{ticks += $14} END {print ticks / hz}'
  kill -CONT "${pids[@]}"
}

masking() {
  slices 8 14
  for masked in false true; do
    federate "masked-$masked" 8 --secure-aggregation=$masked --rounds 10000
    echo "$(sample "masked-$masked" 5) $(sample "masked-$masked" 85)" | awk -v masked=$masked \
      '{ms = 1000 / ($5 - $1); printf "masked %s: a round takes %.1f ms of user CPU, %.1f ms with the kernel, and %.1f ms by the clock\n", masked, ms * ($8 - $4), ms * ($7 - $3), ms * ($6 - $2)}'
    kill "${pids[@]}"
    wait
  done
}

hundred() {
  slices 100 1
  # The paper's preset has the cheapest closing table, which all the sites work out at once.
  federate hundred 100 --secure-aggregation --rounds 3 --hidden 4 --local-windows 64 --preset paper --column-count 3
  for pid in "${pids[@]}"; do wait "$pid"; done
  echo "sites in each sum: $(grep -o '"clients":[0-9]*' hundred/metrics.jsonl | cut -d: -f2 | xargs)"
  echo "sites with the final weights: $(find hundred-sites -name policy.safetensors | wc -l)"
}

epsilon() {
  for flags in "" "--epsilon 8" "--rounds 1 --learning-rate 1e-9 --no-personal --sample 1"; do
    echo "1,000 slices, ${flags:-no privacy}"
    # shellcheck disable=SC2086
    "$bin/learner" forecast --slices 1000 --no-retrain $flags --out "run-${flags// /}" 2>/dev/null | grep -E '^(fedbi-gru|shared|linear) |was spent'
  done
}

for figure in ${*:-masking hundred epsilon}; do "$figure"; done
