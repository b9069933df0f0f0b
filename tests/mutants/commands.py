"""Runs the regproof of one folder. Times are CPU seconds, of a command and all that it starts."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

HARNESSES = ["pipeline", "copy", "pressure"]
TIMEOUT = 10  # For one input, as by default. A sound allocator can take 4 under the sanitizers.
# No mutant leaks, and looking for leaks takes half of a campaign's first seconds.
os.environ["ASAN_OPTIONS"] = "detect_leaks=0:" + os.environ.get("ASAN_OPTIONS", "")


def cpu_of_finished_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of_running(pid):
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_of_running, children))


def regproof(home, *arguments):
    """Returns the command's JSON."""
    done = subprocess.run([home / "regproof", *arguments, "--json", "--timeout", str(TIMEOUT)],
                          capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(f"regproof {arguments[0]} failed in {home}:\n{done.stderr}{done.stdout}")
    return json.loads(done.stdout)


def signature_of(home, file):
    findings = regproof(home, "replay", file)["findings"]
    return findings[0]["signature"] if findings else None


def fuzz(home, seed, seconds, until_finding):
    """Fuzzes from nothing, with one job. Returns the findings, earliest first, and the time."""
    log = home / "campaign.log"
    shutil.rmtree(home / "campaign", ignore_errors=True)

    def announced():
        marker = "ASSERTION FAILED: "
        lines = log.read_text(errors="replace").splitlines()
        return [line.removeprefix(marker) for line in lines if line.startswith(marker)]

    with log.open("w") as errors:
        campaign = subprocess.Popen(
            [home / "regproof", "fuzz", "--json", "--dir", home / "campaign", "--jobs", "1",
             "--time", "0", "--reduce-time", "0", "--seed", str(seed), "--timeout", str(TIMEOUT),
             "--harness", ",".join(HARNESSES)], stdout=subprocess.PIPE, stderr=errors)
    try:
        while True:
            time.sleep(0.02)
            found = until_finding and announced()
            used = cpu_of_running(campaign.pid)
            if found or used >= seconds or campaign.poll() is not None:
                break
    finally:
        campaign.send_signal(signal.SIGINT)
        output = campaign.communicate()[0]
    if campaign.returncode not in (0, 1):
        raise SystemExit(f"the campaign failed:\n{log.read_text()}")
    order = announced()
    findings = json.loads(output)["findings"]
    return sorted(findings, key=lambda finding: order.index(finding["signature"])), used
