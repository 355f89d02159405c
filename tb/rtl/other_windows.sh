#!/bin/sh
# Usage: other_windows.sh VERILATOR CXX SOURCE_FOLDER LIBRARY_FOLDER
# Runs the DPI testbench on a unit with a narrower F, a wider GROUP_F and no planted bugs.
set -eu
"$1" --binary --timing --unroll-count 1 -GF=22 -GGROUP_F=40 "-GPLANT_BUGS=1'b0" \
    --Mdir other_windows -MAKEFLAGS "CXX=$2 LINK=$2 AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0" \
    -LDFLAGS "-L$4 -Wl,-rpath,$4 -ltcgen05_c" -y "$3/examples/rtl" --top-module dot_testbench \
    "$3/include/tcgen05/tcgen05_pkg.sv" "$3/examples/rtl/dot_pkg.sv" "$3/tb/rtl/dot_testbench.sv"
other_windows/Vdot_testbench +count=36400
