#!/bin/sh
# Usage: live_test.sh PYTHON FOLDER TEST, with the package tcgen05 on PYTHONPATH.
# Runs the file TEST in a virtual environment in FOLDER, which takes 6 GB with PyTorch's CUDA
# libraries. TCGEN05_TRITON_PYTHON names an interpreter that already has the packages below.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
python=${TCGEN05_TRITON_PYTHON:-$2/bin/python}

if [ -z "${TCGEN05_TRITON_PYTHON:-}" ] && ! cmp -s "$0" "$2/live_test.sh"; then
    "$1" -m venv --clear "$2"
    # Model Optimizer needs torch.jit.script, which PyTorch 2.16 has dropped.
    "$python" -m pip install --quiet --no-compile ml_dtypes 'mmasim==2.1.1' numpy pytest \
        'torch==2.15.*' 'torchao==0.18.0' 'nvidia-modelopt==0.49.0' transformers matplotlib tqdm
    # PyTorch pins the Triton that torch.compile needs, which these tests do not use.
    "$python" -m pip install --quiet --no-compile --no-warn-conflicts 'triton==3.9.*'
    cp "$0" "$2/"  # Last, so that an interrupted installation starts again.
fi

TRITON_CACHE_DIR=$(mktemp -d)
trap 'rm -rf "$TRITON_CACHE_DIR"' EXIT
export TRITON_CACHE_DIR TRITON_DEFAULT_FP_FUSION=1 PYTHONPATH="$PYTHONPATH:$here/../python"
# mmasim compiles a small extension when it is imported, with the environment's ninja.
export TORCH_EXTENSIONS_DIR="$TRITON_CACHE_DIR" PATH="${python%/*}:$PATH"
# The packages were not compiled at installation, so Python warns of torchao's source on import.
"$python" -m pytest -q -W 'ignore:invalid escape sequence' "$3"
