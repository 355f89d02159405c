#!/bin/sh
# Usage: install_packages.sh SET...
# On Debian and Ubuntu, installs what is missing of the sets below. Elsewhere it only lists them.
set -eu

packages_of() {
    case $1 in
    build) echo g++ make cmake git pkg-config libsystemc-dev libhwy-dev nlohmann-json3-dev \
        libcli11-dev libcsv-dev libfmt-dev libgtest-dev libgmock-dev ;;
    bench) echo libbenchmark-dev libopenblas-dev ;;
    platform) echo libunicorn-dev gcc-riscv64-unknown-elf ;;
    linux) echo qemu-system-x86 ;;
    ninja) echo ninja-build ;;
    cosim) echo verilator ;;
    fuzz) echo clang libclang-rt-dev ;;
    python) echo python3-dev python3-venv ;;
    builds) echo clang g++-aarch64-linux-gnu qemu-user ;;
    lint) echo clang-format clang-tidy ;;
    *) echo "There is no package set '$1'." >&2 && return 2 ;;
    esac
}

have() { command -v "$1" >/dev/null; }

wanted=
for name; do wanted="$wanted $(packages_of "$name")"; done

if ! have dpkg-query || ! have apt-get; then
    echo "This is not Debian or Ubuntu, so nothing is installed for you."
    echo "You need your system's equivalents of:$wanted"
    exit 0
fi

missing=
for package in $wanted; do
    # One line per architecture. A removed package that left its configuration is "config-files".
    case $(dpkg-query --show --showformat=' ${db:Status-Status} ' "$package" 2>/dev/null) in
    *" installed "*) ;;
    *) missing="$missing $package" ;;
    esac
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" -eq 0 ]; then
    sudo=
elif have sudo; then
    sudo=sudo
else
    echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
fi

echo "Installing${sudo:+ with sudo}:$missing"
apt_get="$sudo env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120"
# One unreachable repository fails the update, and need not be the one that holds these packages.
$apt_get update || echo "The package lists were not all updated. Trying with those at hand." >&2
$apt_get install --yes --no-install-recommends $missing
