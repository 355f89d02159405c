#!/usr/bin/env python3
"""Runs clang-tidy on the files of a CMake build that lie under the given paths.

Most checks spend their time in system headers, again for each file, so they get the files of a
target as one batch. The files are pasted together and not included, because several checks look
only at the main file.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# These get each file alone. In a batch the analyser would be slower, and would see a function only
# as the other files call it; and one file's use of a name would excuse another's unused `using`.
ANALYSER = "clang-analyzer-"
UNUSED_NAMES = ("misc-unused-using-decls", "misc-unused-alias-decls")
DECLARES_NAME = re.compile(r"\busing\s+(?!namespace\b)[\w\s:<>,]+;|\bnamespace\s+\w+\s*=")

BATCH_OPTIONS = [
    f"--checks=-{ANALYSER}*",
    # The compiler checks this, and here one file's constant would clash with another's variable.
    "--extra-arg=-Wno-shadow",
]


@dataclass
class Job:
    sources: list[Path]
    directory: str
    command: tuple[str, ...]
    options: list[str]


def settings_of(source: Path) -> tuple[Path, ...]:
    """The .clang-tidy files that apply."""
    candidates = (folder / ".clang-tidy" for folder in source.parents)
    return tuple(path for path in candidates if path.is_relative_to(ROOT) and path.exists())


def sources_of(entry: dict[str, str]) -> list[Path]:
    file = Path(entry["file"])
    if file.parent.name != "Unity":
        return [file.resolve()]
    return [
        Path(name).resolve() for name in re.findall(r'#include "(.*)"', file.read_text("utf-8"))
    ]


def jobs_for(sources: list[Path], directory: str, command: tuple[str, ...]) -> list[Job]:
    if len(sources) == 1:
        return [Job(sources, directory, command, [])]
    listing = ["clang-tidy", "--list-checks", str(sources[0]), "--"]
    enabled = subprocess.check_output(listing, text=True).split()
    analyser = [check for check in enabled if check.startswith(ANALYSER)]
    unused_names = [check for check in enabled if check in UNUSED_NAMES]

    # SystemC's declaration of sc_main would be called redundant after the definition.
    main_last = sorted(sources, key=lambda source: source.name == "main.cpp")
    jobs = [Job(main_last, directory, command, BATCH_OPTIONS)]
    for source in sources:
        declares_name = DECLARES_NAME.search(source.read_text("utf-8"))
        if checks := analyser + (unused_names if declares_name else []):
            jobs.append(Job([source], directory, command, ["--checks=-*," + ",".join(checks)]))
    return jobs


def plan(build: Path, paths: list[Path]) -> list[Job]:
    """Files that share a target, flags and settings are a batch. The largest jobs come first."""
    batches = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        words = shlex.split(entry["command"])
        output = words.index("-o")  # CMake ends a command with: -o TARGET.dir/OBJECT -c FILE
        target = words[output + 1].partition(".dir/")[0]
        for source in sources_of(entry):
            if any(source.is_relative_to(path) for path in paths):
                key = entry["directory"], tuple(words[:output]), target, settings_of(source)
                batches[key].append(source)

    jobs = []
    for (directory, command, *_), sources in batches.items():
        jobs += jobs_for(sources, directory, command)
    return sorted(jobs, key=lambda job: -sum(source.stat().st_size for source in job.sources))


def movable_text(source: Path) -> str:
    """The file's text, with the headers that lie beside it named in full."""

    def in_full(match: re.Match[str]) -> str:
        header = source.parent / match[1]
        return f'#include "{header}"' if header.exists() else match[0]

    return re.sub(r'#include "(.*?)"', in_full, source.read_text("utf-8"))


def paste(sources: list[Path], folder: Path) -> tuple[Path, list[str]]:
    """Writes a batch under copies of its settings. Returns it, and where each line came from."""
    for settings in settings_of(sources[0]):
        copy = folder / settings.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(settings, copy)

    lines, origins = [], []
    for source in sources:
        # At an #undef, readability-duplicate-include forgets what it has seen.
        own = [*movable_text(source).split("\n"), "#undef TCGEN05_END_OF_FILE"]
        lines += own
        origins += [f"{source}:{number + 1}" for number in range(len(own))]

    batch = folder / sources[0].relative_to(ROOT).with_stem("batch")
    batch.parent.mkdir(parents=True, exist_ok=True)
    batch.write_text("\n".join(lines) + "\n", "utf-8")
    return batch, origins


def run(job: Job, folder: Path) -> tuple[bool, str]:
    """Returns whether the job passed, and what to print."""
    start = time.monotonic()
    folder.mkdir(parents=True)
    file, origins = paste(job.sources, folder) if len(job.sources) > 1 else (job.sources[0], [])
    entry = {"directory": job.directory, "file": str(file), "arguments": [*job.command, str(file)]}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    result = subprocess.run(
        ["clang-tidy", "-quiet", "-p", folder, *job.options, file],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )

    output = re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stdout)
    title = f"{time.monotonic() - start:5.1f} s  {job.sources[0].relative_to(ROOT)}"
    if origins:
        title += f" and {len(job.sources) - 1} more"
        output = re.sub(
            re.escape(str(file)) + r":(\d+)", lambda at: origins[int(at[1]) - 1], output
        )
        if "redefinition of" in output:
            output += "A target's files are checked as one, so their local names must differ.\n"
    return result.returncode == 0, f"{title}\n{output}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured folder")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("paths", type=Path, nargs="+", help="source files or folders")
    arguments = parser.parse_args()

    jobs = plan(arguments.build, [path.resolve() for path in arguments.paths])
    if not jobs:
        sys.exit(f"{arguments.build} compiles no file under those paths.")
    scratch = arguments.build.resolve() / "tidy"
    shutil.rmtree(scratch, ignore_errors=True)

    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        runs = [pool.submit(run, job, scratch / str(number)) for number, job in enumerate(jobs)]
        for finished in as_completed(runs):
            passed, output = finished.result()
            failures += not passed
            print(output, end="", flush=True)
    if failures:
        sys.exit(f"clang-tidy failed in {failures} of {len(jobs)} runs.")


if __name__ == "__main__":
    main()
