"""Run the programs and gather their figures."""
from __future__ import annotations

import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from inputs import HEAVY, ONE_SIZE, UNCROWDED

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/release"

# By benchmark: "us" is microseconds an item, and the rest are its counters.
Figures = dict[str, dict[str, float]]


def medians(runs: Sequence[dict[str, Any]]) -> dict[str, float]:
    numbers = [key for key, value in runs[0].items() if isinstance(value, (int, float))]
    return {key: statistics.median(run[key] for run in runs) for key in numbers}


def vector_bits(program: Path) -> int:
    """The widest vectors that both the CPU and the program's code have."""
    flags = Path("/proc/cpuinfo").read_text().split()
    if "avx512vl" in flags and b"%zmm" in subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", program]):
        return 512
    return 256 if "avx2" in flags else 128


def build_for_avx2() -> Path:
    folder, flag = ROOT / "build/avx2", f"-DCMAKE_CXX_FLAGS=-include {Path(__file__).resolve().with_name('avx2.hpp')}"
    subprocess.check_output(["cmake", "--preset", "release", "-B", folder, flag], cwd=ROOT)
    subprocess.run(["cmake", "--build", folder, "--target", "ecache"], check=True, stdout=sys.stderr)
    return folder / "ecache"


def run_program(command: Sequence[str | Path]) -> tuple[dict[str, float], bytes]:
    """Of one process: its seconds and peak memory, what `--stats` says, and a digest of its output."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-qf", "%M", *command], stdout=output, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        output.seek(0)
        digest = hashlib.sha256(output.read()).digest()
    if done.returncode not in (0, 1):
        sys.exit(done.stderr.decode())
    *lines, kib = done.stderr.splitlines()
    figures = {"seconds": seconds, "mib": int(kib) / 1024}
    if "--stats" in command:
        stats = json.loads(lines[-1])
        figures |= {"us": 1e6 * stats["schedule_seconds"] / stats["pods"], "cache_bytes": stats["cache_bytes"]}
    return figures, digest


def take_turns(name: str, programs: dict[str, Path], *arguments: str | Path) -> Figures:
    """The median of three runs of each program. They take turns, so that noise favours none."""
    runs, outputs = defaultdict(list), set()
    for _ in range(3):
        for whose, program in programs.items():
            figures, output = run_program([program, *arguments])
            runs[whose].append(figures)
            outputs.add(output)
    return {f"{whose}/{name}": medians(its) | {"same": len(outputs) == 1} for whose, its in runs.items()}


def start_to_exit(file: Path) -> dict[str, float]:
    times = []
    for _ in range(21):
        start = time.perf_counter()
        subprocess.run([PROGRAMS / "ecache", "schedule", file], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return {"us": 1e6 * statistics.median(times)}


@dataclass
class Bench:
    folder: Path
    names: list[str]  # Of the workloads.
    nodes: int
    pods: int
    release: Path | None

    def rivals(self) -> dict[str, Path]:
        return {"program": PROGRAMS / "ecache"} | ({"release": self.release} if self.release else {})

    def benchmarks(self, program: str, *patterns: str) -> Figures:
        """The median of each benchmark's repetitions. They run in random order, so that noise favours none.

        Each pattern gets a process. No other benchmark may have interned the strings that reading meets. And once a
        process has had a second thread its reference counts are atomic, which those of one worker alone are not.
        """
        runs = defaultdict(list)
        for pattern in patterns:
            flags = [f"--benchmark_filter={pattern}", "--benchmark_enable_random_interleaving=true"]
            flags += ["--benchmark_format=json", str(self.folder), str(self.pods // 20), *self.names]
            for run in json.loads(subprocess.check_output([PROGRAMS / program, *flags]))["benchmarks"]:
                if run.get("error_occurred"):
                    sys.exit(f"{run['name']}: {run['error_message']}")
                if run["run_type"] == "iteration":
                    run["us"] = 1000 * run["real_time"] / run["items"]
                    runs[run["name"].split("/iterations:")[0]].append(run)
        return {name: medians(its) for name, its in runs.items()}

    def schedule(self, name: str, programs: dict[str, Path]) -> Figures:
        return take_turns(name, programs, "schedule", self.folder / f"{name}.json", "-o", "json", "--stats")

    def peer(self, name: str, pods: int) -> Figures:
        command = [sys.executable, str(ROOT / "ci/kube/peer.py"), name, str(self.nodes), str(pods)]
        return {f"peer/{name}": {"us": float(subprocess.check_output(command))}}

    def replay(self) -> Figures:
        return take_turns("replay", self.rivals(), "replay", self.folder / "fleet-questions.jsonl", "--stats")

    def explain(self) -> Figures:
        """Of the first pod. For a later one, ours would first place those before it, and version 0.1.0 would not."""
        pod = json.loads((self.folder / "fleet-first.jsonl").read_text())["metadata"]["name"]
        return take_turns("explain", self.rivals(), "explain", pod, self.folder / "fleet.json")

    def preempt(self, with_peer: bool) -> Figures:
        """Pods that all preempt, and then what the flag costs those that preempt nothing."""
        figures = self.peer("crowded", self.pods // 10) if with_peer else {}
        for name in ("crowded", "crowded-unique", *UNCROWDED):
            command: list[str | Path] = [PROGRAMS / "ecache", "schedule", self.folder / f"{name}.json", "-o", "json"]
            command.append("--stats")
            flags = {"on": ["--preempt"]}
            if name in UNCROWDED:
                flags["off"] = []
            runs = [{how: run_program([*command, *more])[0] for how, more in flags.items()} for _ in range(9)]
            figures |= {f"preempt/{name}/{how}": medians([run[how] for run in runs]) for how in flags}
        return figures

    def serve(self) -> Figures:
        path = os.pathsep.join(str(ROOT / folder) for folder in ("ci/kube", "proptests/serve", "stress/live"))
        command = [sys.executable, ROOT / "stress/bench/serving.py", PROGRAMS / "ecache", self.nodes, self.pods]
        return dict(json.loads(subprocess.check_output(list(map(str, command)), env=os.environ | {"PYTHONPATH": path})))

    def caches_of_2018(self) -> Figures:
        light = "|".join(name for name in self.names if name not in HEAVY)
        return self.benchmarks("bench-2018", f"^prefix/({light})/", "^threads/", "^(small|walking|never)")

    def the_rest(self) -> Figures:
        patterns = ("^whole/", "^workers/", "^read/", "^churn/", "^(crowded|event|parking)/")
        figures = self.benchmarks("bench-engine", *patterns)
        figures["ten-nodes"] = start_to_exit(self.folder / "ten-nodes.json")
        for name in self.names:
            if name not in ONE_SIZE:
                command = ["schedule", str(self.folder / f"large-{name}.json"), "-o", "json", "--stats"]
                figures[f"large/{name}"], _ = run_program([PROGRAMS / "ecache", *command])
        return figures

    def on_fleet(self, part: str) -> Figures:
        if part == "workers":
            return self.benchmarks("bench-engine", "^whole/fleet/on", "^workers/fleet/")
        if part in ("replay", "explain", "serve"):
            return {"replay": self.replay, "explain": self.explain, "serve": self.serve}[part]()
        return self.benchmarks("bench-locks" if part == "locks" else "bench-engine", f"^{part}/")
