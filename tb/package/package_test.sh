#!/usr/bin/env bash
# Usage: package_test.sh TEST [ARGUMENTS]. CMakeLists.txt lists the tests and sets the environment.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
consumer=$root/tb/package/consumer
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset SYSTEMC_HOME CMAKE_BUILD_TYPE CXXFLAGS MAKEFLAGS "${!GIT_@}"
export SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1

prefix=$scratch/moved
hardware_vectors=$prefix/share/tcgen05/golden/b200-warplens.jsonl
without() { printf -- '-DCMAKE_DISABLE_FIND_PACKAGE_%s=ON ' "$@"; }
no_libraries=$(without hwy nlohmann_json CLI11 fmt GTest SystemCLanguage PkgConfig)
# Three times as quick. The slow tests compile the core file by file, as most users will.
in_batches="-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0"

fail() { echo "FAILED: $*" >&2 && exit 1; }

# prints TEXT COMMAND...: it succeeds, and TEXT is in its output.
prints() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2}"$'\n'"$output"
    [[ $output == *"$1"* ]] || fail "expected '$1' from ${*:2}"$'\n'"$output"
}
# CMake wraps the lines of an error.
refused() { ! "$@" 2>&1 | tr -s '\n ' ' '; }
lacks() { ! grep -rE "$@" || fail "the lines above match $1"; }

runs_a_kernel() {
    cp "$root/tb/kernels/gemm_pointer.ptx" .
    prints "gemm is right, and the kernel is right" "$1" gemm_pointer.ptx
}

# Installs a build, then moves it. Naming the component spares a developer's install_manifest.txt.
install_and_move() {
    "$CMAKE" --install "${1:-$BUILD}" --prefix "$scratch/first" --component Unspecified >/dev/null
    mv "$scratch/first" "$prefix"
}

# A repository of the sources as they are now, committed or not.
make_repository() {
    mkdir repository
    cp -r "$root"/{CMakeLists.txt,LICENSE,apps,cmake,examples,golden,hardware_validation,include,models,python,src,tb} repository
    local git="git -C repository -c user.name=test -c user.email=test@example.invalid"
    export GIT_CONFIG_GLOBAL=/dev/null
    $git init -q && $git add . && $git commit -qm sources && $git tag release
}

# The system's SystemC, laid out as Autoconf installs it, and with a CMake package.
kernel=$scratch/kernel
make_kernel() {
    mkdir -p "$kernel"/{include,lib-linux64,cmake}
    ln -s "$(pkg-config --variable=includedir systemc)"/{systemc,sysc,tlm,tlm_*} "$kernel/include"
    ln -s "$(pkg-config --variable=libarchdir systemc)"/libsystemc* "$kernel/lib-linux64"
    cat >"$kernel/cmake/SystemCLanguageConfig.cmake" <<END
add_library(SystemC::systemc SHARED IMPORTED)
set_target_properties(SystemC::systemc PROPERTIES
    IMPORTED_LOCATION $kernel/lib-linux64/libsystemc.so INTERFACE_INCLUDE_DIRECTORIES $kernel/include)
END
}
# The CMake option that offers SystemC in one way, and what CMake then says.
option_for() {
    case $1 in
    target) echo "-DOWN_SYSTEMC=$kernel" ;;
    package) echo "-DSystemCLanguage_DIR=$kernel/cmake" ;;
    home) echo "-DSYSTEMC_HOME=$kernel" ;;
    pkg-config) without SystemCLanguage ;;
    esac
}
origin_of() {
    case $1 in
    target) echo "from the target systemc" ;;
    package) echo "from the package in $kernel" ;;
    home) echo "from SYSTEMC_HOME" ;;
    pkg-config) echo "from pkg-config" ;;
    esac
}

# configure WAY OPTIONS...
configure() {
    "$CMAKE" -S "$consumer" -B build --no-warn-unused-cli -DCMAKE_PREFIX_PATH="$prefix" \
        -DSOURCE="$scratch/repository" -DWAY="$1" "${@:2}"
}

cmake_settings() { grep -E '^(CMAKE_|BUILD_)' build/CMakeCache.txt | grep -v :INTERNAL= | sort; }

# build_consumer SAYS WAY STANDARD OPTIONS...: and checks that the project is otherwise as it was.
build_consumer() {
    local says=$1 way=$2 standard=$3
    shift 3
    configure none -DCMAKE_CXX_STANDARD="$standard" "$@"
    cmake_settings >settings_before
    prints "$says" configure "$way"
    cmake_settings | diff settings_before - || fail "the project's cache changed"

    "$CMAKE" --build build
    prints "7 10 15 22 as C++$standard" build/uses_core
    runs_a_kernel build/uses_kernel

    grep -E '"command".* -c [^ ]*/consumer/' build/compile_commands.json >own_commands
    lacks ' -(O|f[^P]|Wshadow|Wconversion|DHWY|DTCGEN05|DNDEBUG)|/src( |$)' own_commands
    lacks '(/repository|/build/tcgen05|-src|-build)/(tb|apps|examples)/' build/compile_commands.json
    prints "No tests were found" "${CMAKE%cmake}ctest" --test-dir build
    "$CMAKE" --install build --prefix "$scratch/theirs"
    [[ ! -e theirs ]] || fail "the project installs our files"
}

# ---- The tests

relocatable() {
    install_and_move
    diff -r "$root/golden" "$prefix/share/tcgen05/golden"
    mkdir headers && cp -r "$root"/{include,models}/tcgen05 headers
    diff -r headers "$prefix/include"
    lacks "$scratch|$root/|$BUILD|/usr/|libsystemc\\." "$prefix/$LIBDIR"/{cmake,pkgconfig}
    prints " 0 mismatches" "$prefix/bin/tcgen05" validate
    prints "lib/tcgen05/libtcgen05_cudart13.so" "$prefix/bin/tcgen05" run -- grep -F "$prefix/" /proc/self/maps
    # The source tree is still there, and the program must not be reading that.
    echo damaged >"$hardware_vectors"
    prints "$hardware_vectors" refused "$prefix/bin/tcgen05" validate
}

versions_and_components() {
    install_and_move
    local no_systemc
    no_systemc=$(without SystemCLanguage PkgConfig nlohmann_json)
    prints "off, SystemC was not found" configure find_package $no_systemc -DFIND_ARGUMENTS="$VERSION"
    configure find_package -DFIND_ARGUMENTS="COMPONENTS;core;io;OPTIONAL_COMPONENTS;tlm"
    prints "SystemC was not found" refused configure find_package -DFIND_ARGUMENTS="QUIET;COMPONENTS;tlm"
    prints "no component oi" refused configure find_package -DFIND_ARGUMENTS="COMPONENTS;oi"
    configure find_package -DFIND_ARGUMENTS=0.1 >/dev/null  # As the manual of release 0.1.0 asks.
    prints "compatible with requested version" refused configure find_package -DFIND_ARGUMENTS=99
}

# Each way wins over those before it, which stay in the cache.
search_order() {
    install_and_move
    make_kernel
    prints "$(origin_of pkg-config)" configure find_package
    SYSTEMC_HOME=$kernel prints "$(origin_of home)" configure find_package
    prints "off, SystemC was not found" configure find_package -DSYSTEMC_HOME="$scratch/nowhere"
    for way in home package target; do
        prints "$(origin_of $way)" configure find_package "$(option_for $way)"
    done
}

plain_compiler() {
    install_and_move
    export PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    pkg-config --exact-version="$VERSION" tcgen05
    compile() { "$CXX" -std=c++17 "$2" $(pkg-config --cflags --libs "$1") -o program; }
    compile tcgen05 "$consumer/uses_core.cpp"
    prints "7 10 15 22" ./program
    compile tcgen05 "$consumer/uses_kernel.cpp"
    runs_a_kernel ./program
    compile tcgen05-io "$consumer/uses_io.cpp"
    prints hardware ./program "$hardware_vectors"
    compile tcgen05-tlm "$root/examples/first_mma.cpp"
    ./program | diff "$root/examples/first_mma.txt" -
}

headers_alone() {
    install_and_move
    export PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    headers=$(cd "$prefix/include" && find tcgen05 -name '*.h')
    [[ $headers == *models/tensor_core.h* ]] || fail "the headers are not in $prefix/include"
    for header in $headers; do
        "$CXX" -std=c++17 -fsyntax-only $(pkg-config --cflags tcgen05-tlm) -x c++ - \
            <<<"#include <$header>" || fail "<$header> does not compile alone"
    done
}

# Binding every symbol at the start shows that the library needs none of a simulator's.
c99() {
    install_and_move
    export PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig LD_BIND_NOW=1
    "$CC" -std=c99 -pedantic-errors -Wall -Wextra -Werror "$consumer/c/uses_c.c" \
        $(pkg-config --cflags --libs tcgen05-c) -Wl,-rpath,"$prefix/$LIBDIR" -o program
    prints "7 10 15 22 from $VERSION" ./program
    prints "[libtcgen05_c.so.0]" readelf -d program
    CXX=/no/cxx/compiler "$CMAKE" -S "$consumer/c" -B build -DCMAKE_PREFIX_PATH="$prefix" $(without hwy)
    "$CMAKE" --build build
    prints "7 10 15 22" build/uses_c
}

static_runtime() {
    "$CMAKE" -S "$root" -B ours -DCMAKE_BUILD_TYPE=None -DTCGEN05_C_STATIC_RUNTIME=ON $in_batches \
        -DTCGEN05_{SIMD,IO,SYSTEMC,TESTS,EXAMPLES,PYTHON}=OFF
    "$CMAKE" --build ours
    ldd ours/lib/libtcgen05_c.so >needed
    lacks 'libstdc|libgcc' needed
    sh "$root/tb/c_api/exports_test.sh" ours/lib/libtcgen05_c.so
    "$CC" "$consumer/c/uses_c.c" -I"$root/include" ours/lib/libtcgen05_c.so -Wl,-rpath,"$PWD/ours/lib"
    prints "7 10 15 22" ./a.out
}

# The first shell block of docs/c.md's section on simulators, on the page's examples.
verilator_command() {
    install_and_move
    export PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig
    sed -n '/^```systemverilog/,/^```$/{/^```/!p}' "$root/docs/c.md" >testbench.sv
    echo 'module testbench; open_arrays a(); scoreboard s(); initial $finish; endmodule' >>testbench.sv
    sed -n '/^## Simulators/,/^```$/p' "$root/docs/c.md" | sed '1,/^```sh/d; $d' >commands
    prints "fraction_bits" bash -e commands
}

# outside_project WAY STANDARD SYSTEMC
outside_project() {
    local options=(-DUSE_TLM=ON $(option_for "$3") $(without nlohmann_json CLI11 fmt GTest))
    make_kernel
    if [[ $1 == find_package ]]; then
        install_and_move
        options+=(-DUSE_IO=ON)
    else
        make_repository
        options+=(-DTCGEN05_SIMD=OFF $in_batches)
    fi
    build_consumer "$(origin_of "$3")" "$1" "$2" "${options[@]}"
    prints "refused 67 78 91 106" build/uses_tlm
    [[ $1 != find_package ]] || prints hardware build/uses_io "$hardware_vectors"
}

bare_core() {
    make_repository
    CC=/no/c/compiler build_consumer "tcgen05::io: off" FetchContent 17 -DTCGEN05_SIMD=OFF \
        $no_libraries $in_batches
}

# The modules of a package that was built without SystemC work with the user's.
bare_install() {
    CC=/no/c/compiler "$CMAKE" -S "$root" -B ours $no_libraries -DCMAKE_BUILD_TYPE=None \
        -DTCGEN05_{SIMD,IO,TESTS,EXAMPLES}=OFF
    "$CMAKE" --build ours
    install_and_move ours
    lacks libhwy "$prefix" --include='*.pc'
    build_consumer "$(origin_of pkg-config)" find_package 17 -DUSE_TLM=ON $(without hwy)
    prints "refused 67 78 91 106" build/uses_tlm
}

# CMake sees no package but a Highway that is too old.
old_highway() {
    mkdir -p system/lib/cmake/hwy download
    echo 'message(FATAL_ERROR "The old Highway was loaded")' >system/lib/cmake/hwy/hwy-config.cmake
    cat >version.cmake <<'END'
include(CMakePackageConfigHelpers)
write_basic_package_version_file(system/lib/cmake/hwy/hwy-config-version.cmake
    VERSION 1.0.0 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
END
    "$CMAKE" -P version.cmake
    ours() {
        "$CMAKE" -S "$root" -B ours -DTCGEN05_{IO,SYSTEMC,TESTS,EXAMPLES,PYTHON,INSTALL}=OFF \
            -DCMAKE_FIND_ROOT_PATH="$scratch" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY \
            -DCMAKE_PREFIX_PATH="$scratch/system" "$@"
    }
    prints "SIMD kernels: off" ours
    prints /no_kernels.cpp cat ours/compile_commands.json
    prints "1.0.3 or newer is needed, but the system has 1.0.0" refused ours -DTCGEN05_SIMD=ON
    echo 'add_library(hwy INTERFACE)' >download/CMakeLists.txt
    prints "SIMD kernels: on" ours -DTCGEN05_SIMD=AUTO -DTCGEN05_FETCH=ON \
        -DFETCHCONTENT_SOURCE_DIR_HWY="$scratch/download"
}

everything_from_source() {
    make_repository
    build_consumer "SIMD kernels: on" add_subdirectory 20
    lacks . build --include='*tcgen05_io.a' -l
    configure add_subdirectory -DUSE_IO=ON -DUSE_TLM=ON -DTCGEN05_INSTALL=ON
    "$CMAKE" --build build
    install_and_move build
    prints hardware build/uses_io "$hardware_vectors"
    prints '"tcgen05::tlm"' cat "$prefix/cmake/consumer.cmake"
}

"$@"
