#!/usr/bin/env bash
# Compares a program's answers with kube-scheduler's. PROMISE-EXACT
# usage: vectors.sh COMMAND...
set -euo pipefail

vectors=$(dirname "$0")/../spec/vectors

# The recordings have sorted keys, and kube-scheduler does not score a lone node.
as_recorded() {
  sed -E -e 's/^\{("pod":"[^"]*"),("scores":\{\}),("message":"([^"\\]|\\.)*")(.*)\}$/{\3,\1\5,\2}/' \
    -e 's/("scores":\{"[^"]*":)[0-9]+\}/\1null}/'
}

for events in "$vectors"/*.events.jsonl "$vectors"/*/*.events.jsonl; do
  "$@" <"$events" | as_recorded | diff - <(sed -E 's/,"preempts":\{[^}]*\}//' "${events%.events.jsonl}.answers.jsonl")
done
for events in "$vectors"/preemption/*.events.jsonl; do
  "$@" --preempt <"$events" | as_recorded | diff - "${events%.events.jsonl}.answers.jsonl"
done
