#!/bin/sh
# Usage: netlist_test.sh YOSYS VERILATOR SOURCE_FOLDER LIBTCGEN05_C
# Runs the DPI testbench on the word-level netlist that Yosys makes of the reference unit. Verilator
# forgives some mistakes that synthesis does not, such as an index out of range.
set -eu
rtl=$3/examples/rtl
(cd "$rtl" && "$1" -q -p 'read_slang --top dot_unit -y . dot_pkg.sv dot_unit.sv; opt -full' \
    -p 'bmuxmap; demuxmap; opt_clean -purge; write_verilog -noattr -') > netlist.v
# A netlist has no parameters, but the testbench sets these.
sed 's/^module dot_unit(/module dot_unit #(parameter F, GROUP_F, PLANT_BUGS) (/' netlist.v > unit.v
"$2" --binary --timing -Wno-fatal -Wno-lint --Mdir netlist \
    -MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0' \
    -LDFLAGS "-Wl,-rpath,$(dirname "$4")" --top-module dot_testbench \
    "$3/include/tcgen05/tcgen05_pkg.sv" "$rtl/dot_pkg.sv" unit.v "$3/tb/rtl/dot_testbench.sv" "$4"
netlist/Vdot_testbench +count=36400
