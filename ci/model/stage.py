"""Searches spec/protocol.m, and holds the core to it. spec/model.md explains each part.

usage: stage.py [deep | traces]"""
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from counterexample import story
from murphi import MODEL, ROOT, Search, build_replayer, build_verifier, c_name, replace_once, search, switches
from murphi import with_constant

PAGE = ROOT / "spec/model.md"
RECORDER = "build/check/trace_record"
RUNS, DEEP_RUNS = 3000, 100_000
SEARCHES = [Search(readers=0, events=2), Search(readers=1, events=1)]
DEEP_SEARCHES = [Search(readers=1, events=2)]
# The readers and events that a switch needs to break a promise, where that is not 0 and 1.
NEEDS = {"ORD_FRESH": (1, 1), "ORD_QUEUE": (0, 2)}
# None of these breaks a promise. But the code does otherwise, and so its traces must be refused.
CHANGES = {
    "a worker that leaves a class waiting wakes nobody": ("if is_ready(1 - p) then signal(true, 0); end;", ""),
    "a commit conflicts with any change to its node": (
        "evaluate(room, now, n) = 0;",
        "(evaluate(room, now, n) = 0 & (me.decided = 0 | !changed_on(now, n, me.decided)));"),
    "a stale table redoes every node": (
        "| is_stale(k, me.copy[k], me.snapshot, n)", "| exists m: Node do is_stale(k, me.copy[k], me.snapshot, m) end"),
}

Result = tuple[bool, str]  # Whether the check passed, and what to print.


def id_of(switch: str) -> str:
    return switch.replace("_", "-")


def page_has(text: str) -> Result:
    if text in PAGE.read_text():
        return True, ""
    return False, f"\nspec/model.md should have:\n{text}"


def promises_hold(verifier: Path, model: str, bounds: Search) -> Result:
    run = search(verifier, model, bounds)
    heading = f"2 workers, readers: {bounds.readers}, 1 writer, events: {bounds.events}, 2 nodes, 3 pods, 3 classes"
    states = re.search(r"(\d+) states, \d+ rules fired", run.stdout)
    if run.returncode != 0 or not states:
        return False, "\n".join([heading, *(story(run.stdout) or [run.stdout[-4000:], run.stderr])])
    in_page, complaint = page_has(f"| {bounds.readers} | {bounds.events} | {int(states[1]):,} |")
    return in_page, f"{heading}: every promise holds in all {int(states[1]):,} states{complaint}"


def rule_is_needed(verifier: Path, model: str, switch: str) -> Result:
    lines = story(search(verifier, model, Search(*NEEDS.get(switch, (0, 1)), switch)).stdout)
    if not lines:
        return False, f"Without {id_of(switch)}, no invariant fails."
    promise, steps = lines[-1].split()[0], len(lines) - 2
    in_page, complaint = page_has(f"| {id_of(switch)} | {promise} | {steps} |")
    heading = f"```\nWithout {id_of(switch)}:\n"
    if in_page and heading in PAGE.read_text():
        in_page, complaint = page_has(heading + "\n".join([*lines, "```"]))
    (verifier.parent / f"{id_of(switch)}.txt").write_text("\n".join([*lines, ""]))
    return in_page, f"Without {id_of(switch)}, {promise} fails in {steps} steps{complaint}"


def every_rule_has_a_switch(model: str) -> Result:
    pages = "".join(page.read_text() for page in (ROOT / "spec").glob("*.md"))
    rules = set(re.findall(r"(?m)^### ((?:ORD|COMMIT)-[A-Z-]+)$", pages))
    missing = sorted(rules - set(map(id_of, switches(model))))
    return not missing, f"Of the spec's {len(rules)} ORD and COMMIT rules, these have no switch: {missing or 'none'}"


def record(first_seed: int, runs: int) -> str:
    run = subprocess.run([ROOT / RECORDER, str(first_seed), str(runs)], stdout=subprocess.PIPE, text=True)
    if run.returncode != 0:
        seeds = re.findall(r"(?m)^run (\d+)", run.stdout) or [first_seed]
        raise SystemExit(f"The core crashed. To see it: {RECORDER} {seeds[-1]} 1")
    return run.stdout


def replay(name: str, model: str, traces: str, optimised: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run([build_replayer(name, model, optimised)], input=traces, capture_output=True, text=True)


def code_follows_model(model: str, traces: str) -> Result:
    run = replay(f"replayer.{os.environ.get('ECACHE_MUTANT', 0)}", model, traces)  # Mutants run side by side.
    if run.returncode != 0:
        seeds = re.findall(r"seed (\d+)", run.stdout)
        return False, "\n" + run.stdout + run.stderr + "".join(f"To see it: {RECORDER} {seed} 1" for seed in seeds)
    holds, *counts = run.stdout.splitlines()
    runs_with = dict(line.split() for line in counts)
    rules = re.findall(r'rule "([^"]+)"(?! WITHOUT =)', model)  # Not those that only a switch turns on.
    lines = [f"{runs_with.get(c_name(rule), '0'):>10}  {rule}" for rule in rules]
    unreached = [rule for rule in rules if int(runs_with.get(c_name(rule), 0)) == 0]
    lines += [f"No run reached: {rule}" for rule in unreached]
    heading = f"{traces.count('run ')} runs of the core, with {holds}, are in the model. Runs that reached each rule:"
    return not unreached, "\n".join([heading, *lines])


def traces_refuse(change: str, model: str, traces: str) -> Result:
    run = replay(c_name(change), model, traces, optimised=False)  # It should stop within a few runs.
    refused = re.match(r"Not in the model: (seed \d+, line \d+)", run.stdout)
    return bool(refused), f"A model {change}: " + (f"refused at {refused[1]}" if refused else "the traces do not tell")


def main(mode: str = "") -> int:
    if mode not in ("", "deep", "traces"):
        raise SystemExit(__doc__)
    model = MODEL.read_text()
    first_seed, runs = (int(time.time()), DEEP_RUNS) if mode == "deep" else (1, RUNS)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        building = pool.submit(build_verifier, model) if mode != "traces" else None
        traces = record(first_seed, runs)
        checks: list[Callable[[], Result]] = [partial(code_follows_model, model, traces)]
        if building:
            verifier = building.result()
            searches = DEEP_SEARCHES * (mode == "deep") + SEARCHES
            checks[:0] = [partial(promises_hold, verifier, model, bounds) for bounds in searches]  # The longest first.
            checks.append(partial(every_rule_has_a_switch, model))
            checks += [partial(rule_is_needed, verifier, model, switch) for switch in switches(model)[1:]]
            changed = {f"without {id_of(name)}": with_constant(model, "WITHOUT", name) for name in switches(model)[1:]}
            for change, (old, new) in CHANGES.items():
                changed[f"in which {change}"] = replace_once(model, re.escape(old), new)
            checks += [partial(traces_refuse, change, text, traces) for change, text in changed.items()]
        failures = 0
        for running in [pool.submit(check) for check in checks]:
            passed, text = running.result()
            print(f"{'ok' if passed else 'FAILED':6} {text}", flush=True)
            failures += not passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
