"""Run the benchmarks, and print Markdown tables: by workload, against the release, and of `fleet` in use.

The other comparisons go to a file. A miss is marked, and is not a failure.
The `alibaba` workload runs only where the environment variable ALIBABA_TRACE names the trace's folder.
"""
from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator, Sequence

import inputs
import measure
from workload import NAMES

POLICIES = ("one-lock", "node-locks", "free-outer", "generations")
OVER_NO_CACHE = {"mixed": 3, "preferred": 3, "alibaba": 2, "unique": 0.95}
OVER_RELEASE: dict[str, float] = {"fleet": 10, "daemons": 12, "bound": 10, "local": 4, "unique": 1, "mixed": 1}
VECTORS = {512: "AVX-512", 256: "AVX2", 128: "128-bit vectors"}
FLEET_PARTS = ("between", "verdict", "readers", "workers", "locks", "replay", "explain", "serve")
LOCKS = ("writers", "cache", "queue")

Row = tuple[str, str, str, str, str, str]
HEADER: Row = ("Comparison", "Case", "Measured", "Result", "Target", "Met")


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def row(what: str, case: str, measured: str, value: float, unit: str, least: float = 0, most: float = math.inf) -> Row:
    bound = f"≥ {number(least)}" if least else f"≤ {number(most)}" if most < math.inf else ""
    met = "yes" if least <= value <= most else "**MISS**"
    return what, case, measured, number(value) + unit, bound and bound + unit, bound and met


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (header, ["---"] * len(header), *rows))


class Report:
    """Times are microseconds a pod, an event or a byte. A comparison "A / B" divides A's time by B's."""

    def __init__(self, figures: measure.Figures, names: list[str]) -> None:
        self.figures, self.names = figures, names
        self.light = [name for name in names if name not in inputs.HEAVY]

    def us(self, name: str) -> float:
        return self.figures[name]["us"]

    def under(self, group: str) -> list[str]:
        return sorted(name.removeprefix(group) for name in self.figures if name.startswith(group))

    def best(self, group: str) -> str:
        return min((f"{group}/{policy}" for policy in POLICIES), key=self.us)

    def ratio(self, what: str, case: str, a: str, b: str, least: float = 0, most: float = math.inf) -> Row:
        measured = f"{number(self.us(a))} / {number(self.us(b))} µs"
        return row(what, case, measured, self.us(a) / self.us(b), "×", least, most)

    def quotient(self, a: str, b: str) -> str:
        return f"{number(self.us(a))} / {number(self.us(b))} ({number(self.us(a) / self.us(b))}×)"

    def main_cells(self, name: str) -> dict[str, str]:
        """By column. What was not measured is left out."""
        ours = self.us(f"whole/{name}/on")
        cells = {"Workload": f"`{name}`", "ecache": number(ours)}
        for column, run in (("kube-scheduler", f"peer/{name}"), ("Cache off", f"whole/{name}/off")):
            if run in self.figures:
                cells[column] = f"{number(self.us(run))} ({number(self.us(run) / ours)}×)"
        if name in self.light:
            best = self.best(f"prefix/{name}")
            cells["Best 2018 cache / ecache, first 5% of the pods"] = self.quotient(best, f"prefix/{name}/on")
        two = self.us(f"workers/{name}/2")
        cells["Two workers (speed-up)"] = f"{number(two)} ({number(ours / two)}×)"
        if f"large/{name}" in self.figures:
            growth, peak = self.quotient(f"large/{name}", f"program/{name}"), self.figures[f"large/{name}"]["mib"]
            cells["Ten times the size / once; peak memory"] = f"{growth}, {number(peak)} MiB"
        cells["Cache at the end"] = f"{number(self.figures[f'whole/{name}/on']['cache_bytes'] / 2**20)} MiB"
        return cells

    def main_table(self) -> str:
        rows = [self.main_cells(name) for name in self.names]
        columns = max((list(cells) for cells in rows), key=len)
        if self.under("peer/") and "kube-scheduler" not in columns:
            columns.insert(2, "kube-scheduler")
        return markdown(columns, [[cells.get(column, "") for column in columns] for cells in rows])

    def against_release(self, case: str, run: str, unit: str = "us", least: float = 0, build: str = "") -> Row:
        """Of our program alone, if there was no release to compare it with."""
        ours, theirs = self.figures[f"program{build}/{run}"], self.figures.get(f"release{build}/{run}")
        shown = {"us": " µs", "seconds": " s"}[unit]
        if not theirs:
            return row("As a program", case, "needs `--release`", ours[unit], shown)
        measured = f"{number(theirs[unit])} / {number(ours[unit])}{shown}"
        result = row("The release / ours", case, measured, theirs[unit] / ours[unit], "×", least)
        return result if theirs["same"] else (*result[:-1], "**MISS: the outputs differ**")

    def programs(self) -> Iterator[Row]:
        for build in ("", "-avx2"):
            for name in (name for name in NAMES if name in self.under(f"program{build}/")):
                bits = int(self.figures[f"vectors{build}"]["bits"])
                least = 2 if name == "unique" and bits == 256 else OVER_RELEASE.get(name, 1 / 1.5)
                yield self.against_release(f"{name}, {VECTORS[bits]}", name, least=least, build=build)
        if run := self.figures.get("program/fleet"):
            yield row("Cache at the end", "fleet", "", run["cache_bytes"] / 2**20, " MiB", most=100)

    def fleet(self) -> Iterator[Row]:
        if self.under("between/"):
            for what, case in (("nodes", "a node joins or leaves"), ("pods", "a running pod comes or goes")):
                yield self.ratio("A pod, with an event after it / without", case, f"between/{what}", "between/nothing")
        if "verdict" in self.figures:
            yield row("A verdict through the library", "each pending pod, no writer", "", self.us("verdict"), " µs")
        for readers in (count for count in self.under("readers/") if count != "1"):
            one, many = self.figures["readers/1"], self.figures[f"readers/{readers}"]
            case = f"beside {number(many['events_a_second'])} events a second"
            measured = f"{number(1e6 / many['us'])} / {number(1e6 / one['us'])} verdicts a second"
            yield row(f"{readers} readers / one", case, measured, one["us"] / many["us"], "×", 1.7 * (readers == "2"))
        for workers in self.under("workers/fleet/"):
            runs = "whole/fleet/on", f"workers/fleet/{workers}"
            yield self.ratio(f"One worker / {workers}", "a pod", *runs, least=1.5 * (workers == "2"))
        for decision in self.under("locks/"):
            yield from self.shares(decision)
        if "program/replay" in self.figures:
            yield self.against_release("`replay`, start to exit", "replay", "seconds")
            yield self.against_release("`replay`, one verdict", "replay")
        if "program/explain" in self.figures:
            yield self.against_release("`explain` of the first pod, start to exit", "explain", "seconds")
        if self.under("serve/"):
            yield from self.serving()

    def preemption(self) -> Iterator[Row]:
        if not self.under("preempt/"):
            return
        for name in ("crowded", "crowded-unique"):
            yield row("A pod that preempts", name, "", self.us(f"preempt/{name}/on"), " µs")
        if "peer/crowded" in self.figures:
            yield self.ratio("kube-scheduler / ours", "crowded", "peer/crowded", "preempt/crowded/on", 500)
        for name in inputs.UNCROWDED:
            yield self.ratio("With `--preempt` / without", name, f"preempt/{name}/on", f"preempt/{name}/off", most=1.05)

    def shares(self, decision: str) -> Iterator[Row]:
        run = self.figures[f"locks/{decision}"]
        largest, most = max(run[lock] for lock in LOCKS), 10 if decision == "verdict" else math.inf
        case = f"{decision} of {number(run['us'])} µs and {number(run['locks'] / run['items'])} locks"
        measured = ", ".join(f"{lock} {run[lock]:.1%}" for lock in LOCKS) + f"; the clock adds up to {run['clock']:.1%}"
        yield row("Largest share under one lock", case, measured, 100 * largest, "%", most=most)
        yield row("Ceiling, as a projection", decision, "1 / that share", 1 / largest, " cores")

    def serving(self) -> Iterator[Row]:
        none, parked = self.figures["serve/none"], self.figures["serve/parked"]
        case = f"{number(parked['pods'])} pods parked in {number(parked['classes'])} classes / none"
        what = f"`serve`: CPU an event, at {number(parked['events_a_second'])} a second ({parked['cores']:.2f} cores)"
        yield self.ratio(what, case, "serve/parked", "serve/none")
        for which in ("median", "worst"):
            a, b = parked[f"{which}_ms"], none[f"{which}_ms"]
            yield row(f"`serve`: {which} time to bind", "the same", f"{number(a)} / {number(b)} ms", a / b, "×")

    def rivals(self) -> Iterator[Row]:
        for name in self.names:
            what, least = "kube-scheduler / ours", 100 if name == "unique" else 500
            if f"peer/{name}" in self.figures:
                yield self.ratio(what, name, f"peer/{name}", f"whole/{name}/on", least)
        if not self.under("peer/"):
            yield "kube-scheduler / ours", "all", "needs `--peer`", "", "≥ 500×", "not run"
        for name in self.names:
            yield self.ratio(
                "Cache off / on", name, f"whole/{name}/off", f"whole/{name}/on", OVER_NO_CACHE.get(name, 5)
            )
        for name in self.light:
            best, ours = self.best(f"prefix/{name}"), f"prefix/{name}/on"
            what = f"Best 2018 cache / ours, first {number(self.figures[ours]['items'])} pods"
            yield self.ratio(what, f"{name} ({best.split('/')[-1]})", best, ours, 0 if name == "unique" else 10)

    def scaling(self) -> Iterator[Row]:
        large = [name for name in self.names if f"large/{name}" in self.figures]
        for name in large:
            most = 2 if name in ("basic", "anti-affinity") else 10
            yield self.ratio("Ten times the nodes and pods / once", name, f"large/{name}", f"program/{name}", most=most)
        for name in large:
            yield row("Peak memory at ten times", name, "", self.figures[f"large/{name}"]["mib"], " MiB", most=1024)
        for case in self.under("workers/"):
            name, workers = case.split("/")
            least = 1.5 if case == "unique/2" else 0
            yield self.ratio(f"One worker / {workers}", name, f"whole/{name}/on", f"workers/{case}", least)
        for case in self.under("threads/"):
            threads, policy = case.split("/")
            yield self.ratio(
                f"2018 on basic: one thread / {threads}", policy, f"prefix/basic/{policy}", f"threads/{case}"
            )

    def load(self) -> Iterator[Row]:
        for name in self.under("churn/"):
            crowded, alone = f"crowded/{name}", f"whole/{name}/on"
            rate = number(self.figures[f"churn/{name}"]["events_a_second"])
            yield self.ratio("30 pods running on each node / none", name, f"{crowded}/on", alone)
            yield self.ratio("Cache off / on, with those pods", name, f"{crowded}/off", f"{crowded}/on")
            yield self.ratio("With a writer / without", f"{name}, {rate} events a second", f"churn/{name}", alone)
        classes = number(self.figures["whole/unique/on"]["items"])
        for how in ("cached", "parked"):
            yield self.ratio(f"One event with {classes} classes / none", how, f"event/{how}", "event/none", most=1.2)
        parked, fitting, together = (self.figures[f"parking/{part}"] for part in ("parked", "fitting", "together"))
        a, b, both = (part["us"] * part["items"] for part in (parked, fitting, together))
        case = f"{number(parked['items'])} parked classes, {number(fitting['items'])} pods that fit"
        yield row(
            "Together / apart", case, f"{number(both)} / ({number(a)} + {number(b)}) µs", both / (a + b), "×", most=2
        )
        run = self.figures["whole/unschedulable/on"]
        yield row(
            "Attempts", "unschedulable", f"{number(run['items'])} pods", run["attempts"], "", most=run["placed"] + 2
        )

    def reading(self) -> Iterator[Row]:
        for file in self.under("read/"):
            us, size = self.us(f"read/{file}"), self.figures[f"read/{file}"]["items"]
            measured = f"{number(size / 1e6)} MB in {number(us * size)} µs"
            yield row("Reading into objects", file, measured, 1 / us, " MB/s", 30 if file.endswith("yaml") else 200)
        yield row("The program, from start to exit", "10 nodes, 20 pods", "", self.us("ten-nodes"), " µs", most=10_000)

    def findings(self) -> Iterator[Row]:
        """The two findings of 2018. Their "no cache" is the same loop over nodes and predicates, less the look-ups."""
        for policy in POLICIES:
            run = self.figures[f"prefix/basic/{policy}"]
            case = f"basic ({policy}, {number(run['locks'] / run['items'])} locks a pod)"
            yield self.ratio("2018: no cache / cache", case, "prefix/basic/none", f"prefix/basic/{policy}")
        for name in ("affinity", "anti-affinity"):
            case = f"{name}, a tenth of the size"
            walks, counts = f"walking/{name}", f"small/{name}"
            yield self.ratio("2018 without tallies: no cache / best cache", case, f"{walks}/none", self.best(walks))
            yield self.ratio("2018 with tallies: no cache / best cache", case, f"{counts}/none", self.best(counts))
            yield self.ratio("2018, no cache: without tallies / with", case, f"{walks}/none", f"{counts}/none")
            yield self.ratio("Best 2018 cache without tallies / ours", case, self.best(walks), f"{counts}/on")

    def others(self) -> list[Row]:
        return [*self.rivals(), *self.scaling(), *self.load(), *self.reading(), *self.findings()]

    def chart(self) -> bytes:
        series = {
            "ecache": [f"whole/{name}/on" for name in self.names],
            "cache off": [f"whole/{name}/off" for name in self.names],
            "best 2018 cache (first 5% of the pods)": [
                self.best(f"prefix/{name}") if name in self.light else "" for name in self.names
            ],
        }
        if self.under("peer/"):
            series["kube-scheduler"] = [f"peer/{name}" if name in self.under("peer/") else "" for name in self.names]
        rows = [["workload", *series]]
        for name, *runs in zip(self.names, *series.values()):
            rows.append([name, *(str(self.us(run)) if run else "NaN" for run in runs)])
        script = ["$rows << END", *map(",".join, rows), "END", f"columns = {len(rows[0])}"]
        script.append(Path(__file__).with_name("chart.gp").read_text())
        return subprocess.check_output(["gnuplot"], input="\n".join(script).encode())


def missed(rows: list[Row]) -> str:
    return f"Missed {sum('MISS' in r[-1] for r in rows)} of {sum(bool(r[3] and r[4]) for r in rows)} targets"


def measured(options: argparse.Namespace, folder: Path) -> measure.Figures:
    known = [name for name in NAMES if name != "crowded" and (name != "alibaba" or "ALIBABA_TRACE" in os.environ)]
    chosen = options.only or [*known, *FLEET_PARTS, "crowded"]
    workloads, parts = ([name for name in among if name in chosen] for among in (known, FLEET_PARTS))
    names = [name for name in known if name in workloads or (name == "fleet" and parts)]
    names += [name for name in inputs.UNCROWDED if "crowded" in chosen and name not in names]
    bench = measure.Bench(folder, names, options.nodes, 2 * options.nodes, options.release)
    inputs.write(folder, names, bench.nodes, bench.pods, everything=not options.only)
    figures: measure.Figures = {"vectors": {"bits": measure.vector_bits(measure.PROGRAMS / "ecache")}}

    peers = [] if options.peer is None else options.peer or NAMES

    def timed(what: str, run: Callable[[], measure.Figures]) -> None:
        start = time.monotonic()
        figures.update(run())
        print(f"{what} {time.monotonic() - start:.0f} s; ", end="", file=sys.stderr, flush=True)

    if not options.only:
        timed("the engine", bench.the_rest)
        timed("2018", bench.caches_of_2018)
    for name in workloads:
        timed(name, lambda: bench.schedule(name, bench.rivals()))
        if name in peers:
            timed("its peer", lambda: bench.peer(name, bench.pods))
    if "crowded" in chosen:
        inputs.write_crowded(folder, bench.nodes, bench.pods // 10)
        timed("crowded", lambda: bench.preempt("crowded" in peers))
    if options.release_avx2:
        narrow = {"program-avx2": measure.build_for_avx2(), "release-avx2": options.release_avx2}
        if any(measure.vector_bits(program) != 256 for program in narrow.values()):
            sys.exit("--release-avx2 takes a program built with `-include stress/bench/avx2.hpp`, on a CPU with AVX2")
        figures["vectors-avx2"] = {"bits": 256}
        for name in workloads if options.only else ["unique"]:
            timed(f"{name} with AVX2", lambda: bench.schedule(name, narrow))
    for part in parts:
        timed(part, lambda: bench.on_fleet(part))
    print(file=sys.stderr)
    return figures


def program(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not the path of a program")
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/test bench", description=__doc__)
    add = parser.add_argument
    add("--peer", nargs="*", choices=NAMES, metavar="NAME", help="also time the real kube-scheduler on these, or all")
    add("--release", type=program, metavar="PROGRAM", help="also time this ecache, and compare its output")
    add("--release-avx2", type=program, metavar="PROGRAM",
        help="the same, built with `-include stress/bench/avx2.hpp`; ours is built so too, in build/avx2")
    add("--only", nargs="+", choices=[*NAMES, *FLEET_PARTS], metavar="PART",
        help=f"measure only these: workloads, as programs, or on fleet any of {', '.join(FLEET_PARTS)}")
    add("--chart", type=Path, metavar="FILE", help="write the chart, as SVG")
    add("--nodes", type=int, default=5000, help="200, 300 and so on; there are twice as many pods")
    add("--again", action="store_true", help="report the last whole run's figures, and measure nothing")
    options = parser.parse_args()
    if options.nodes < 200 or options.nodes % 100:
        parser.error("--nodes takes a multiple of 100, from 200")
    if options.only and (options.again or options.chart or options.peer is not None):
        parser.error("--again, --chart and --peer are for a whole run, and do not go with --only")
    if "alibaba" in (options.only or []) and "ALIBABA_TRACE" not in os.environ:
        parser.error("alibaba needs ALIBABA_TRACE")

    folder = measure.ROOT / f"build/bench/{options.nodes}"
    saved, others = folder / "figures.json", folder / "others.md"
    if options.again and not saved.exists():
        parser.error("there has been no run of this size")
    figures = json.loads(saved.read_text()) if options.again else measured(options, folder)
    if not options.only:
        saved.write_text(json.dumps(figures, indent=1))

    report = Report(figures, [name for name in NAMES if f"whole/{name}/on" in figures])
    print(f"{options.nodes:,} nodes, on {os.cpu_count()} cores with {VECTORS[figures['vectors']['bits']]}.\n")
    if not options.only:
        print(report.main_table() + "\n")
    for rows in (list(report.programs()), list(report.fleet()), list(report.preemption())):
        if rows:
            print(f"{markdown(HEADER, rows)}\n\n{missed(rows)}.\n")
    if not options.only:
        others.write_text(markdown(HEADER, report.others()) + "\n")
        print(f"{missed(report.others())} among the other comparisons, which are in {others}.")
    if options.chart:
        options.chart.write_bytes(report.chart())


if __name__ == "__main__":
    main()
