#!/usr/bin/env python3
"""Run `ecache serve` against a real API server while nodes and pods churn, through a crash, a restart and a 410.

usage: PYTHONPATH=ci/kube stress/live/faults.py ECACHE [NODES [PODS]]        defaults: 500 nodes, 5000 pods
"""
from __future__ import annotations

import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

import cluster
from judge import Judge, app
from lab import Lab, Object, collection, wait_for

KINDS = cluster.PLAIN * 2 + ["volume", "huge", "foreign"]


class Story:
    def __init__(self, lab: Lab, program: str, nodes: int) -> None:
        self.lab, self.program, self.judge = lab, program, Judge(lab)
        self.serial = 0
        # Ten pods to a node ask for a little more than there is.
        self.nodes = [cluster.node(i, "changing" if i >= nodes // 2 else "steady", 3 + i % 2) for i in range(nodes)]
        lab.create_all([cluster.LOCAL, *self.nodes, *map(cluster.anchor, range(3))])
        lab.start_volume_binder()
        self.ecache = cluster.serve(lab, program, workers=2)

    def log(self) -> str:
        return (self.lab.dir / "ecache.log").read_text()

    def add_pod(self, name: str, dice: random.Random) -> None:
        kind = dice.choice(KINDS)
        if kind == "volume":
            self.lab.create(cluster.claim(name))
            self.lab.create(cluster.volume(name, dice.choice(self.nodes)["metadata"]["name"]))
        self.lab.create(cluster.mixed_pod(name, kind, dice, "other" if kind == "foreign" else "ecache"))

    def delete_pod(self, dice: random.Random) -> None:
        with self.judge.lock:
            pod = dice.choice(list(self.judge.objects["Pod"].values()))
        if not app(pod).startswith(("spread", "anchor")):
            self.lab.send("DELETE", f"{collection(pod)}/{pod['metadata']['name']}?gracePeriodSeconds=0")

    def change_node(self, dice: random.Random) -> None:
        node = dice.choice(self.nodes[len(self.nodes) // 2:])
        path = f"{collection(node)}/{node['metadata']['name']}"
        changes: list[tuple[str, str, Object | None]] = [
            ("DELETE", path, None),
            ("POST", collection(node), node),
            ("PATCH", path, {"spec": {"unschedulable": dice.random() < 0.5}}),
            ("PATCH", path, {"spec": {"taints": [{"key": "spot", "effect": "NoSchedule"}] * dice.randrange(2)}}),
            ("PATCH", path, {"metadata": {"labels": {"pool": dice.choice(["changing", "retired"])}}}),
        ]
        self.lab.send(*dice.choices(changes, [1, 4, 1, 1, 1])[0])

    def churn(self, pods: int) -> None:
        def step(serial: int) -> None:
            dice = random.Random(serial)
            self.add_pod(f"pod-{serial}", dice)
            if dice.random() < 0.15 or serial > 8 * len(self.nodes):  # Once it is full, each new pod ousts one.
                self.delete_pod(dice)
            if dice.random() < 0.1:
                self.change_node(dice)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(step, range(self.serial, self.serial + pods)))
        self.serial += pods

    def kill(self, pods: int) -> None:
        """The second ecache dies in the middle of the backlog that the first leaves it."""
        for backlog in (pods // 2, pods - pods // 2):
            self.ecache.kill()
            assert self.ecache.wait() == -signal.SIGKILL and "ThreadSanitizer" not in self.log()
            self.churn(backlog)
            self.ecache = cluster.serve(self.lab, self.program, workers=2)
            wait_for(lambda: " is bound to " in self.log(), "a binding")

    def restart(self, pods: int) -> None:
        """The API server dies with bindings in flight."""
        self.ecache.send_signal(signal.SIGSTOP)
        self.churn(pods // 2)
        before = self.log().count(" is bound to ")
        self.ecache.send_signal(signal.SIGCONT)
        wait_for(lambda: self.log().count(" is bound to ") > before, "a binding")
        self.restart_apiserver()
        self.churn(pods - pods // 2)

    def expire(self, pods: int) -> None:
        """A new API server remembers nothing of what the sleeping ecache missed."""
        self.ecache.send_signal(signal.SIGSTOP)
        self.restart_apiserver()
        page = wait_for(lambda: self.lab.call("GET", "/api/v1/pods?limit=1"), "a list")
        self.churn(pods)
        self.restart_apiserver()
        # A starting server answers some requests long before it can say 410. That time is not ecache's.
        watch = f"/api/v1/pods?watch=true&timeoutSeconds=1&resourceVersion={page['metadata']['resourceVersion']}"
        wait_for(lambda: self.lab.send("GET", "/readyz")[0] == 200, "a ready API server", 600, every=0.5)
        wait_for(lambda: b'"code":410' in self.lab.send("GET", watch)[1], "the API server's own 410", 600, every=0.5)
        before = self.log().count("/pods: the watch expired")
        self.ecache.send_signal(signal.SIGCONT)
        wait_for(lambda: self.log().count("/pods: the watch expired") > before, "a 410")

    def restart_apiserver(self) -> None:
        self.lab.apiserver.kill()
        self.lab.apiserver.wait()
        self.lab.start_apiserver()

    def rest(self, after: str) -> None:
        """A pod that needs a new label proves, once bound, that ecache and the judge have both caught up."""
        label = {"metadata": {"labels": {after: "done"}}}
        wait_for(lambda: self.lab.call("PATCH", "/api/v1/nodes/node-0000", label), "a connection that is still open")
        self.lab.create(cluster.pod(after, after, 0, nodeSelector={after: "done"}))
        deadline = time.monotonic() + 180
        while True:
            with self.judge.lock:
                unrest = self.judge.unrest() if after in self.judge.residents["node-0000"] else "ecache is behind"
                if not unrest:
                    self.judge.at_rest()
                    break
            assert self.ecache.poll() is None and time.monotonic() < deadline, unrest
            time.sleep(0.5)
        assert not self.judge.faults, "\n".join(self.judge.faults)
        pending = len(self.judge.residents[""])
        print(f"{after:8} {self.judge.bindings.total()} bindings so far, all sound; {pending} pods wait", flush=True)

    def finish(self) -> None:
        self.ecache.terminate()
        assert self.ecache.wait(60) == 0
        assert (self.lab.dir / "ecache.token").read_text().strip() not in self.log()
        assert all(self.judge.bindings[kind] for kind in [*cluster.PLAIN, "volume"]), self.judge.bindings
        print("by kind:", dict(self.judge.bindings))
        events = self.lab.call("GET", "/api/v1/namespaces/default/events")["items"]
        assert {"Scheduled", "FailedScheduling"} <= {event["reason"] for event in events}
        lease = self.lab.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/ecache")["spec"]
        assert lease["leaseTransitions"] >= 2 and not lease.get("holderIdentity"), lease  # Two kills, and a release.

        # The judge must be able to object.
        self.lab.create(cluster.pod("planted", "planted", 64000))
        binding = {"metadata": {"name": "planted"}, "target": {"name": "node-0000"}}
        self.lab.call("POST", "/api/v1/namespaces/default/pods/planted/binding", binding)
        wait_for(lambda: self.judge.faults, "the judge to see an overcommitted node")
        condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        self.lab.create(cluster.pod("left", "left", 0))
        self.lab.call("PATCH", "/api/v1/namespaces/default/pods/left/status", {"status": {"conditions": [condition]}})
        wait_for(lambda: self.judge.residents[""].get("left", {}).get("status", {}).get("conditions"), "the judge")
        with self.judge.lock:
            assert "left is pending, and fits" in str(self.judge.unrest())


def main(program: str, nodes: int = 500, pods: int = 5000) -> None:
    with Lab("--storage-media-type=application/json") as lab:
        story = Story(lab, program, nodes)
        phases: list[Callable[[int], None]] = [story.churn, story.kill, story.restart, story.expire]
        try:
            for phase, share in zip(phases, [1, 0.1, 0.1, 0.1]):
                phase(max(int(share * pods), 100))
                story.rest(phase.__name__)
            story.finish()
        except Exception:
            print(*(line for line in story.log().splitlines() if " is bound to " not in line), sep="\n")
            print(f"Exit status of ecache: {story.ecache.poll()}; of the API server: {lab.apiserver.poll()}")
            raise


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
