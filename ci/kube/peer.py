#!/usr/bin/env python3
"""Time the real kube-scheduler's decisions on one of workload.py's clusters. Prints microseconds per attempt.

usage: peer.py NAME [NODES [PODS [SEED]]]

The figure is its own scheduler_scheduling_algorithm_duration_seconds: filtering and scoring, no queue and no binding.
It samples nodes, as by default; with PERCENT=100 in the environment it scores them all, as ecache does.
Preemption is off, but on `crowded`, where the figure includes it.
Bindings are held back, so the API server is idle and the scheduler has every core.
That is its best case: with bindings flowing, `basic` took 2.3 times as long on two cores.
"""
from __future__ import annotations

import os
import sys

from lab import Lab, collection, wait_for
from workload import NAMES, Object, workload

METRIC = "scheduler_scheduling_algorithm_duration_seconds"
PROFILE = {"schedulerName": "default-scheduler", "plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}
# The scheduling loop itself reports a refusal to the API server, so on these the client cannot be held back.
WITH_REFUSALS = {"unschedulable", "alibaba", "crowded"}


def create_cluster(lab: Lab, objects: list[Object]) -> None:
    lab.create_all(o for o in objects if o["kind"] == "Namespace")
    lab.create_all(o for o in objects if o["kind"] not in ("Namespace", "Pod"))
    lab.create_all(o for o in objects if o["kind"] == "Pod")
    # The API server drops a new volume's status, and the scheduler takes only a volume that is Available.
    for volume in (o for o in objects if o["kind"] == "PersistentVolume"):
        lab.call("PATCH", f"{collection(volume)}/{volume['metadata']['name']}/status", {"status": volume["status"]})


def microseconds_per_attempt(name: str, *sizes: int, percent: int = 0) -> float:
    objects = list(workload(name, *sizes))
    pending = sum(o["kind"] == "Pod" and "nodeName" not in o["spec"] for o in objects)
    with Lab() as lab:
        create_cluster(lab, objects)
        lab.start_scheduler(
            **({} if name in WITH_REFUSALS else {"qps": 1, "burst": 100}),
            percentageOfNodesToScore=percent,
            profiles=[{"schedulerName": "default-scheduler"} if name == "crowded" else PROFILE],
        )
        wait_for(
            lambda: lab.scheduler_metrics().get(f"{METRIC}_count", 0) >= pending, "every pod's turn", 1800, every=1
        )
        metrics = lab.scheduler_metrics()
    return 1e6 * metrics[f"{METRIC}_sum"] / metrics[f"{METRIC}_count"]


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in NAMES:
        sys.exit(__doc__)
    print(
        round(
            microseconds_per_attempt(sys.argv[1], *map(int, sys.argv[2:]), percent=int(os.environ.get("PERCENT", 0))), 1
        )
    )
