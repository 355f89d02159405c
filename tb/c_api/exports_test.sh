#!/bin/sh
# Usage: exports_test.sh LIBRARY
# It must export what the C headers declare and the SystemVerilog packages import, and nothing else.
set -eu
include=$(dirname "$0")/../../include/tcgen05

declared=$({ grep -hv '^ */\?\*' "$include/c.h" "$include/c_lockstep.h" &&
    grep -h 'import "DPI-C"' "$include"/*.sv; } |
    grep -o 'tcgen05_[a-z0-9_]*(' | tr -d '(' | sort)
exported=$(nm --dynamic --defined-only "$1" | awk '{ print $3 }' | sort)
if [ -z "$declared" ] || [ "$declared" != "$exported" ]; then
    echo "Either declared or exported, but not both:"
    printf '%s\n' "$declared" "$exported" | sort | uniq -u
    exit 1
fi
readelf --dynamic "$1" | grep -q 'SONAME.*\[libtcgen05_c\.so\.0\]'
if readelf --dynamic "$1" | grep -i 'NEEDED.*systemc'; then exit 1; fi
