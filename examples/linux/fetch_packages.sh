#!/bin/sh
# Usage: fetch_packages.sh FOLDER
# Unpacks Debian's current cloud kernel, its headers and BusyBox into FOLDER, unless that exists.
# It needs no root and installs nothing: from Debian 13, installing the headers installs a kernel.
set -eu

[ ! -d "$1" ] || exit 0
if ! grep -qx ID=debian /etc/os-release || [ "$(dpkg --print-architecture)" != amd64 ]; then
    echo "The Linux example needs Debian on x86-64, for its kernel packages." >&2
    exit 1
fi

folder=$(realpath -m "$1")
work=$folder.partial
rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/cache" "$work/root"
cd "$work"

# The package lists are our own, since the system's may be stale or missing.
apt() {
    program=$1 && shift
    timeout 600 "apt-$program" -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}
# The dependencies of package $1 whose names match $2.
needs() { apt cache depends --important "$1" | awk '/Depends:/ { print $2 }' | grep -E "$2"; }

apt get update
headers=$(needs linux-headers-cloud-amd64 '^linux-headers-')
build_files=$(needs "$headers" '^linux-(headers|kbuild)-')
apt get download busybox-static "linux-image-${headers#linux-headers-}" "$headers" $build_files
for package in *.deb; do dpkg -x "$package" root; done

# The headers expect to be in /usr/src.
sed -i "s| /usr/src/| $folder/usr/src/|; s|=/usr/src/|=$folder/usr/src/|" "root/usr/src/$headers/Makefile"
ln -s "usr/src/$headers" root/headers
ln -s "boot/vmlinuz-${headers#linux-headers-}" root/vmlinuz
ln -s "$(cd root && find . -type f -name busybox -path '*/bin/*')" root/busybox
mv root "$folder"
rm -rf "$work"
