"""Builds mutants beside an ordinary Ninja build, whose commands and objects they reuse."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PATCH = ["patch", "--silent", "--force", "--fuzz=0", "--strip=1"]


@dataclass
class Mutant:
    name: str
    patch: Path
    files: list[str]
    suite: str | None  # The tests that must fail, for a fault in the harness.

    @property
    def is_fuzzed(self):
        return any(file.startswith("alloc/") for file in self.files)


def read_mutants():
    mutants = {}
    for patch in sorted(HERE.glob("*.patch")):
        text = patch.read_text()
        files = re.findall(r"^\+\+\+ b/(\S+)", text, re.MULTILINE)
        suite = re.search(r"^Tests: (\w+)", text, re.MULTILINE)
        mutants[patch.stem] = Mutant(patch.stem, patch, files, suite and suite[1])
    return mutants


class Build:
    def __init__(self, folder):
        self.folder = folder
        self._commands = {}

    def prepare(self, *targets):
        """Brings unpatched targets up to date, and learns how they are made."""
        for target in targets:
            if target not in self._commands:
                jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
                subprocess.run(["ninja", "-j", jobs, target], cwd=self.folder, stdout=2, check=True)
                listing = subprocess.check_output(["ninja", "-t", "commands", target],
                                                  cwd=self.folder, text=True)
                self._commands[target] = listing.splitlines()

    def make(self, name, mutants, targets):
        """Returns a folder that has `targets` with the patches built in, and regproof itself."""
        self.prepare("regproof", *targets)
        home = self.folder / "mutants" / name
        shutil.rmtree(home, ignore_errors=True)
        sources = home / "sources"
        files = sorted({file for mutant in mutants for file in mutant.files})
        for file in files:
            if not file.endswith(".cpp"):
                raise SystemExit(f"{name} changes {file}, but a mutant may only change .cpp files")
            (sources / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, sources / file)
        for mutant in mutants:
            subprocess.run([*PATCH, "--input", mutant.patch], cwd=sources, check=True)
        for target in targets:
            objects = [self._compile(target, file, sources) for file in files]
            self._link(target, objects, home / Path(target).name)
        # regproof runs the harnesses beside it, and finds no seeds there.
        os.link(self.folder / "regproof", home / "regproof")
        return home

    def _compile(self, target, file, sources):
        # A fast harness is linked with the plain objects too, but its own come first.
        for line in sorted(self._commands[target], key=lambda line: "_fast.dir/" not in line):
            if " -c " not in line:
                continue
            words = shlex.split(line)
            source = Path(words[-1])
            # A layer may insist on a unity build, even in this folder.
            unity = source.read_text() if source.parent.name == "Unity" else ""
            if source == ROOT / file or f'"{ROOT / file}"' in unity:
                break
        else:
            raise SystemExit(f"{file} is no part of {target}")
        layer = re.search(r"([^/]+)\.dir/", words[words.index("-o") + 1])[1]
        output = sources / f"{file}.{layer}.o"
        if not output.exists():
            words[words.index("-o") + 1] = words[words.index("-MT") + 1] = output
            words[words.index("-MF") + 1] = f"{output}.d"
            words[-1] = sources / file
            if unity:
                words[-1:] = ["-O0", sources / "unity.cpp"]
                words[-1].write_text(unity.replace(str(ROOT / file), str(sources / file)))
            subprocess.run([*words, "-w"], cwd=self.folder, check=True)
        return output

    def _link(self, target, objects, output):
        """An object that comes before all archives keeps its unpatched twin out."""
        steps = [shlex.split(step) for step in self._commands[target][-1].split(" && ")]
        words = next(step for step in steps if "-o" in step)
        words = [word for word in words if "--dependency-file=" not in word]
        words[words.index("-o") + 1] = output
        words[1:1] = [*objects, "-Wl,--allow-multiple-definition"]
        subprocess.run(words, cwd=self.folder, check=True)
