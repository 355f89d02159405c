#!/bin/sh
# Usage: build_guest.sh DEBIAN NETWORK_PROGRAM FOLDER
# Builds FOLDER/initramfs.cpio. DEBIAN is the folder that fetch_packages.sh made.
set -eu

guest=$(realpath "$(dirname "$0")/guest")
include=$(realpath "$guest/../../../include")
debian=$(realpath "$1")
folder=$(realpath -m "$3")
module=$folder/module
root=$folder/root
rm -rf "$root" "$folder/initramfs.cpio"
mkdir -p "$module" "$root/bin" "$root/dev" "$root/etc" "$root/proc"

# The kernel's build writes beside the sources, so it gets links to them.
ln -sf "$guest"/tcgen05_pci.[ch] "$module"
echo "obj-m := tcgen05_pci.o" >"$module/Kbuild"
env -u MAKEFLAGS -u MAKELEVEL make -s -C "$debian/headers" M="$module" \
    KCFLAGS="-I$include -Werror" CONFIG_DEBUG_INFO_BTF_MODULES= modules

for program in check_faults report_success run_network; do
    gcc -static -O2 -Wall -Wextra -Wconversion -Werror -I"$include" "$guest/$program.c" \
        -o "$root/$program"
done
"$2" "$root/network.bin"
cp "$guest/init" "$module/tcgen05_pci.ko" "$root"
cp "$debian/busybox" "$root/bin"

cd "$root"
chmod -R a+rX .
find . | "$debian/busybox" cpio -o -H newc -R 0:0 >"$folder/initramfs.cpio"
