#!/bin/sh
# Usage: lockstep_test.sh VERILATOR LIBRARY_FOLDER COMPILER
set -eu
here=$(dirname "$0")
include=$here/../../include/tcgen05
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

echo 'module top; lockstep_test test (); final $display("All checks passed"); endmodule' >top.sv
"$1" --binary --top-module top \
    -MAKEFLAGS "CXX=$3 LINK=$3 AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0" \
    -LDFLAGS "-L$2 -ltcgen05_c -Wl,-rpath,$2" \
    "$include/tcgen05_pkg.sv" "$include/tcgen05_lockstep_pkg.sv" "$here/lockstep_test.sv" top.sv
obj_dir/Vtop | grep 'All checks passed'
