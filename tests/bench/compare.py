"""Prints each figure of docs/benchmarks.md beside its peer, from one run."""

import argparse
import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from shapes import SHAPES

ROOT = Path(__file__).resolve().parents[2]
FAMILIES = ["bonaire", "polaris10", "vega10", "navi10", "navi21", "gfx1100"]
SIZES = [10_000, 100_000, 1_000_000]
RUNS = 5


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def unpacked(path, work):
    if path.is_dir():
        return path
    folder = Path(tempfile.mkdtemp(dir=work))
    output_of("tar", "-xf", path.resolve(), "-C", folder)
    return folder


def parts(options, *words):
    """The runs of each of regproof-bench's benchmarks, the fastest first."""
    runs = {}
    report = output_of(options.build / "regproof-bench", "--benchmark_format=json", *words)
    for run in sorted(json.loads(report)["benchmarks"],
                      key=lambda run: (-run.get("items_per_second", 0), run["real_time"])):
        if run["run_type"] == "iteration":
            runs.setdefault(run["name"].split("/")[0], []).append(run)
    return runs


def row(measure, ours, peer, peer_name):
    ratio = f"{ours / peer:.2f}" if peer else "-"
    print(f"| {measure} | {ours:,.0f} | {peer:,.0f} ({peer_name}) | {ratio} |", flush=True)


def shaders(options, work):
    """Pairs of a SPIR-V file and a family to compile it for."""
    if options.spirv:
        return list(zip(sorted(unpacked(options.spirv, work).rglob("*.spv")), itertools.cycle(FAMILIES)))
    compiled = []
    for source in sorted((ROOT / "corpus/examples").iterdir()):
        if source.suffix in (".comp", ".frag", ".vert"):
            compiled.append(work / f"{source.stem}.spv")
            output_of("glslangValidator", "--target-env", "vulkan1.1", source, "-o", compiled[-1])
    return list(itertools.product(compiled, FAMILIES))


def compare_times(options, work):
    """Each shader is timed on both sides in turn, so a busy machine slows both alike."""
    total = Counter()
    dumps = []
    for spirv, family in shaders(options, work):
        capture = [options.build / "aco-capture", spirv, "--family", family]
        dump = work / f"{spirv.stem}.{family}.w64.aco"
        try:
            dump.write_text(output_of(*capture))
        except subprocess.CalledProcessError:
            print(f"Mesa does not compile {spirv.name} for {family}; left out", file=sys.stderr)
            continue
        dumps.append((dump, None))
        alone = 1000 * float(output_of(*capture, "--time", RUNS))
        runs = parts(options, "shader", dump)
        validated = 1000 * float(output_of(*capture, "--time", RUNS, "--validate"))
        best = runs["our-moves"][0] | runs["allocate"][0]
        total.update(aco=alone, validate=validated - alone, allocate=best["real_time"],
                     check=runs["check"][0]["real_time"], first_check=runs["check"][0]["first_ns"],
                     **{key: best[key] for key in ("instructions", "first_ns", "assign_ns", "lower_ns")})
    each = {key: value / total["instructions"] for key, value in total.items()}
    row(f"Liveness, coalescing and assignment, ns per instruction on {len(dumps)} shaders",
        each["allocate"], each["aco"], "ACO's assignment")
    row("The same, the first time in a new process", each["first_ns"], each["aco"], "the same, warm")
    row("Lowering, ns per instruction", each["lower_ns"], each["assign_ns"], "our assignment")
    row("Static check of ACO's output, ns per instruction", each["check"], each["validate"],
        "`validate_ra`")
    row("The same, the first time in a new process", each["first_check"], each["validate"], "the same, warm")
    return dumps


def listed_dumps(folder):
    """Pairs of a dump and the VGPR limit that a baseline.tsv beside it gives, if any."""
    limits = {}
    for table in folder.rglob("baseline.tsv"):
        for line in csv.DictReader(table.read_text("utf-8-sig").splitlines(), delimiter="\t"):
            limits[line["file"]] = line["vgpr_limit"] if line["vgpr_limit"] != "NA" else None
    return [(dump, limits.get(dump.name)) for dump in sorted(folder.rglob("*.aco"))]


def compare_moves(options, dumps):
    ours, aco = Counter(), Counter()
    no_worse = 0
    for dump, limit in dumps:
        runs = parts(options, "--benchmark_filter=moves", "shader", dump, *([limit] if limit else []))
        for total, run in ((ours, runs["our-moves"][0]), (aco, runs["aco-moves"][0])):
            total.update({key: run[key] for key in ("avoidable", "weighted", "all", "spills", "vcc", "accumulator")})
        # Mesa prints its statistics only on request, and a dump without them counts on neither side.
        if copies := re.search(r"^Copies: (\d+)", dump.read_text(errors="replace"), re.MULTILINE):
            ours["added"] += runs["our-moves"][0]["added"]
            aco["added"] += int(copies[1])
        no_worse += runs["our-moves"][0]["avoidable"] <= runs["aco-moves"][0]["avoidable"]
    row(f"Avoidable moved dwords on {len(dumps)} dumps", ours["avoidable"], aco["avoidable"], "ACO")
    row("Dumps with no more of them than ACO has", no_worse, len(dumps), "all")
    row("Avoidable moved dwords, weighted by loop depth", ours["weighted"], aco["weighted"], "ACO")
    row("Added machine instructions", ours["added"], aco["added"], "ACO's `Copies`")
    row("Avoidable moved dwords plus constants and other copies", ours["all"], aco["all"], "ACO")
    row("Dwords spilled during allocation", ours["spills"], aco["spills"], "ACO")
    row("Results that prefer vcc and get it", ours["vcc"], aco["vcc"], "ACO")
    row("Results on their accumulator", ours["accumulator"], aco["accumulator"], "ACO")


def measured(*command):
    """Its JSON output and its resource usage, that of its children included."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if child.returncode != 0:
            raise subprocess.CalledProcessError(child.returncode, command, stderr=output.read().decode())
        return json.load(output), usage


def tabled(folder, name):
    """Pairs of a program and its line in each table of this name."""
    for table in sorted(folder.rglob(name)):
        for line in csv.DictReader(table.read_text("utf-8-sig").splitlines(), delimiter="\t"):
            yield table.parent / line["file"], line


def allocated(options, program, *words):
    return json.loads(output_of(options.build / "regproof", "alloc", "--json", program, *words))


def compare_with_greedy(options, folder):
    by_cap = {}
    for program, line in tabled(folder, "greedy.tsv"):
        ours = allocated(options, program, "--vgprs", line["vgprs"])
        by_cap.setdefault(float(line["cap_over_demand"]), Counter()).update(
            copies=ours["avoidable_moves"], their_copies=int(line["llvm_copied_dwords"]),
            spills=ours["spills"] + ours["reloads"], their_spills=int(line["llvm_spilled_and_reloaded_dwords"]))
    for measure, key in (("Copied", "copies"), ("Spilled and reloaded", "spills")):
        for cap, total in sorted(by_cap.items(), reverse=True):
            row(f"{measure} dwords at {cap:g} of the demand", total[key], total[f"their_{key}"], "greedy")


def compare_with_optima(options, folder):
    pairs = [(allocated(options, program)["avoidable_moves"], int(line["optimum"]))
             for program, line in tabled(folder, "optima.tsv")]
    row(f"Moves of {len(pairs)} small programs", sum(ours for ours, _ in pairs),
        sum(least for _, least in pairs), "the optimum")


def compare_loops(options, work):
    rate = {name: runs[0]["items_per_second"] for name, runs in parts(options, "loop", options.llc).items()}
    row("Instructions generated, allocated, lowered and checked per CPU second", rate["same-programs"],
        rate["llc"], "llc on the same programs")
    row("The same with `no-recolour`", rate["same-unrecoloured"], rate["llc"], "llc")
    row("The same on the fuzzer's own, harder programs", rate["own-programs"], rate["llc"], "llc")
    for measure, words in (("A default campaign", []), ("The same with `--off large-program`", ["--off", "large-program"])):
        folder = tempfile.mkdtemp(dir=work)
        summary, usage = measured(options.build / "regproof", "fuzz", "--json", "--jobs", 1, "--seed", 1,
                                  "--time", options.fuzz_time, "--dir", folder, *words)
        seconds = usage.ru_utime + usage.ru_stime
        row(f"{measure} ({summary['programs'] / seconds:.0f} programs per second, "
            f"{summary['average_size']:.0f} instructions each)", summary["instructions"] / seconds,
            rate["llc"], "llc")


def measure_scaling(options, work):
    """For each shape and size: ns of CPU time, and bytes at the peak, per instruction."""
    print("\n| Shape | " + " | ".join(f"{size:,}" for size in SIZES) + " | Worst step | MiB at the last |")
    print("|---" * (len(SIZES) + 3) + "|")
    curves = {}
    peak_file = work / "peak"
    for name, shape in SHAPES.items():
        for size in SIZES:
            (work / f"{size}.rp").write_text(shape(size))
        best = {}
        # The sizes take turns, so that a slow spell of the machine meets them all.
        for _, size in itertools.product(range(3), SIZES):
            # A child's peak memory starts from its parent's, so a small process stands between.
            report, use = measured("/usr/bin/time", "-f", "%M", "-o", peak_file,
                                   options.build / "regproof", "alloc", "--json", work / f"{size}.rp")
            peak = 1024 * int(peak_file.read_text())
            point = ((use.ru_utime + use.ru_stime) * 1e9 / report["instructions"], peak / report["instructions"])
            best[size] = min(point, best.get(size, point))
        points = curves[name] = [best[size] for size in SIZES]
        step = max(new / old for before, after in itertools.pairwise(points) for old, new in zip(before, after))
        cells = " | ".join(f"{time:,.0f} ns, {memory:,.0f} B" for time, memory in points)
        print(f"| {name} | {cells} | {step:.2f} | {peak >> 20:,} |", flush=True)
    return curves


def plot(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for column, (axes, label) in enumerate(zip(figure.subplots(1, 2), ("CPU ns", "peak bytes"))):
        for name, points in curves.items():
            axes.semilogx(SIZES, [point[column] for point in points], marker="o", label=name)
        axes.set(xlabel="instructions", ylabel=f"{label} per instruction", ylim=0)
    axes.legend(fontsize="small", ncols=2, loc="lower left")
    figure.savefig(path, dpi=90)


def main():
    everything = ["shaders", "loop", "scaling"]
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--spirv", type=Path, help="a folder or archive of .spv shaders to time")
    parser.add_argument("--dumps", type=Path, help="a folder or archive of ACO dumps to count moves on")
    parser.add_argument("--greedy", type=Path, help="a folder or archive of MIR files with a greedy.tsv")
    parser.add_argument("--optima", type=Path, help="a folder or archive of programs with an optima.tsv")
    parser.add_argument("--llc", default="llc-22", help="the peer of the fuzz loop")
    parser.add_argument("--fuzz-time", type=int, default=60, metavar="SECONDS")
    parser.add_argument("--plot", type=Path, help="draw the scaling table into this picture")
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        print("| Measure | regproof | Peer | Ratio |\n|---|---:|---:|---:|")
        if "shaders" in options.only:
            dumps = compare_times(options, work)
            compare_moves(options, listed_dumps(unpacked(options.dumps, work)) if options.dumps else dumps)
            if options.greedy:
                compare_with_greedy(options, unpacked(options.greedy, work))
            if options.optima:
                compare_with_optima(options, unpacked(options.optima, work))
        if "loop" in options.only:
            compare_loops(options, work)
        if "scaling" in options.only:
            curves = measure_scaling(options, work)
            if options.plot:
                plot(curves, options.plot)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{' '.join(map(str, error.cmd))} failed:\n{error.stderr}")
