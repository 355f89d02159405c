#!/usr/bin/env python3
"""Fails unless the programs in this folder use every name that the installed headers promise.

Usage: check_names.py [COMPILER OPTION ...], for the options that find SystemC and GoogleTest.
"""

import os
import subprocess
import sys
from pathlib import Path

from clang.cindex import (
    AccessSpecifier,
    AvailabilityKind,
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    TranslationUnit,
)

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
INSTALLED = (ROOT / "include", ROOT / "models")

SCOPES = {
    CursorKind.CLASS_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.ENUM_DECL,
    CursorKind.STRUCT_DECL,
    CursorKind.UNION_DECL,
}
NAMES = SCOPES | {
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.CXX_METHOD,
    CursorKind.ENUM_CONSTANT_DECL,
    CursorKind.FIELD_DECL,
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.MACRO_DEFINITION,
    CursorKind.TYPE_ALIAS_DECL,
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL,
    CursorKind.TYPEDEF_DECL,
    CursorKind.VAR_DECL,
}


def is_under(cursor, folders):
    return cursor.location.file is not None and cursor.location.file.name.startswith(folders)


def place(cursor):
    """A template's members have the same place in every instance."""
    location = cursor.canonical.location
    return (location.file.name, location.line, location.column) if location.file else None


def is_promised(cursor):
    if cursor.kind == CursorKind.MACRO_DEFINITION:
        name = cursor.spelling
        is_guard = name.endswith("_H")
        return name.startswith("TCGEN05_") and "_DETAIL_" not in name and not is_guard
    if cursor.kind == CursorKind.CONSTRUCTOR and (
        cursor.is_copy_constructor() or cursor.is_move_constructor()
    ):
        return False
    return (
        cursor.kind in NAMES
        and cursor.spelling != "operator="
        and cursor.access_specifier != AccessSpecifier.PRIVATE
        and cursor.availability != AvailabilityKind.NOT_AVAILABLE
    )


def promised(scope, prefix, folders):
    """Each promised declaration, with its full name."""
    for cursor in scope.get_children():
        if not is_under(cursor, folders) or "/detail/" in cursor.location.file.name:
            continue
        name = prefix + cursor.displayname
        if cursor.kind == CursorKind.LINKAGE_SPEC:
            yield from promised(cursor, prefix, folders)
        elif cursor.kind == CursorKind.NAMESPACE and cursor.spelling != "detail":
            yield from promised(cursor, name + "::", folders)
        elif is_promised(cursor):
            if cursor.kind in SCOPES:
                yield from promised(cursor, name + "::", folders)
            if "(unnamed" not in cursor.spelling:
                yield cursor, name


def used(unit):
    """The places of all that the programs refer to. Using a member also uses its class."""
    places = set()
    for top in unit.cursor.get_children():
        if not is_under(top, str(HERE)):
            continue
        for cursor in top.walk_preorder():
            target = cursor.referenced
            while isinstance(target, Cursor) and place(target) not in places:
                places.add(place(target))
                target = target.semantic_parent
    return places


def parse(options):
    headers = (header for folder in INSTALLED for header in sorted(folder.rglob("*.h")))
    source = "".join(f'#include "{file}"\n' for file in (*headers, *sorted(HERE.rglob("*.cpp"))))
    # The wheel of libclang lacks the compiler's own headers, such as <stddef.h>.
    builtin = subprocess.check_output([os.environ.get("CXX", "c++"), "-print-file-name=include"])
    options = ["-std=c++17", "-isystem", builtin.decode().strip(), *options]
    options += [f"-I{folder}" for folder in (*INSTALLED, ROOT / "tb")]
    options += [f'-DTCGEN05_SOURCE_DIR="{ROOT}"']
    unit = Index.create().parse(
        "all.cpp",
        options,
        [("all.cpp", source)],
        TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    errors = [str(each) for each in unit.diagnostics if each.severity >= Diagnostic.Error]
    if errors:
        sys.exit("\n".join(errors))
    return unit


def main():
    unit = parse(sys.argv[1:])
    names = {
        place(each): name for each, name in promised(unit.cursor, "", tuple(map(str, INSTALLED)))
    }
    unused = sorted(names.keys() - used(unit))
    for file, line, column in unused:
        print(f"{Path(file).relative_to(ROOT)}:{line}: nothing uses {names[file, line, column]}")
    print(f"{len(names) - len(unused)} of {len(names)} promised names are used.")
    return 1 if unused or not names else 0


if __name__ == "__main__":
    sys.exit(main())
