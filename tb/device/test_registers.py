"""interface.h and the model against the SystemRDL description of the registers."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from peakrdl_cheader.exporter import CHeaderExporter
from systemrdl import RDLCompiler
from systemrdl.node import AddrmapNode

DEVICE = Path(__file__).parents[2] / "include/tcgen05/device"
DESCRIPTION = (DEVICE / "registers.rdl").read_text()
HEADER = (DEVICE / "interface.h").read_text()

# A field's mask is the constant with this prefix and the field's name.
MASK_PREFIXES = {
    "CONTROL": "CONTROL_",
    "STATUS": "STATUS_",
    "IRQ_ENABLE": "IRQ_",
    "IRQ_PENDING": "IRQ_",
    "FEATURES": "FEATURE_",
}
DESCRIBED = r"TCGEN05_DEV_((?:REG|CONTROL|STATUS|IRQ|FEATURE|KIND|ERROR)_\w+) ="
ONLY_IN_THE_DRIVER = {"ERROR_TIMEOUT", "ERROR_UNKNOWN"}


def elaborate(description: str, folder: Path) -> AddrmapNode:
    (folder / "registers.rdl").write_text(description)
    compiler = RDLCompiler()
    compiler.compile_file(str(folder / "registers.rdl"))
    return compiler.elaborate().top


def expected_constants(top: AddrmapNode) -> list[tuple[str, str]]:
    """Names in interface.h, each with its value in the terms of PeakRDL's own header."""
    constants = [
        ("ID", "TCGEN05__ID__VALUE_reset"),
        ("VERSION", "TCGEN05__VERSION__VALUE_reset"),
        ("AUTOMATIC_TAG", "TCGEN05__NEXT_TAG__VALUE_reset"),
        ("ERROR_MASK", "TCGEN05__FAULT_STATUS__ERROR_bm"),
        ("PARTIAL", "TCGEN05__FAULT_STATUS__PARTIAL_bm"),
    ]
    for register in top.registers():
        name = register.inst_name
        constants.append((f"REG_{name}", f"offsetof(tcgen05_t, {name})"))
        for field in register.fields():
            macro = f"TCGEN05__{name}__{field.inst_name}"
            if name in MASK_PREFIXES:
                constants.append((MASK_PREFIXES[name] + field.inst_name, f"{macro}_bm"))
            if name == "KINDS":
                constants.append((f"KIND_{field.inst_name}", f"{macro}_bp"))
            for code in field.get_property("encode") or []:
                constants.append((code.name, str(code.value)))
    return constants


def header_mismatches(top: AddrmapNode, folder: Path) -> set[str]:
    CHeaderExporter().export(top, str(folder / "generated.h"), reuse_typedefs=False)
    constants = expected_constants(top)
    source = '#include <stddef.h>\n#include "generated.h"\n#include "interface.h"\n'
    for name, value in constants:
        source += f'static_assert(TCGEN05_DEV_{name} == {value}, "");\n'
    compiler = [os.environ["TCGEN05_CXX"], "-xc++", "-fsyntax-only", f"-I{folder}", f"-I{DEVICE}"]
    result = subprocess.run([*compiler, "-"], input=source, text=True, capture_output=True)
    lines = re.findall(r"<stdin>:(\d+):\d+: error", result.stderr)
    assert lines or result.returncode == 0, result.stderr
    wrong = {constants[int(line) - 4][0] for line in lines}  # Three includes come first.
    undescribed = set(re.findall(DESCRIBED, HEADER)) - {name for name, _ in constants}
    return wrong | (undescribed - ONLY_IN_THE_DRIVER)


def model_mismatches(top: AddrmapNode) -> set[int]:
    """The offsets where the reset value or the access differs."""
    described = set()
    for register in top.registers():
        at_power_on = after_ones = 0
        for field in register.fields():
            if not field.is_sw_readable:
                continue
            value = field.get_property("reset") << field.lsb
            at_power_on |= value
            if not field.is_sw_writable:
                after_ones |= value
            elif not field.get_property("singlepulse") and not field.get_property("woclr"):
                after_ones |= (2**field.width - 1) << field.lsb
        described.add((register.address_offset, at_power_on, register.has_sw_writable, after_ones))
    printed = subprocess.check_output([os.environ["TCGEN05_PRINT_REGISTERS"]], text=True)
    modelled = {tuple(map(int, line.split())) for line in printed.splitlines()}
    return {row[0] for row in described ^ modelled}


def test_the_header_and_the_model_are_as_described(tmp_path: Path) -> None:
    top = elaborate(DESCRIPTION, tmp_path)
    assert header_mismatches(top, tmp_path) == set()
    assert model_mismatches(top) == set()


@pytest.mark.parametrize(
    ("old", "new", "in_header", "in_model"),
    [
        ("HALTED @ 0x70", "HALTED @ 0x74", {"REG_HALTED"}, {0x70, 0x74}),
        ("read_only MACS_HIGH @ 0x4c;", "", {"REG_MACS_HIGH"}, {0x4C}),
        ("FULL[1:1]", "FULL[2:2]", {"STATUS_FULL"}, set()),
        ("ERROR_PAGE = 24", "ERROR_PAGE = 26", {"ERROR_PAGE"}, set()),
        ("0x35304354", "0x35304355", {"ID"}, {0}),
        ("read_only SUBMITTED", "read_write SUBMITTED", set(), {0x28}),
        ("default singlepulse;", "", set(), {0x10}),
    ],
)
def test_a_changed_description_is_noticed(
    tmp_path: Path, old: str, new: str, in_header: set[str], in_model: set[int]
) -> None:
    top = elaborate(DESCRIPTION.replace(old, new), tmp_path)
    assert header_mismatches(top, tmp_path) == in_header
    assert model_mismatches(top) == in_model
