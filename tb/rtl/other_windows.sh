#!/bin/sh
# Usage: other_windows.sh VERILATOR SOURCE_FOLDER LIBTCGEN05_C
# Runs the DPI testbench on a unit with a narrower F, a wider GROUP_F and no planted bugs.
set -eu
"$1" --binary --timing --unroll-count 1 -GF=22 -GGROUP_F=40 "-GPLANT_BUGS=1'b0" \
    --Mdir other_windows -MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0' \
    -LDFLAGS "-Wl,-rpath,$(dirname "$3")" \
    -y "$2/examples/rtl" --top-module dot_testbench "$2/include/tcgen05/tcgen05_pkg.sv" \
    "$2/examples/rtl/dot_pkg.sv" "$2/tb/rtl/dot_testbench.sv" "$3"
other_windows/Vdot_testbench +count=36400
