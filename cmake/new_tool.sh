#!/bin/sh
# Usage: new_tool.sh find|install verilator|yosys
# Some tests need a newer release of these than Debian 12 has. `find` prints the path of one, in
# build/tools or else on PATH; if there is none, it prints what is needed and fails. `install` then
# puts conda-forge's into build/tools. A machine without micromamba is no error.
set -eu
action=$1 tool=$2
prefix=$(cd "$(dirname "$0")/.." && pwd)/build/tools/$tool

case $tool in
verilator) minimum=5.052 ;;
yosys) minimum=0.69 ;;
*) echo "There is no tool '$tool'." >&2 && exit 2 ;;
esac

# Both tools print their name and then their release.
is_new() {
    release=$("$1" --version 2>/dev/null | awk 'NR == 1 && $2 ~ /^[0-9]/ { print $2 }')
    [ -n "$release" ] && printf '%s\n' "$minimum" "$release" | sort -CV
}

find_tool() {
    for path in "$prefix/bin/$tool" "$(command -v "$tool")"; do
        if is_new "$path"; then echo "$path" && return; fi
    done
    echo "$tool $minimum or newer (PATH has ${release:-none}), or micromamba to install it"
    return 1
}

case $action in
find) find_tool ;;
install)
    if find_tool >/dev/null || ! command -v micromamba >/dev/null; then exit 0; fi
    echo "Installing $tool from conda-forge into $prefix"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "$tool>=$minimum"
    find_tool
    ;;
*) echo "There is no action '$action'." >&2 && exit 2 ;;
esac
