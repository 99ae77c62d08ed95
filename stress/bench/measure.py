"""Run the programs and gather their figures."""
from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/release"
THREADED = "workers|threads|churn"

# By benchmark: "us" is microseconds an item, and the rest are its counters.
Figures = dict[str, dict[str, float]]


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
    wanted = ("us", "items", "locks", "attempts", "placed", "events_a_second")
    return {
        name: {key: statistics.median(run[key] for run in its) for key in wanted if key in its[0]}
        for name, its in runs.items()
    }


def program(file: Path, repetitions: int) -> dict[str, float]:
    """Of `ecache schedule` as a process: its own `schedule_seconds`, and its peak memory, reading included."""
    command = ["/usr/bin/time", "-qf", "%M", str(PROGRAMS / "ecache"), "schedule", str(file), "-o", "json", "--stats"]
    times = []
    for _ in range(repetitions):
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode not in (0, 1):
            sys.exit(done.stderr)
        *_, line, kib = done.stderr.splitlines()
        stats = json.loads(line)
        times.append(1e6 * stats["schedule_seconds"] / stats["pods"])
    return {"us": statistics.median(times), "mib": int(kib) / 1024}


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


def everything(folder: Path, names: list[str], nodes: int, pods: int, with_peer: bool) -> Figures:
    # Three processes. No other benchmark may have interned the strings that reading meets. And once a process has had a
    # second thread its reference counts are atomic, which those of `ecache schedule` with one worker are not.
    figures: Figures = {}
    for pattern in ("^read/", f"-^(read|{THREADED})/", f"^({THREADED})/"):
        figures |= benchmarks(folder, pods // 20, names, pattern)
    figures["ten-nodes"] = start_to_exit(folder / "ten-nodes.json")
    for name in names:
        print(f"Whole runs of {name}", file=sys.stderr)
        if name != "alibaba":
            figures[f"program/{name}"] = program(folder / f"{name}.json", 3)
            figures[f"large/{name}"] = program(folder / f"large-{name}.json", 1)
        if with_peer:
            figures[f"peer/{name}"] = peer(name, nodes, pods)
    return figures
