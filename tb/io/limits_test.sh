#!/bin/sh
# Usage: limits_test.sh PROGRAM GROUP [SANITIZERS]
# Input beyond each limit of a reader is refused for that limit, and not for lack of memory.
# There is no cap under sanitizers, which reserve terabytes of addresses.
set -eu
program=$1 group=$2 sanitizers=${3:-}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cap_mib=256
# refused MESSAGE ARGUMENT...
refused() {
    message=$1 status=0
    shift
    ([ -n "$sanitizers" ] || ulimit -v $((cap_mib * 1024)) && exec "$program" "$@") >out 2>err || status=$?
    [ $status = 2 ] && grep -qF "$message" err && return
    echo "tcgen05 $*: wanted status 2 and '$message', but got $status and: $(head -c 500 err)"
    exit 1
}
repeat() { yes "$2" | head -n "$1" | tr -d '\n'; }
numbered() { seq "$1" | sed "s/.*/$2/"; }
hollow() { dd if=/dev/null of="$1" bs=1048576 seek="$2" 2>/dev/null; }

header='{"format":"tcgen05-vectors","version":1,"origin":"model"}'
record='"kind":"f16","a_type":"f16","b_type":"f16","d_type":"f32","a":"0","b":"0","d":"0"'
printf '%s\n{%s}\n' "$header" "$record" >v.jsonl
echo '{"workloads": "/dev/stdin", "vary": {"operation": "bf16"}}' >csv.json
matmul='%0 = tosa.matmul_t %a, %a, %z, %z : (!t, !t, !z, !z) -> !t'
types='!t = tensor<1x1x1xf32> !z = tensor<1xf32>'

vectors() { { echo "$header" && cat; } | refused "$1" validate /dev/stdin --via direct --self-check; }
results() { refused "$1" validate v.jsonl --results "${2:-/dev/stdin}"; }
config() { refused "$1" config --config "${2:-/dev/stdin}"; }
sweep() { refused "$1" sweep "${2:-/dev/stdin}" --out r.csv; }
mlir() { refused "$1" tosa --check "${2:-/dev/stdin}"; }
array() { refused "$1" gemm --op bf16 --a "${2:-/dev/stdin}" --b b.npy --out d.npy; }
npy() { printf '\223NUMPY\1\0\0\1%-256s' "{'descr': '<f4', 'fortran_order': False, 'shape': ($1)}"; }

case $group in
Json)
    repeat 100000 '[' | config 'more than 32 levels'
    { echo '[' && repeat 20000 '{},'; } | config 'more than 16384 keys and objects'
    echo "{\"$(repeat 257 k)\": 1}" | config 'more than 256 bytes in a key'
    yes | config 'larger than 1048576 bytes'
    config 'not UTF-8 text' /dev/zero
    yes | refused 'larger than 4194304 bytes' pto /dev/stdin
    yes | sweep 'larger than 16777216 bytes'
    hollow huge 100000
    sweep 'larger than 16777216 bytes' huge
    seeds=[$(seq -s, 1001)]
    echo "{\"workloads\": [{\"m\": 1, \"n\": 1, \"k\": 1}], \"vary\": {\"seed\": $seeds,
          \"timing.sm_count\": $seeds}}" | sweep 'more than 1000000 points'
    echo "{$record,\"m\":65536,\"n\":65536}" | vectors 'holds 1 to 16777216 words'
    echo "{$record,\"m\":4096,\"n\":4096}" | vectors 'positive multiple of m'
    ;;
Others)
    yes | sweep 'larger than 16777216 bytes' csv.json
    repeat 20000 , | sweep 'more than 16384 cells' csv.json
    { yes title | head -n 101 && echo M,N,K; } | sweep 'no header' csv.json
    printf 'name,M,N,K\n%s,1,1,1' "$(repeat 1025 n)" | sweep 'longer than 1024 bytes' csv.json
    printf 'M,N,K\n1,1,99999999999999' | sweep 'line 2: ' csv.json
    yes | refused 'longer than 65536 bytes' ptx -
    refused 'more than 64 qualifiers' ptx "mma$(repeat 64 .sync)"
    echo '@4000000 0' | results 'limit is 67108864 words'
    hollow huge 100000
    results 'larger than 2147483648 bytes' huge
    npy 1000000,1000000 >a.npy
    array truncated a.npy
    { cat a.npy && yes; } | array 'the limit is 68719476736'
    npy 99999999999,99999999999 | array 'too large for any file'
    npy "$(repeat 65 1,)" | array 'more than 64 dimensions'
    { printf '\223NUMPY\2\0\377\377\377\377' && yes; } | array 'the limit is 1048576'
    ;;
Mlir)
    hollow huge 100000
    mlir 'larger than 1073741824 bytes' huge
    mlir 'not UTF-8 text' /dev/zero
    repeat 100000 '{' | mlir 'braces nest more than 256 deep'
    echo "!t = !t $matmul" | mlir 'more than 256 deep'
    echo "!t = tensor<$(repeat 65 1x)f32> $matmul" | mlir 'rank is above 64'
    { echo "$types !t = tensor< // $(repeat 1000000 c)" && echo '1x1x1xf32>' &&
        yes "$matmul" | head -n 1000; } | mlir 'written out'
    ;;
Counts)
    cap_mib=512
    { echo '[' && repeat 4200000 0,; } | sweep 'more than 4194304 values'
    # It would take minutes, since the parser looks through the list after each object.
    { echo '[' && repeat 4000000 0, && repeat 16000 '{},' && echo '0]'; } | sweep 'items in a list of objects'
    { echo M,N,K && yes 1,1,1 | head -n 1000001; } | sweep 'more than 1000000 rows' csv.json
    { echo "$types" && yes "$matmul" | head -n 65537; } | mlir 'more than 65536 matmuls'
    numbered 1048577 '!a& = i8' | mlir 'more than 1048576 aliases'
    numbered 1048577 '%& = arith.constant 0' | mlir 'more than 1048576 constants'
    { echo "$types func.func @$(repeat 1000000 f) {" && yes "$matmul" | head -n 1000 && echo '}'; } |
        mlir 'written out'
    ;;
Endless)
    cap_mib=1024
    refused 'line is longer than 268435456 bytes' validate /dev/zero --via direct
    results 'line is longer than 268435456 bytes' /dev/zero
    yes "// $(repeat 1000 c)" | results 'larger than 2147483648 bytes'
    cap_mib=2560
    yes 0 | results 'limit is 67108864 words'
    yes | mlir 'larger than 1073741824 bytes'
    ;;
*) exit 2 ;;
esac
