"""The targets and AMD's datapaths against MMA-Sim, a second model, on the generator's vectors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
import torch
from mmasim import amd, nv_ptx

import tcgen05

COUNT = 2000

ARCHITECTURES = {
    "sm_70": "Volta",
    "sm_75": "Turing",
    "sm_80": "Ampere",
    "sm_86": "Ampere",
    "sm_89": "Ada Lovelace",
    "sm_90": "Hopper",
    "sm_100": "Blackwell",
    "sm_120": "RTX Blackwell",
}
#: The datapath's name, the input type, the instruction, and what else differs from the datapath.
AMD_INSTRUCTIONS = [
    ("cdna1", "f16", "f32_16x16x16f16", {}),
    ("cdna1", "bf16", "f32_16x16x8bf16", {}),
    ("cdna2", "f16", "f32_16x16x16f16", {}),
    ("cdna2", "bf16", "f32_16x16x16bf16_1k", {}),
    ("cdna2", "bf16", "f32_16x16x8bf16", {"step_length": 2}),
    ("cdna3", "f16", "f32_16x16x16_f16", {}),
    ("cdna3", "bf16", "f32_16x16x16_bf16", {}),
]


def instruction_of(target: tcgen05.Target, op: tcgen05.Operation) -> Any:
    """MMA-Sim's deepest instruction for the operation."""
    arch = ARCHITECTURES[target.arch]
    k = {"sm_70": 4, "sm_75": 8}.get(target.arch, op.instruction_k)
    types = f"{op.d_type}.{op.a_type}.{op.b_type}"
    kind = f"kind::{op.kind}"
    block = f"{kind}.block{op.scale_block_k}"
    if target.instruction == "wgmma":
        return nv_ptx.WGMMA(arch, f"m64n8k{k}.{types}")
    if target.instruction == "tcgen05" and op.scale_type:
        return nv_ptx.TCGen05MMABlockScale(arch, f"m128n8k{k}.{block}.{types}.{op.scale_type}")
    if target.instruction == "tcgen05":
        return nv_ptx.TCGen05MMA(arch, f"m128n8k{k}.{kind}.{types}")
    shape = f"m{8 if target.arch == 'sm_70' else 16}n8k{k}"
    if op.scale_type:
        return nv_ptx.MMABlockScale(arch, f"{shape}.{block}.{types}.f32.{op.scale_type}")
    if target.arch == "sm_120" and op.kind == "f8f6f4":
        shape += f".{kind}"
    return nv_ptx.MMA(arch, f"{shape}.{types}.{op.d_type}")


def operations_of(target: tcgen05.Target) -> Iterator[tcgen05.Operation]:
    """MMA-Sim has no sparsity, no integers, and not the f16 sequence that stands in for fp8."""
    for op in tcgen05.operations(*target):
        is_dense_float = not op.sparse and op.d_type != "s32"
        if is_dense_float and tcgen05.datapath(op, *target).schedule == "chain":
            yield op


def tensor(words: Any, dtype: torch.dtype) -> torch.Tensor:
    unsigned = np.ascontiguousarray(words, dtype=f"u{dtype.itemsize}")
    return torch.from_numpy(unsigned.view(f"i{dtype.itemsize}")).view(dtype)


def in_bytes(words: Any, op: tcgen05.Operation, element: str) -> Any:
    """FP4 is packed two to a byte, the first on top, or sits in bits 5 to 2 of its own."""
    if op.kind in ("mxf4", "mxf4nvf4"):
        return words[:, 0::2] << 4 | words[:, 1::2]
    return words << 2 if element == "e2m1" else words


def both_words(instruction: Any, op: tcgen05.Operation, /, **options: Any) -> tuple[Any, Any]:
    """Ours and theirs."""
    vectors = list(tcgen05.generate(op, COUNT, **options))

    def rows(operand: str) -> Any:
        return np.stack([np.asarray(getattr(each, operand)).ravel() for each in vectors])

    operands = [
        tensor(in_bytes(rows("a"), op, op.a_type), instruction.a_type),
        tensor(in_bytes(rows("b"), op, op.b_type), instruction.b_type),
        tensor(rows("c")[:, 0], instruction.c_type),
    ]
    if op.scale_type:
        operands += [tensor(rows(name), instruction.s_type) for name in ("scale_a", "scale_b")]
    theirs = instruction.dpa(*operands).numpy()
    return rows("d")[:, 0], theirs.view(f"u{theirs.itemsize}")


def differences(ours: Any, theirs: Any) -> list[str]:
    return [f"{i}: {ours[i]:x}, not {theirs[i]:x}" for i in np.flatnonzero(ours != theirs)]


@pytest.mark.parametrize(
    ("target", "op"),
    [
        pytest.param(target, op, id=f"{target.arch}-{target.instruction}-{op}")
        for target in tcgen05.targets()
        if tcgen05.standing(*target).standing != "assumed"
        for op in operations_of(target)
    ],
)
def test_nvidia(target: tcgen05.Target, op: tcgen05.Operation) -> None:
    words = both_words(instruction_of(target, op), op, **target._asdict())
    assert differences(*words) == []


@pytest.mark.parametrize("k", [8, 16])
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("name", "inputs", "suffix", "changes"), AMD_INSTRUCTIONS)
def test_amd(
    name: str, inputs: str, suffix: str, changes: dict[str, int], seed: int, k: int
) -> None:
    ours, theirs = both_words(
        amd.MFMA(name.upper(), suffix),
        tcgen05.parse_operation(inputs),
        datapath={"like": name, **changes},
        seed=seed,
        k=k,
    )
    if name == "cdna2":
        # A known difference: MMA-Sim keeps a -0 between an instruction's steps, where our
        # `flush_c` makes it +0.
        minus_zeros = (ours == 0) & (theirs == 0x80000000)
        assert minus_zeros.sum() <= 1
        theirs = np.where(minus_zeros, ours, theirs)
    if name == "cdna3":
        assert differences(ours, theirs) == []
    else:
        # For these, MMA-Sim's NaNs are those of the host's arithmetic.
        nans = np.isnan(ours.view("f4")) & np.isnan(theirs.view("f4"))
        assert differences(ours, np.where(nans, ours, theirs)) == []
