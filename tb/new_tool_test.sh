#!/bin/sh
# Usage: new_tool_test.sh SCRIPT
# Runs a copy of cmake/new_tool.sh among stand-ins for Verilator and micromamba.
set -eux
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir "$root/cmake" "$root/bin"
cp "$1" "$root/cmake/new_tool.sh"
for tool in awk chmod dirname mkdir rm sh sort; do ln -s "$(command -v $tool)" "$root/bin"; done

program() { printf '#!/bin/sh\n%s\n' "$2" >"$root/bin/$1" && chmod +x "$root/bin/$1"; }
run() { PATH=$root/bin sh "$root/cmake/new_tool.sh" "$1" verilator; }
refuses() {
    if message=$(run find); then exit 1; fi
    echo "$message" | grep -F "(PATH has $1)"
}

refuses none
program verilator 'echo Verilator 10.002 2035-01-01'
[ "$(run find)" = "$root/bin/verilator" ]
program verilator 'echo Verilator 5.006 2023-01-22'
refuses 5.006
run install # There is no micromamba.
refuses 5.006

program micromamba 'exit 1'
if run install; then exit 1; fi
tool=$root/build/tools/verilator/bin/verilator
program micromamba "mkdir -p '${tool%/*}'; echo 'echo Verilator 9.000' >'$tool'; chmod +x '$tool'"
run install
[ "$(run find)" = "$tool" ]
program micromamba 'exit 1'
run install # There is nothing more to install.
