"""Run the benchmarks, and print two Markdown tables: the main one, by workload, and one of the targets.

A miss is marked, and is not a failure.
The `alibaba` workload runs only where the environment variable ALIBABA_TRACE names the trace's folder.
"""
from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
from pathlib import Path
from typing import Iterator, Sequence

import inputs
import measure
from workload import NAMES

POLICIES = ("one-lock", "node-locks", "free-outer", "generations")
OVER_NO_CACHE = {"mixed": 3, "preferred": 3, "alibaba": 2, "unique": 0.95}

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
        if f"release/{name}" in self.figures:
            cells["The release / ecache, as programs"] = self.quotient(f"release/{name}", f"program/{name}")
            cells["Same output"] = "yes" if self.figures[f"release/{name}"]["same"] else "**NO**"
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
        return markdown(columns, [[cells.get(column, "") for column in columns] for cells in rows])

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
            yield self.ratio(
                "2018: no cache / cache", f"basic ({policy})", "prefix/basic/none", f"prefix/basic/{policy}"
            )
        for name in ("affinity", "anti-affinity"):
            case = f"{name}, a tenth of the size"
            walks, counts = f"walking/{name}", f"small/{name}"
            yield self.ratio("2018 without tallies: no cache / best cache", case, f"{walks}/none", self.best(walks))
            yield self.ratio("2018 with tallies: no cache / best cache", case, f"{counts}/none", self.best(counts))
            yield self.ratio("2018, no cache: without tallies / with", case, f"{walks}/none", f"{counts}/none")
            yield self.ratio("Best 2018 cache without tallies / ours", case, self.best(walks), f"{counts}/on")

    def locks(self) -> Iterator[Row]:
        for name in self.light:
            *theirs, ours = (self.figures[f"prefix/{name}/{of}"] for of in (*POLICIES, "locks"))
            measured = ", ".join(f"{of} {number(run['locks'] / run['items'])}" for of, run in zip(POLICIES, theirs))
            yield row("Locks taken a pod: 2018, and ours", name, measured, ours["locks"] / ours["items"], "")

    def targets(self) -> str:
        rows = [*self.rivals(), *self.scaling(), *self.load(), *self.reading(), *self.findings(), *self.locks()]
        missed, judged = sum("MISS" in r[-1] for r in rows), sum(bool(r[3] and r[4]) for r in rows)
        return markdown(HEADER, rows) + f"\n\nMissed {missed} of {judged} targets, on {os.cpu_count()} cores."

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


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/test bench", description=__doc__)
    parser.add_argument("--peer", action="store_true", help="also time the real kube-scheduler on each workload")
    parser.add_argument("--release", type=Path, metavar="PROGRAM", help="also time this ecache, and compare its output")
    parser.add_argument("--main", action="store_true", help="measure and print only the main table")
    parser.add_argument("--prepare", action="store_true", help="write the input files, and measure nothing")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the chart, as SVG")
    parser.add_argument("--nodes", type=int, default=5000, help="200, 300 and so on; there are twice as many pods")
    parser.add_argument("--again", action="store_true", help="report the last run's figures, and measure nothing")
    options = parser.parse_args()
    if options.nodes < 200 or options.nodes % 100:
        parser.error("--nodes takes a multiple of 100, from 200")
    if options.release and not (options.release.is_file() and os.access(options.release, os.X_OK)):
        parser.error(f"--release takes the path of a program, and {options.release} is not one")

    folder = measure.ROOT / f"build/bench/{options.nodes}"
    saved, sizes = folder / "figures.json", (options.nodes, 2 * options.nodes)
    if not options.again:
        names = [name for name in NAMES if name != "alibaba" or "ALIBABA_TRACE" in os.environ]
        inputs.write(folder, names, *sizes)
        if options.prepare:
            return
        release = options.release and options.release.resolve()
        figures = measure.everything(
            folder, names, *sizes, only_main=options.main, with_peer=options.peer, release=release
        )
        saved.write_text(json.dumps(figures, indent=1))
    elif not saved.exists():
        parser.error("there has been no run of this size")
    figures = json.loads(saved.read_text())
    report = Report(figures, [name for name in NAMES if f"whole/{name}/on" in figures])
    print(report.main_table())
    if not options.main and "ten-nodes" in figures:  # With --again, the last run may have been of the main table alone.
        print("\n" + report.targets())
    if options.chart:
        options.chart.write_bytes(report.chart())


if __name__ == "__main__":
    main()
