#!/bin/sh
# Usage: covergroup_test.sh VERILATOR LIBRARY COMPILER
# Runs coverage_test.sv with its covergroup, and reads the bins from the simulator's own database.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$1" --binary -Wall --coverage-user +define+TCGEN05_COVERGROUP --top-module coverage_test \
    "$here/../../include/tcgen05/tcgen05_pkg.sv" "$here/coverage_test.sv" \
    -MAKEFLAGS "CXX=$3 LINK=$3 AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0" \
    -LDFLAGS "$2 -Wl,-rpath,$(dirname "$2")" >build.log 2>&1 || { cat build.log && exit 1; }
obj_dir/Vcoverage_test

# Each of the three vectors has two words. What was loaded or merged is not sampled again.
reached=$(sed -n "s/.*corner\.\([a-z0-9_]*\)' \([1-9][0-9]*\)$/\1=\2/p" coverage.dat | sort | xargs)
echo "Reached: $reached"
[ "$reached" = "above_s32=2 at_s32_limit=2 full_depth=2" ]
