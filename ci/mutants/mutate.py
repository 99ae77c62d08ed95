"""Runs each mutant against its checkers, in build/mutants.  usage: mutate.py [SOURCE_FILE | MUTANT_NAME]..."""
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from weave import Mutant, load, weave

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
COPY, LOGS = ROOT / "build/mutants/copy", ROOT / "build/mutants/logs"
JOBS = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Checker:
    program: str  # PRESET/TARGET to build first, if any.
    command: str  # Run in the copy. {test} is part of a test's name, or nothing.
    failure: str  # What it prints when it finds a fault. Any other failure is no catch.


def gtest(program: str, tests: str = "*{test}*", failure: str = r"^\[  FAILED  \] ([\w/.]+)") -> Checker:
    limit = "" if program.startswith("tsan") else "ulimit -v 4000000; "  # A mutant may allocate without end.
    return Checker(program, f"{limit}exec build/{program} --gtest_fail_fast --gtest_filter='{tests}'", failure)


CHECKERS = {
    "stories": gtest("check/stories_test"),
    "properties": gtest("check/properties_test", "*StateMachine*{test}"),
    "exhaustive": gtest("check/properties_test", "EverySequence.*{test}*"),
    "relacy": gtest("check/relacy_test", "Relacy.*{test}*"),
    # About a minute's runs, unless one fails.
    "sim": Checker("check/sim_test", "ulimit -v 4000000; ECACHE_RUNS=200000 exec build/check/sim_test "
                   "--gtest_filter='Simulation.*'", r"^(Seed \d+) fails, and again when it runs alone"),
    "tsan": gtest("tsan/threads_test", "Threads.AgreeWithTheModel",
                  r"^(?:WARNING: ThreadSanitizer: ([a-z -]+[a-z])|\[  FAILED  \] ([\w.]+))"),
    "vectors": Checker("check/ecache", "proptests/vectors.sh build/check/ecache replay -", r'^> .*"pod":"([^"]*)"'),
    "serve": Checker("check/ecache", "ECACHE=build/check/ecache PYTHONPATH=ci/kube:stress/live "
                     "python3 proptests/serve/serve_test.py --failfast -k '*{test}*'",
                     r"^(?:FAIL|ERROR): (test_\w+)"),
    "compile-fail": Checker("", "${{CXX:-clang++-19}} -std=c++20 -fsyntax-only -w -Isrc -include rules/profile.hpp "
                            "-xc++ - <<< 'static_assert(ecache::core::check_profile<ecache::kube::Profile>());'",
                            r"(kDeclared<[\w:]+>)|core/rule\.hpp:.*static assertion failed.*: (.+)"),
    "trace": Checker("check/trace_record", "python3 ci/model/stage.py traces", r"^Not in the model: (seed \d+)"),
}


@dataclass(frozen=True)
class Run:
    status: int | None  # None if it ran out of time.
    output: str
    reached: bool = True


def say(line: str) -> None:
    """In one write, since threads share the output."""
    print(line + "\n", end="", flush=True)


def judge(run: Run, failure: str, hang: str = "") -> tuple[bool, str]:
    """Whether the mutant was caught, and by what or why not."""
    if not run.reached:
        return False, "the mutated code never ran"
    if run.status == 0:
        return False, "survived"
    if found := re.search(failure, run.output, re.MULTILINE):
        return True, found[found.lastindex or 0]
    if tests := re.findall(r"^\[ RUN      \] (\S+)", run.output, re.MULTILINE):
        if run.status is None:
            return bool(hang), f"{tests[-1]} (a hang: {hang or 'unexpected'})"
        if -run.status in (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL):
            return True, f"{tests[-1]} (a crash)"
    return False, f"the checker broke, with status {run.status}"


def execute(command: str, log: Path, seconds: float, number: int = 0) -> Run:
    reached = log.with_suffix(".reached")
    reached.unlink(missing_ok=True)
    settings = {"ECACHE_MUTANT": str(number), "ECACHE_MUTANT_REACHED": str(reached), "TSAN_OPTIONS": "halt_on_error=1"}
    with log.open("w") as out:
        process = subprocess.Popen(["bash", "-c", f"ulimit -c 0; {command}"], cwd=COPY, env=os.environ | settings,
                                   stdin=subprocess.DEVNULL, stdout=out, stderr=out, process_group=0)
    status = None
    with suppress(subprocess.TimeoutExpired):
        status = process.wait(seconds)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return Run(status, log.read_text(errors="replace"), number == 0 or reached.exists())


def copy_sources(mutants: list[Mutant], applied: Mutant | None = None) -> None:
    """Makes the copy, with the mutants woven in. It leaves alone each file that is already right."""
    paths = [ROOT / "CMakeLists.txt", ROOT / "CMakePresets.json", ROOT / "LICENSE", *ROOT.glob("*.md")]
    folders = ("ci", "proptests", "spec", "src", "stress")
    paths += (path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file())
    for path in paths:
        name, content = path.relative_to(ROOT).as_posix(), path.read_bytes()
        if applied and applied.file == name:
            content = applied.applied(content.decode()).encode()
        elif woven := [mutant for mutant in mutants if mutant.file == name and not mutant.recompile]:
            content = f'#include "{COPY}/ci/mutants/mutant.hpp"\n#line 1\n{weave(content.decode(), woven)}'.encode()
        if not (COPY / name).exists() or (COPY / name).read_bytes() != content:
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            (COPY / name).write_bytes(content)
            (COPY / name).chmod(path.stat().st_mode)
    for path in [path for folder in folders for path in (COPY / folder).rglob("*") if path.is_file()]:
        if not (ROOT / path.relative_to(COPY)).exists():
            path.unlink()


def build(checkers: set[str]) -> None:
    """A mutant that does not compile ends the stage."""
    programs = [CHECKERS[checker].program.split("/") for checker in checkers if CHECKERS[checker].program]
    for preset in sorted({preset for preset, _ in programs}):
        targets = " ".join(target for of, target in programs if of == preset)
        command = f"cmake --preset {preset} && ninja -C build/{preset} -j{JOBS} -k0 {targets}"
        if (run := execute(command, LOGS / "build.log", 3600)).status != 0:
            raise SystemExit(f"{run.output}\nThe build failed.")


def time_limit(checker: str, test: str) -> float:
    """Checks that the test passes with no mutant chosen, and returns how long a run must take to be a hang."""
    start, log = time.monotonic(), LOGS / f"clean.{checker}.{test.replace('/', '.')}.log"
    run = execute(CHECKERS[checker].command.format(test=test), log, 1800)
    if run.status != 0:
        raise SystemExit(f"{run.output}\nWith no mutant, {checker}:{test} fails.")
    return 120 + 5 * (time.monotonic() - start)


def trial(mutant: Mutant, checker: str, limits: dict[tuple[str, str], float]) -> tuple[bool, str]:
    start, log = time.monotonic(), LOGS / f"{mutant.name}.{checker}.log"
    test = mutant.tests()[checker]
    command = CHECKERS[checker].command.format(test=test)
    run = execute(command, log, limits[checker, test], 0 if mutant.recompile else mutant.number)
    caught, how = judge(run, CHECKERS[checker].failure, mutant.hang)
    say(f"{'ok' if caught else 'MISSED':6} {time.monotonic() - start:5.1f} s  {mutant.name}, {checker}: {how}")
    return caught, how


def main(wanted: list[str]) -> int:
    mutants = load(HERE)
    for word in wanted:
        if not (ROOT / word).is_file() and all(mutant.name != word for mutant in mutants):
            raise SystemExit(f"{word} is neither a file nor a mutant")
    files = [(ROOT / word).resolve() for word in wanted]
    trials = [(mutant, checker) for mutant in mutants for checker in mutant.tests()
              if not wanted or mutant.name in wanted or ROOT / mutant.file in files]
    if not trials:
        raise SystemExit("These files have no mutants.")
    trials.sort(key=lambda pair: (pair[0].recompile, pair[0].file))
    tests = sorted({(checker, mutant.tests()[checker]) for mutant, checker in trials})

    LOGS.mkdir(parents=True, exist_ok=True)
    say(f"Building for {len(trials)} trials. The logs are in {LOGS}.")
    copy_sources(mutants)
    build({checker for checker, _ in tests})
    say(f"Running {len(tests)} tests with no mutant.")
    with ThreadPoolExecutor(2 * JOBS) as pool:  # The slowest trials only wait, for what a mutant never sends.
        limits = dict(zip(tests, pool.map(lambda test: time_limit(*test), tests)))
        results = list(pool.map(lambda t: trial(t[0], t[1], limits), (t for t in trials if not t[0].recompile)))
    for mutant, checker in trials[len(results):]:
        copy_sources(mutants, mutant)
        build({checker})
        results.append(trial(mutant, checker, limits))

    print("\n| File | Mutant | IDs | Checker | Caught by |\n|---|---|---|---|---|")
    for (mutant, checker), (caught, how) in zip(trials, results):
        cells = mutant.file, mutant.name, " ".join(mutant.ids), checker, how if caught else f"**Missed**: {how}"
        print("|", " | ".join(cells), "|")
    catches = Counter(checker for (_, checker), (caught, _) in zip(trials, results) if caught)
    missed = [mutant.name for (mutant, _), (caught, _) in zip(trials, results) if not caught]
    print(f"\n{len({t[0].name for t in trials})} mutants, {len(trials)} trials, {len(missed)} missed. Caught:",
          ", ".join(f"{count} by {checker}" for checker, count in catches.most_common()) + ".")
    if missed:
        print("Replay: ci/test mutants", *dict.fromkeys(missed))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
