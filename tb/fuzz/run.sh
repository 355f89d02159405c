#!/bin/sh
# Usage: run.sh BUILD_FOLDER SECONDS [TARGET...]
# Fuzzes each target in turn. Logs, corpora and failing inputs go to BUILD_FOLDER/fuzz.
set -eu
seeds=$(dirname "$0")/seeds build=$1 seconds=$2
shift 2
[ $# -gt 0 ] || set -- $(ls "$seeds")
# The targets write small files, and sync some.
[ ! -w /dev/shm ] || export TMPDIR=/dev/shm

status=0
for target; do
    [ -d "$seeds/$target" ] || { echo "There is no target '$target':" $(ls "$seeds") >&2 && exit 2; }
    out=$build/fuzz/$target
    mkdir -p "$out"
    if FUZZ_TARGET=$target "$build/bin/tcgen05_fuzz" -max_total_time="$seconds" -max_len=4096 \
        -timeout=10 -rss_limit_mb=2048 -artifact_prefix="$out-" "$out" "$seeds/$target" \
        >"$out.log" 2>&1; then
        awk -v target="$target" '$2 == "DONE" {
            printf "%-12s %9d executions %6d edges\n", target, substr($1, 2), $4 }' "$out.log"
    else
        tail -n 60 "$out.log"
        echo "$target FAILED. To see it again: FUZZ_TARGET=$target $build/bin/tcgen05_fuzz FILE"
        status=1
    fi
done
exit $status
