"""Time `ecache serve` against the mock API server, on `fleet` while events flow: with no pod parked, and with many.

usage: PYTHONPATH=ci/kube:proptests/serve:stress/live python3 stress/bench/serving.py PROGRAM NODES PODS

Twice PODS pods are parked. Prints the figures as JSON.
"""
from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator

import inputs
from lab import Object, certificate, collection, wait_for
from mock_api import Answer, Call, Mock
from rate import cpu_seconds

RATE, SECONDS = 100, 5  # Events a second. A tenth of them are new pods that fit.


def plural(subject: Object) -> str:
    return collection(subject).rsplit("/", 1)[1]


class Server(Mock):
    """It keeps no Events, which nobody here reads, and notes when each pod is bound."""

    page_size = 5000

    def __init__(self, key: Path, cert: Path, cluster: list[Object]) -> None:
        super().__init__(key, cert)
        self.bound: dict[str, float] = {}
        self.reports = 0
        for each in cluster:  # As add() would, without its copies and its watch events.
            name = each["metadata"]["name"]
            each["metadata"] |= {"uid": f"uid-{name}", "resourceVersion": "0"}
            self.objects[plural(each)][name] = each

    def answer(self, call: Call) -> Answer:
        if call.what == "POST events":
            self.reports += call.body["reason"] == "FailedScheduling"
            return 201, {}
        if call.what.endswith("/binding"):
            self.bound[call.what.split("/")[1]] = time.monotonic()
        return super().answer(call)

    def play(self, event: Object) -> None:
        if event["type"] == "ADDED":
            self.add(event["object"])
        else:
            self.delete(plural(event["object"]), event["object"]["metadata"]["name"])


def too_large(pod: Object, copy: int) -> Object:
    """It would fit an empty node, so any pod that leaves might make room. Each app's pods are a class."""
    container = pod["spec"]["containers"][0] | {"resources": {"requests": {"cpu": "63"}}}
    return inputs.renamed(pod, f"{pod['metadata']['name']}-large{copy}", containers=[container])


def flow(server: Server, pid: int, traffic: Iterator[Object], fitting: Iterator[Object]) -> dict[str, float]:
    sent = {}
    start, used = time.monotonic(), cpu_seconds(pid)
    for i in range(RATE * SECONDS):
        time.sleep(max(0, start + i / RATE - time.monotonic()))
        if i % 10 == 9:
            pod = next(fitting)
            sent[pod["metadata"]["name"]] = time.monotonic()
            server.add(pod)
        else:
            server.play(next(traffic))
    wait_for(lambda: sent.keys() <= server.bound.keys(), "the pods that fit to be bound")
    used, seconds = cpu_seconds(pid) - used, time.monotonic() - start
    waits = [1000 * (server.bound[name] - when) for name, when in sent.items()]
    return {
        "us": 1e6 * used / (RATE * SECONDS),
        "cores": used / seconds,
        "events_a_second": RATE * SECONDS / seconds,
        "median_ms": statistics.median(waits),
        "worst_ms": max(waits),
    }


def measure(program: str, nodes: int, pods: int, folder: Path) -> dict[str, dict[str, float]]:
    cluster, pending = inputs.fleet(nodes, pods)
    parked = [too_large(pod, copy) for copy in range(2) for pod in pending]
    # A pod with a pod affinity rule or a hard spreading rule might not fit.
    fitting = (pod for pod in pending if not {"affinity", "topologySpreadConstraints"} & pod["spec"].keys())
    traffic = inputs.traffic(cluster)
    key, cert = certificate(folder)
    token, log = folder / "token", folder / "log"
    token.write_text("unchecked\n")
    server = Server(key, cert, cluster)
    flags = [f"--server=https://127.0.0.1:{server.server_port}", f"--token-file={token}", f"--ca-file={cert}"]
    with log.open("w") as out:
        ecache = subprocess.Popen([program, "serve", *flags, "--scheduler-name=default-scheduler"], stderr=out)
    try:
        wait_for(lambda: "every list is complete" in log.read_text(), "the lists")
        idle = flow(server, ecache.pid, traffic, fitting)
        with server.changed:
            server.add(*parked)
        wait_for(lambda: server.reports >= len(parked), "an Event for each parked pod", 300)
        busy = flow(server, ecache.pid, traffic, fitting)
    finally:
        ecache.kill()
        ecache.wait()
    if any("-large" in name for name in server.bound):
        sys.exit("a pod that was meant to stay parked was bound")
    apps = {pod["metadata"]["labels"]["app"] for pod in parked}
    return {"serve/none": idle, "serve/parked": busy | {"pods": len(parked), "classes": len(apps)}}


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(scratch))))
