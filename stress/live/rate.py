#!/usr/bin/env python3
"""Pods bound per second and CPU seconds used, by `ecache serve` and by kube-scheduler with its rate limit lifted.

usage: PYTHONPATH=ci/kube stress/live/rate.py ECACHE [NODES [PODS]]        defaults: 500 nodes, 5000 pods

Each gets a new control plane with the same nodes and the same pending pods, all of which fit. The rate is from the
first binding to the last, as a watch sees them. The CPU is all that the process has used by then, its start included.
"""
from __future__ import annotations

import os
import random
import sys
import time
from pathlib import Path

import cluster
from lab import Lab, wait_for


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(program: str | None, nodes: int, pods: int) -> tuple[float, float]:
    dice, name = random.Random(1), "ecache" if program else "default-scheduler"
    with Lab() as lab:
        lab.create_all(cluster.node(i, "steady" if i % 2 else "changing", 32) for i in range(nodes))
        lab.create_all(map(cluster.anchor, range(3)))
        lab.create_all([cluster.mixed_pod(f"pod-{i}", dice.choice(cluster.PLAIN), dice, name) for i in range(pods)])
        version = wait_for(lambda: lab.call("GET", "/api/v1/pods?limit=1"), "a list")["metadata"]["resourceVersion"]
        events = lab.watch(f"/api/v1/pods?watch=true&resourceVersion={version}&fieldSelector=spec.nodeName!=")
        scheduler = cluster.serve(lab, program, workers=1) if program else lab.start_scheduler()
        times = [time.monotonic() for _ in zip(range(pods), events)]
        assert len(times) == pods, f"the watch ended after {len(times)} bindings"
        return (pods - 1) / (times[-1] - times[0]), cpu_seconds(scheduler.pid)


def main(program: str, nodes: int = 500, pods: int = 5000) -> None:
    theirs, ours = measure(None, nodes, pods), measure(program, nodes, pods)
    print(f"{nodes} nodes, {pods} pods\n{'':16}{'pods/s':>10}{'CPU s':>10}")
    print(f"{'kube-scheduler':16}{theirs[0]:10.0f}{theirs[1]:10.2f}\n{'ecache':16}{ours[0]:10.0f}{ours[1]:10.2f}")
    print(f"{'ratio':16}{ours[0] / theirs[0]:10.2f}{ours[1] / theirs[1]:10.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
