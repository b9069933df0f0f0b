"""Fails if a mutant's patch no longer applies, or could apply in two places. It changes no file."""

import re
import subprocess
import sys

from building import PATCH, ROOT, read_mutants


def places(patch):
    """How often each hunk's lines stand in their file. patch takes the nearest, and code moves."""
    for part in re.split(r"^--- a/", patch.read_text(), flags=re.MULTILINE)[1:]:
        source = "\n" + (ROOT / part.split()[0]).read_text()
        for hunk in re.split(r"^@@.*\n", part, flags=re.MULTILINE)[1:]:
            lines = [line[1:] for line in hunk.splitlines() if not line.startswith("+")]
            yield source.count("\n".join(["", *lines, ""]))


def fault_of(patch):
    tried = subprocess.run([*PATCH, "--dry-run", "--input", patch], cwd=ROOT)
    if tried.returncode != 0:
        return "no longer applies: make the same fault in today's code"
    if set(places(patch)) != {1}:
        return "applies in more than one place: give it more context"
    return None


def main():
    faults = [f"{mutant.patch} {fault}" for mutant in read_mutants().values()
              if (fault := fault_of(mutant.patch))]
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
