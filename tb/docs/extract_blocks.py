"""Usage: extract_blocks.py STEM FILE...

Writes the code blocks of the Markdown files to STEM.cpp, STEM.c and STEM.sv. The other files are
the example programs.

The `c` blocks together are one program, and the `systemverilog` blocks are modules that
tb/c_api/package_test.sv instantiates. Each `cpp` block is the body of a test, with `assert` on and
the namespace tcgen05 in scope. A comment on the line above the fence changes that:

    <!-- compile only -->
    <!-- compile only: const Request& request, int n -->    with these names declared
    <!-- excerpt -->                                        it must occur in an example program

A block that defines `main` or `sc_main` is always an excerpt.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import NamedTuple

FENCE = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.S | re.M)
PRELUDE = """#undef NDEBUG
#include <cassert>
#include <gtest/gtest.h>
#include <tcgen05/io/vectors.h>
#include <tcgen05/models/initiator.h>
struct Vunit { unsigned clk, rst, start, a[8], b[8], c, done, d; void eval() {} };
"""


class Block(NamedTuple):
    page: Path
    line: int
    marker: str
    language: str
    code: str


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text("utf-8")
    return [
        Block(page, text.count("\n", 0, found.start(3)) + 1, *found.groups(""))
        for found in FENCE.finditer(text)
    ]


def cpp_tests(blocks: list[Block], examples: str) -> str:
    includes, functions = [], []
    for page, line, marker, _, code in blocks:
        name = re.sub(r"\W", "_", f"{page.stem}_line_{line}")
        head = f"TEST(Docs, {name})"
        if marker == "excerpt" or re.search(r"int (sc_)?main\(", code):
            code = f'EXPECT_NE({examples.find(code)}, -1) << "no example has this block";\n'
        elif marker.startswith("compile only"):
            head = f"void {name}({marker.partition(':')[2]})"
        # At the top as well, so that the include guard makes the one in the body do nothing.
        includes += re.findall(r"#include .*\n", code)
        functions.append(f'{head} {{\n#line {line} "{page}"\n{code}}}\n')
    return "".join([PRELUDE, *includes, "using namespace tcgen05;\n", *functions])


def main(stem: Path, *files: Path) -> None:
    blocks = [block for file in files if file.suffix == ".md" for block in blocks_of(file)]
    examples = "".join(file.read_text("utf-8") for file in files if file.suffix != ".md")
    outputs = {
        ".cpp": cpp_tests([block for block in blocks if block.language == "cpp"], examples),
        ".c": "".join(block.code for block in blocks if block.language == "c"),
        ".sv": "".join(block.code for block in blocks if block.language == "systemverilog"),
    }
    for suffix, text in outputs.items():
        path = stem.with_suffix(suffix)
        if not path.exists() or path.read_text("utf-8") != text:  # Spares a rebuild.
            path.write_text(text, "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
