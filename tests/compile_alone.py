"""Compiles each source by itself, which a unity build never does, and each mutant's patched files.

It takes the commands of a configured build, and only checks syntax and types. Tests are left out:
they are one unit in every build.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def read_commands(build: Path) -> dict[Path, list[str]]:
    """The compiler and its options, for each source of the project."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        unit = Path(entry["file"])
        included = re.findall(r'#include "(.+\.cpp)"', unit.read_text())
        for source in map(Path, included) if unit.parent.name == "Unity" else [unit]:
            if not source.is_relative_to(build) and not source.is_relative_to(ROOT / "tests"):
                commands[source] = words[:words.index("-o")]
    return commands


def patch_copies(patch: Path, folder: Path) -> dict[Path, Path]:
    """The patched copy of each source that a mutant changes."""
    copies = {}
    for file in re.findall(r"^\+\+\+ b/(\S+)", patch.read_text(), re.MULTILINE):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        copies[ROOT / file] = Path(shutil.copy(ROOT / file, folder / file))
    subprocess.run(["patch", "--silent", "--force", "--fuzz=0", "--strip=1", "--input", patch],
                   cwd=folder, check=True)
    return copies


def compiles(command: list[str]) -> bool:
    # Most of the time would go on the bodies of library templates that nothing uses.
    quick = ["-fsyntax-only", "-fdelayed-template-parsing", "-w"]
    return subprocess.run([*command, *quick]).returncode == 0


def main() -> int:
    commands = read_commands(Path(sys.argv[1]).resolve())
    jobs = [[*command, str(source)] for source, command in commands.items()]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        for patch in sorted((ROOT / "tests" / "mutants").glob("*.patch")):
            for source, copy in patch_copies(patch, Path(scratch) / patch.stem).items():
                jobs.append([*commands[source], str(copy)])
        failed = [job[-1] for job, ok in zip(jobs, pool.map(compiles, jobs)) if not ok]
    for source in failed:
        print(f"FAILED: {source}")
    print(f"{len(jobs) - len(failed)} of {len(jobs)} sources and mutants compile alone")
    return 1 if failed or not commands else 0


if __name__ == "__main__":
    sys.exit(main())
