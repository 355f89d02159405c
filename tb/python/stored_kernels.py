"""Launches the kernels of tb/kernels on random operands."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np

import tcgen05

FOLDER = Path(__file__).parents[1] / "kernels"
LAUNCHES = json.loads((FOLDER / "launches.json").read_text())
GEMMS = [name for name in LAUNCHES if name.startswith("gemm")]

DTYPES = {"bf16": ml_dtypes.bfloat16, "fp16": np.float16, "fp8e4nv": ml_dtypes.float8_e4m3fn}
SCALED_OPERATIONS = {
    "gemm_mxfp8": {"op": "mxfp8"},
    "gemm_mxfp8_mxfp4": {"kind": "mxf8f6f4"},
    "gemm_mxfp4": {"op": "mxfp4"},
    "gemm_nvfp4": {"op": "nvfp4"},
}
#: Fewer than the tiles, so that each CTA loops.
PERSISTENT_CTAS = 2


def tiles(size, tile):
    return -(-size // tile)


class Kernel:
    """`values` has the source's arguments by name, and `output` is the array that it writes."""

    def __init__(self, name, folder):
        self.path = folder / f"{name}.ptx"
        self.facts = json.loads((folder / "launches.json").read_text())[name]
        self.constants = self.facts["constants"]
        self.rng = np.random.default_rng(18)

    def arguments(self, values):
        args = []
        for parameter in self.facts["parameters"]:
            value = values[parameter["name"]]
            if "box" in parameter:
                element = "u4_align16" if parameter["fp4_padded"] else None
                box, swizzle = parameter["box"], parameter["swizzle"]
                args.append(tcgen05.TensorMap(value, box, swizzle, element=element))
                args += [*value.shape, *(stride // value.itemsize for stride in value.strides)]
            else:
                args.append(value)
        scratch = np.zeros(np.prod(self.grid) * self.facts["scratch_bytes"], np.uint8)
        return [*args, scratch if scratch.size else None, None]

    def launch(self, ptx=None, config=None, stream=None, stream_cta=None, **other_values):
        self.output[...] = np.nan
        return tcgen05.launch(
            ptx or self.path,
            self.grid,
            32 * self.facts["warps"],
            self.arguments(self.values | other_values),
            cluster=self.facts["cluster"],
            shared_bytes=self.facts["shared_bytes"],
            config=config,
            stream=stream,
            stream_cta=stream_cta,
        )


class Gemm(Kernel):
    def __init__(self, name, m, n, k, folder=FOLDER):
        super().__init__(name, folder)
        self.output = np.empty((m, n), np.float32)
        self.values = {"d": self.output, "M": m, "N": n, "K": k}
        self.request = {"b_transposed": True, **SCALED_OPERATIONS.get(name, {})}
        for operand, rows in ("a", m), ("b", n):
            make = self._make_scaled if name in SCALED_OPERATIONS else self._make_plain
            make(operand, self.rng.standard_normal((rows, k)))
        if self.facts["entry"] == "gemm_pointer":
            self.values["b"] = self.values["b"].T.copy()
        if name == "gemm_mma_sync":
            self.request["instruction"] = "mma"
        down = tiles(m, self.constants["BM"]) * self.facts["cluster"]
        self.grid = down, tiles(n, self.constants["BN"])
        if self.facts["entry"] == "gemm_persistent":
            self.grid = PERSISTENT_CTAS

    def _make_plain(self, operand, numbers):
        dtype = DTYPES[self.facts["parameters"][0]["type"].lstrip("*")]
        self.values[operand] = self.request[operand] = numbers.astype(dtype)

    def _make_scaled(self, operand, numbers):
        element, block = self.constants[f"{operand.upper()}_TYPE"], self.constants["BLOCK"]
        self.request[operand] = elements = tcgen05.encode(element, 2 * numbers, overflow="saturate")
        self.values[operand] = tcgen05.pack(elements) if element == "e2m1" else elements
        rows, blocks = len(numbers), numbers.shape[1] // block
        scales = 2 ** self.rng.uniform(-4, 4, (rows, blocks))
        scales = scales.astype(ml_dtypes.float8_e8m0fnu if block == 32 else DTYPES["fp8e4nv"])
        self.request[f"scale_{operand}"] = scales
        shape = tiles(rows, 128), tiles(blocks, 4), 2, 256
        self.values[f"scale_{operand}"] = tcgen05.interleave_scales(scales).reshape(shape)

    def expected(self, **options):
        return tcgen05.mma(**self.request, **options)

    def check(self, **options):
        expected = self.expected(**options)
        np.testing.assert_array_equal(self.output.view(np.uint32), expected.view(np.uint32))


class Attention(Kernel):
    def __init__(self, m, n, folder=FOLDER):
        super().__init__("attention", folder)
        width = self.constants["WIDTH"]
        self.output = np.empty((m, width), np.float32)
        self.values = {"out": self.output, "M": m, "N": n, "scale": width**-0.5}
        for name, rows in ("q", m), ("k", n), ("v", n):
            self.values[name] = self.rng.standard_normal((rows, width)).astype(np.float16)
        self.grid = tiles(m, self.constants["BM"])

    def check(self):
        q, k, v = (self.values[name].astype(np.float64) for name in "qkv")
        shares = np.exp(self.values["scale"] * q @ k.T)
        shares /= shares.sum(1, keepdims=True)
        # The kernel rounds each share to f16, by at most 2^-11 of it. All else is in f32.
        assert (np.abs(self.output - shares @ v) <= 2**-10 * (shares @ np.abs(v))).all()


def ragged(name, folder=FOLDER):
    """Several tiles each way, none of them whole at the edge, and more steps than stages."""
    if name == "attention":
        return Attention(150, 300, folder)
    tile = LAUNCHES[name]["constants"]
    # TMA takes padded 4-bit elements only in rows of a multiple of 128.
    tail = 128 if name == "gemm_mxfp8_mxfp4" else 32 if name in SCALED_OPERATIONS else 16
    return Gemm(name, tile["BM"] + 13, 2 * tile["BN"] + 16, 6 * tile["BK"] + tail, folder)
