#!/bin/sh
# Usage: build.sh FOLDER LIBRARY_FOLDER [VERILATOR_OPTION...]
# Builds FOLDER/dot_uvm with Verilator. LIBRARY_FOLDER has libtcgen05_c, and UVM_HOME names
# Accellera's library, which has src/uvm_pkg.sv.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
folder=$1
library=$(cd "$2" && pwd)
shift 2

# Nearly all of the time goes into compiling UVM. So nothing is optimised, and its two thousand
# files, which all read the same large header, are compiled in a few groups.
verilator --binary --output-groups 4 --Mdir "$folder" -o dot_uvm --top-module dot_uvm_top \
    -MAKEFLAGS "OPT_FAST=-O0 OPT_GLOBAL=-O0" -Wno-lint -Wno-style \
    -LDFLAGS "-L$library -ltcgen05_c -Wl,-rpath,$library" \
    +define+UVM_NO_DPI "+incdir+$UVM_HOME/src" "$UVM_HOME/src/uvm_pkg.sv" \
    "$root/include/tcgen05/tcgen05_pkg.sv" "$root/include/tcgen05/tcgen05_uvm_pkg.sv" \
    "$root/examples/rtl/dot_pkg.sv" -y "$root/examples/rtl" \
    "$here/dot_if.sv" "$here/dot_uvm_pkg.sv" "$here/dot_uvm_top.sv" "$@"
