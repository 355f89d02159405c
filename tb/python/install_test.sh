#!/usr/bin/env bash
# Usage: install_test.sh folder|wheel|git PYTHON [OPTIONS FOR PIP]
# Installs a copy of the working tree into a new environment by that route, and uses it there.
set -euo pipefail
route=$1 python=$2
shift 2
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH MAKEFLAGS "${!GIT_@}"
fail() { echo "FAILED: $*" >&2 && exit 1; }

mkdir source tmp
cp -r "$root"/{.gitignore,CMakeLists.txt,LICENSE,README.md,pyproject.toml} source
cp -r "$root"/{cmake,golden,include,python,src} source
version=$(sed -n 's/^#define TCGEN05_VERSION "\(.*\)"$/\1/p' source/include/tcgen05/version.h)

# With these, every route names the sources alike, so that a ccache serves them all.
export TMPDIR=$scratch/tmp CCACHE_BASEDIR=$scratch
options=(--quiet --disable-pip-version-check --config-settings=build-dir=build "$@")

"$python" -m venv venv
case $route in
folder) venv/bin/pip install "${options[@]}" ./source ;;
wheel)
    venv/bin/pip wheel "${options[@]}" --no-deps --wheel-dir dist ./source
    venv/bin/pip install --quiet dist/tcgen05-"$version"-*.whl
    ;;
git)
    git -C source init --quiet
    git -C source add .
    git -C source -c user.name=test -c user.email=test@localhost commit --quiet --message Copy
    venv/bin/pip install "${options[@]}" "git+file://$scratch/source"
    ;;
*) fail "there is no route '$route'" ;;
esac
rm -rf source tmp/*

venv/bin/python "$root/tb/python/check_installation.py" "$version"
cp "$root"/tb/{kernels/gemm_pointer.ptx,python/use_installation.py} .
venv/bin/python use_installation.py gemm_pointer.ptx
if command -v readelf >/dev/null; then
    needed=$(readelf --dynamic venv/lib/python*/site-packages/tcgen05/_core.*.so | grep NEEDED)
    ! grep -vE '\[(lib(c|m|pthread|gcc_s|stdc\+\+|hwy)\.so|ld-linux)' <<<"$needed" ||
        fail "the extension needs the libraries above"
    ! ldd venv/lib/python*/site-packages/tcgen05/_core.*.so | grep libhwy | grep -v /site-packages/ ||
        fail "the extension needs a Highway that is not in the package"
fi

venv/bin/pip uninstall --quiet --yes numpy ml_dtypes
venv/bin/tcgen05-validate | grep '^PASS'
venv/bin/python -m tcgen05_model.validation | grep '^PASS'
