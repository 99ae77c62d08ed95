"""Runs clang-tidy on all that a build compiles.  usage: tidy.py CLANG_TIDY BUILD_FOLDER [BATCH...]

Most of a unit's time goes on headers and templates that other units have too. So units are read in batches."""
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A unit joins the first batch that matches its object file, or else is read alone. A batch can hold only one main(),
# and no two private names that are alike. The slowest batches come first.
BATCHES = {
    "src": r"^src/|/bench-2018\.dir/",
    "stress": r"^stress/(sim|threads)/|/(bench_harness|bench-locks|ecache_oracle|kit_test|large_test)\.dir/",
    "core": r"/(core_test|kernels_test|examples_test|trace_record)\.dir/",
    "conform": r"^proptests/(model|generate|commands)/"
               r"|/(ecache-conform|ecache_stories|conform_test|coverage_test)\.dir/",
    "stories": r"^proptests/(lockstep|stories|properties)/|/(bench-engine|declared_reads)\.dir/",
}


@dataclass(frozen=True)
class Unit:
    source: str
    output: str
    flags: list[str]


def read_units(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        _compiler, *flags, dash_o, output, dash_c, source = shlex.split(entry["command"])
        assert (dash_o, dash_c) == ("-o", "-c"), entry["command"]
        units.append(Unit(source, output, flags))
    return units


def batches_of(units: list[Unit]) -> dict[str, list[Unit]]:
    batches: dict[str, list[Unit]] = {name: [] for name in BATCHES}
    for unit in units:
        names = [name for name, pattern in BATCHES.items() if re.search(pattern, unit.output)]
        alone = unit.output.partition(".dir/")[0].rpartition("/")[2]
        batches.setdefault(names[0] if names else alone, []).append(unit)
    return batches


def tidy(program: str, build: Path, units: list[Unit]) -> subprocess.CompletedProcess[str]:
    # The static analyser follows paths only from the file that it is given, which should be an engine.cpp.
    *others, last = sorted(units, key=lambda unit: unit.source.endswith(("/kube/engine.cpp", "/sim/engine.cpp")))
    flags = [flag for unit in units for flag in unit.flags] + [f"--include={unit.source}" for unit in others]
    command = [program, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", last.source, "--", *flags]
    return subprocess.run(command, cwd=build, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def passes(program: str, build: Path, name: str, units: list[Unit]) -> bool:
    runs = [tidy(program, build, units)]
    error = re.search(r"(?m)^.*\[clang-diagnostic-.*$", runs[0].stdout)
    if error and len(units) > 1:
        print(f"The batch {name} does not compile as one, so each unit is read alone: {error[0]}", flush=True)
        runs = [tidy(program, build, [unit]) for unit in units]
    failures = [run.stdout for run in runs if run.returncode != 0]
    print("".join(failures) + f"{'FAILED' if failures else 'ok':6} {name}: {len(units)} units", flush=True)
    return not failures


def main(program: str, build: str, *wanted: str) -> int:
    batches = batches_of(read_units(Path(build)))
    if not set(wanted) <= set(batches):
        raise SystemExit(f"The batches are {', '.join(batches)}.")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        running = [pool.submit(passes, program, Path(build), name, batches[name]) for name in wanted or batches]
    return 0 if all(run.result() for run in running) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
