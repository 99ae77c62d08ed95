"""Run the programs and gather their figures."""
from __future__ import annotations

import hashlib
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from inputs import HEAVY, ONE_SIZE

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/release"
THREADED = "threads|churn"

# By benchmark: "us" is microseconds an item, and the rest are its counters.
Figures = dict[str, dict[str, float]]


@contextmanager
def section(what: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    print(f"{what} took {time.monotonic() - start:.1f} seconds.", file=sys.stderr)


def benchmarks(folder: Path, prefix: int, names: list[str], pattern: str) -> Figures:
    """The median of each benchmark's repetitions. They run in random order, so that noise favours none."""
    out = folder / "benchmark.json"
    flags = [f"--benchmark_filter={pattern}", f"--benchmark_out={out}", "--benchmark_enable_random_interleaving=true"]
    flags += ["--benchmark_display_aggregates_only=true"]
    subprocess.run([PROGRAMS / "ecache-bench", *flags, folder, str(prefix), *names], check=True, stdout=sys.stderr)
    runs = defaultdict(list)
    for run in json.loads(out.read_text())["benchmarks"]:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            runs[run["name"].split("/iterations:")[0]].append(run | {"us": 1000 * run["real_time"] / run["items"]})
    wanted = ("us", "items", "locks", "attempts", "placed", "events_a_second", "cache_bytes")
    return {
        name: {key: statistics.median(run[key] for run in its) for key in wanted if key in its[0]}
        for name, its in runs.items()
    }


def schedule(program: Path, file: Path) -> tuple[dict[str, float], str]:
    """Of one process: its own `schedule_seconds` and its peak memory, reading included; and a digest of its output."""
    command = ["/usr/bin/time", "-qf", "%M", str(program), "schedule", str(file), "-o", "json", "--stats"]
    done = subprocess.run(command, capture_output=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr.decode())
    *_, line, kib = done.stderr.splitlines()
    stats = json.loads(line)
    figures = {"us": 1e6 * stats["schedule_seconds"] / stats["pods"], "mib": int(kib) / 1024}
    return figures, hashlib.sha256(done.stdout).hexdigest()


def programs(file: Path, release: Path | None) -> Figures:
    """The median of three runs of our program, and of the release's. They take turns, so that noise favours neither."""
    rivals = {"program": PROGRAMS / "ecache"} | ({"release": release} if release else {})
    times, outputs = defaultdict(list), set()
    for _ in range(3):
        for whose, program in rivals.items():
            figures, output = schedule(program, file)
            times[whose].append(figures["us"])
            outputs.add(output)
    same = len(outputs) == 1
    return {f"{whose}/{file.stem}": {"us": statistics.median(its), "same": same} for whose, its in times.items()}


def start_to_exit(file: Path) -> dict[str, float]:
    times = []
    for _ in range(21):
        start = time.perf_counter()
        subprocess.run([PROGRAMS / "ecache", "schedule", file], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return {"us": 1e6 * statistics.median(times)}


def peer(name: str, nodes: int, pods: int) -> dict[str, float]:
    command = [sys.executable, str(ROOT / "ci/kube/peer.py"), name, str(nodes), str(pods)]
    return {"us": float(subprocess.check_output(command))}


def everything(
    folder: Path, names: list[str], nodes: int, pods: int, *, only_main: bool, with_peer: bool, release: Path | None
) -> Figures:
    # A process for each. No other benchmark may have interned the strings that reading meets. And once a process has
    # had a second thread its reference counts are atomic, which those of `ecache schedule` with one worker are not.
    light = "|".join(name for name in names if name not in HEAVY)
    patterns = {"Cache on and off": "^whole/", "The 2018 caches": f"^prefix/({light})/", "Workers": "^workers/"}
    if not only_main:
        patterns["Reading"] = "^read/"
        patterns["Threads of 2018, and a writer"] = f"^({THREADED})/"
        patterns["The rest"] = f"-^(whole|prefix|workers|read|{THREADED})/"
    figures: Figures = {}
    for what, pattern in patterns.items():
        with section(what):
            figures |= benchmarks(folder, pods // 20, names, pattern)
    if not only_main:
        figures["ten-nodes"] = start_to_exit(folder / "ten-nodes.json")
    for name in names:
        with section(f"Whole runs of {name}"):
            figures |= programs(folder / f"{name}.json", release)
            if name not in ONE_SIZE:
                figures[f"large/{name}"], _ = schedule(PROGRAMS / "ecache", folder / f"large-{name}.json")
            if with_peer:
                figures[f"peer/{name}"] = peer(name, nodes, pods)
    return figures
