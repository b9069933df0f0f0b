"""Builds each mutant, and shows what catches it and how soon. Exits with 1 if a target is missed."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

from building import Build, read_mutants
from commands import HARNESSES, TIMEOUT, cpu_of_finished_children, fuzz, regproof, signature_of

FUZZERS = [f"regproof-fuzz-{name}" for name in HARNESSES] + ["regproof-fast-pipeline"]
SAMPLES = 50
FIVE = ["subdword-full-write", "vector-smaller-tie", "scc-xor-swap", "slot-duplicate-store",
        "fit-frame-unbudgeted"]
MOST_GROUPS = 15
MEDIAN_SECONDS = 1  # To catch a mutant, on each seed.
# What else is measured, and the most that its median may be.
MEDIANS = {"instructions": ("instructions after reduction", 12),
           "reduce_seconds": ("seconds to reduce", 10)}


def write_samples(build):
    """Generated programs, of which those without a mutant's trigger must still pass."""
    build.prepare("regproof")
    folder = build.folder / "mutants" / "samples"
    for harness, size in {"pipeline": [], "pressure": ["--size", "20"]}.items():
        (folder / harness).mkdir(parents=True, exist_ok=True)
        for seed in range(SAMPLES):
            subprocess.run([build.folder / "regproof", "gen", "--seed", str(seed), *size, "-o",
                            folder / harness / f"{seed}.rp"], check=True, capture_output=True)
    return folder


def try_fuzzing(build, mutant, samples, options):
    home = build.make(mutant.name, [mutant], FUZZERS)
    times = []
    for seed in options.seeds:
        findings, seconds = fuzz(home, seed, options.time or 60, until_finding=True)
        if not findings:
            return {"faults": [f"survived {seconds:.0f} seconds on seed {seed}"]}
        # On a busy machine, a hang has used less than its time limit.
        times.append(seconds + (TIMEOUT if findings[0]["rule"] == "timeout" else 0))
        if signature_of(home, findings[0]["file"]) != findings[0]["signature"]:
            return {"faults": [f"its finding on seed {seed} does not replay"]}
    finding = findings[0]
    signature = finding["signature"]
    result = {"signature": signature, "faults": [], "seconds": max(times), "times": times}
    if max(times) > (options.time or 60):
        result["faults"].append(f"it took {max(times):.0f} seconds")
    if signature_of(build.folder, finding["file"]):
        result["faults"].append(f"the unpatched allocator fails on {finding['file']} too")

    reduced = home / "reduced.rp"
    before = cpu_of_finished_children()
    regproof(home, "reduce", finding["file"], "-o", reduced, "--time", "60")
    result["reduce_seconds"] = cpu_of_finished_children() - before
    result["instructions"] = len(re.findall(r"^  +[^ ;]", reduced.read_text(), re.MULTILINE))
    result["replays"] = signature_of(home, reduced) == signature
    if not result["replays"]:
        result["faults"].append("its reduced case does not replay")

    # The samples are programs, which the copy harness does not take.
    harness = "pipeline" if finding["harness"] == "copy" else finding["harness"]
    result["passed"] = regproof(home, "replay", samples / harness, "--harness", harness)["passed"]
    if result["passed"] <= SAMPLES * 2 // 3:
        result["faults"].append("a third of all programs fail, so its trigger is too broad")
    for fuzzer in FUZZERS:
        if not options.keep:
            (home / fuzzer).unlink()
    return result


def try_tests(build, mutant):
    suite = f"{mutant.suite}_tests"
    home = build.make(f"{mutant.name}-tests", [mutant], [f"tests/{suite}"])
    before = cpu_of_finished_children()
    run = subprocess.run([home / suite, "--gtest_fail_fast"], capture_output=True, text=True)
    seconds = cpu_of_finished_children() - before
    if run.returncode == 0:
        return {"faults": [f"{suite} passes"]}
    # A test that crashes is the last to start.
    failed = re.findall(r"^\[  FAILED  \] (\S+\.[^\s,]+)", run.stdout, re.MULTILINE)
    test = failed[0] if failed else re.findall(r"^\[ RUN +\] (\S+)", run.stdout, re.MULTILINE)[-1]
    control = subprocess.run([build.folder / "tests" / suite, f"--gtest_filter={test}"],
                             capture_output=True)
    return {"signature": f"{mutant.suite}.{test}", "seconds": seconds,
            "faults": [f"{test} fails unpatched too"] if control.returncode != 0 else []}


def print_row(name, result):
    def cell(key, form):
        return format(result[key], form) if key in result else ""

    caught = f"`{result['signature']}`" if "signature" in result else "nothing"
    replays = {True: "yes", False: "no", None: ""}[result.get("replays")]
    print(f"| {name} | {caught} | {cell('seconds', '.1f')} | {cell('passed', 'd')} | "
          f"{cell('instructions', 'd')} | {cell('reduce_seconds', '.1f')} | {replays} |", flush=True)


def run_each(build, mutants, options):
    """Returns what went wrong."""
    samples = write_samples(build)
    build.prepare(*FUZZERS)
    faults = []
    fuzzed = []

    def attempt(name, trial):
        saved = build.folder / "mutants" / f"{name}.json"
        result = json.loads(saved.read_text()) if options.resume and saved.exists() else None
        if result is None or result["faults"]:
            try:
                result = trial()
            except subprocess.CalledProcessError:
                result = {"faults": ["it does not build"]}
            saved.write_text(json.dumps(result))
        print_row(name, result)
        faults.extend(f"{name}: {fault}" for fault in result["faults"])
        return result

    print(f"| Mutant | Caught by | Seconds | Pass, of {SAMPLES} | Reduced to | Seconds | Replays |\n"
          "|---|---|--:|--:|--:|--:|---|")
    for mutant in mutants:
        if mutant.is_fuzzed:
            fuzzed.append(attempt(mutant.name, lambda: try_fuzzing(build, mutant, samples, options)))
        if mutant.suite:
            attempt(f"{mutant.name} (tests)", lambda: try_tests(build, mutant))
    print()
    for seed, times in zip(options.seeds, zip(*(result["times"] for result in fuzzed if "times" in result))):
        print(f"seconds to catch on seed {seed}: median {median(times):.2f}, most {max(times):.1f}")
        if median(times) >= MEDIAN_SECONDS and not options.names:
            faults.append(f"the median of the seconds to catch on seed {seed} is not below {MEDIAN_SECONDS}")
    for key, (what, most) in MEDIANS.items():
        if values := [result[key] for result in fuzzed if key in result]:
            print(f"{what}: median {median(values):.1f}, most {max(values):.1f}")
            if median(values) > most and not options.names:
                faults.append(f"the median of {what} is above {most}")
    return faults


def run_together(build, mutants, options):
    """A group is a mutant's own if that mutant alone, and no other, gives its reproducer its signature."""
    alone = {mutant.name: build.make(mutant.name, [mutant], FUZZERS) for mutant in mutants}
    home = build.make("together", mutants, FUZZERS)
    findings, seconds = fuzz(home, options.seeds[0], options.time or 300, until_finding=False)
    with_own_group = set()
    print("| Group | Hits | Caused by |\n|---|--:|---|")
    for finding in findings:
        causes = [name for name, folder in alone.items()
                  if signature_of(folder, finding["file"]) == finding["signature"]]
        with_own_group.update(causes if len(causes) == 1 else [])
        print(f"| `{finding['signature']}` | {finding['hits']} | "
              f"{', '.join(causes) or 'several together'} |", flush=True)
    print(f"\n{len(findings)} groups in {seconds:.0f} seconds")
    faults = [f"{name} has no group of its own" for name in alone if name not in with_own_group]
    return faults + ([f"more than {MOST_GROUPS} groups"] if len(findings) > MOST_GROUPS else [])


def main():
    parser = argparse.ArgumentParser(prog="tests/mutants/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MUTANT", help="all of them by default")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--together", action="store_true",
                        help="build the mutants in at once, five by default, for one campaign")
    parser.add_argument("--time", type=float, metavar="SECONDS",
                        help="CPU time for each campaign: 60, or 300 with --together")
    parser.add_argument("--seed", dest="seeds", metavar="N[,N...]", default=[1],
                        type=lambda text: [int(seed) for seed in text.split(",")],
                        help="a campaign for each, of which the slowest counts")
    parser.add_argument("--resume", action="store_true",
                        help="take over the results of mutants that an earlier run caught")
    parser.add_argument("--keep", action="store_true", help="keep the binaries of caught mutants")
    options = parser.parse_args()

    known = read_mutants()
    names = options.names or (FIVE if options.together else known)
    for name in names:
        if name not in known:
            parser.error(f"there is no tests/mutants/{name}.patch")
    run = run_together if options.together else run_each
    try:
        faults = run(Build(options.build.resolve()), [known[name] for name in names], options)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed")
    for fault in faults:
        print(f"FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
