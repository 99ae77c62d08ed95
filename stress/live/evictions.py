#!/usr/bin/env python3
"""Run `ecache serve --preempt` against a real API server with the documented RBAC, and kill it in mid-preemption.

usage: PYTHONPATH=ci/kube stress/live/evictions.py ECACHE

Every node is full with four pods of 1 CPU, so each urgent pod, of 2 CPUs, needs exactly two victims.
"""
from __future__ import annotations

import signal
import sys
import time
from typing import Callable

import cluster
from judge import Judge, app
from lab import Lab, Object, wait_for
from scenario import make

NODES, GUARDED_NODES = 30, 3
WAVES, WAVE = 12, 3  # A wave takes 15 writes: for each pod a nomination, two marks and two deletions.
PODS = "/api/v1/namespaces/default/pods"
GRACE = 0.3  # Seconds that a victim takes to go.


def nomination(pod: Object) -> str:
    return str(pod["status"].get("nominatedNodeName", ""))


def is_marked(pod: Object) -> bool:
    mark = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    return any(mark.items() <= condition.items() for condition in pod["status"].get("conditions", []))


def is_deleted(pod: Object) -> bool:
    return "deletionTimestamp" in pod["metadata"]


class EvictionJudge(Judge):
    """Also judges each eviction, and can act at the very write that a story waits for."""

    def __init__(self, lab: Lab) -> None:
        self.victims: dict[str, float] = {}  # When each was deleted.
        self.writes = 0  # Nominations, marks and deletions.
        self.at_write: dict[int, Callable[[], None]] = {}
        super().__init__(lab)

    def note(self, kind: str, name: str, new: Object | None) -> None:
        old = self.objects[kind].get(name)
        super().note(kind, name, new)
        if kind != "Pod" or not old or not new:
            return
        if any(shows(new) and not shows(old) for shows in (nomination, is_marked, is_deleted)):
            self.writes += 1
            self.at_write.get(self.writes, lambda: None)()
        if is_deleted(new) and not is_deleted(old):
            self.victims[name] = time.monotonic()
            if app(new) != "low" or not is_marked(new):
                self.faults.append(f"{name} was deleted, and is not a marked pod of low priority")
            if new["spec"].get("nodeName") not in map(nomination, self.residents[""].values()):
                self.faults.append(f"{name} was deleted, and no pod is nominated to its node")


class Story:
    def __init__(self, lab: Lab, program: str) -> None:
        self.lab, self.program, self.judge = lab, program, EvictionJudge(lab)
        self.urgent = 0
        self.gone: set[str] = set()
        lab.create(make("PriorityClass", "urgent", "scheduling.k8s.io/v1", value=1000))
        lab.create_all(cluster.node(i, "steady", 4) | {"spec": {}} for i in range(NODES))
        # Ties go by name, so only their budget saves the pods of the first nodes.
        lab.create_all(
            cluster.pod(f"pod-{i}", "guarded" if i // 4 < GUARDED_NODES else "low", 1000, nodeName=f"node-{i // 4:04}")
            for i in range(4 * NODES)
        )
        selector = {"matchLabels": {"app": "guarded"}}
        lab.create(make("PodDisruptionBudget", "guard", "policy/v1", spec={"selector": selector, "maxUnavailable": 0}))

    def start(self, *flags: str) -> None:
        self.ecache = cluster.serve(self.lab, self.program, 2, *flags)

    def log(self) -> str:
        return (self.lab.dir / "ecache.log").read_text()

    def stop(self) -> None:
        self.ecache.terminate()
        assert self.ecache.wait(60) == 0

    def add_urgent(self, count: int) -> None:
        names = [f"urgent-{self.urgent + i}" for i in range(count)]
        self.urgent += count
        self.lab.create_all(cluster.pod(name, "urgent", 2000, priorityClassName="urgent") for name in names)

    def tend(self) -> bool:
        """Plays the kubelet and a ReplicaSet, whose new pods would take any room. True once all has settled."""
        with self.judge.lock:
            due = {name for name, when in self.judge.victims.items() if time.monotonic() > when + GRACE}
            settled = self.judge.bindings["urgent"] == self.urgent and self.gone == self.judge.victims.keys()
        for name in due - self.gone:
            self.lab.create(cluster.pod(f"after-{name}", "low", 1000))
            self.lab.call("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")
        self.gone |= due
        return settled

    def settle(self) -> None:
        wait_for(self.tend, "the urgent pods to be bound")
        assert not self.judge.faults, "\n".join(self.judge.faults)
        assert len(self.gone) == 2 * self.urgent, f"{len(self.gone)} victims for {self.urgent} pods"
        assert "403" not in self.log().split()

    def without_the_role(self) -> None:
        """Without the flag it needs no new rights. With the flag and no role, it says what it lacks."""
        self.add_urgent(1)
        self.start()
        wait_for(lambda: b"Insufficient cpu" in self.lab.send("GET", f"{PODS}/urgent-0")[1], "a condition")
        assert "403" not in self.log().split()
        self.stop()
        self.start("--preempt")
        wait_for(lambda: 'cannot list resource "poddisruptionbudgets"' in self.log(), "a complaint")
        self.stop()
        assert self.judge.writes == 0

    def with_the_role(self) -> None:
        self.lab.kubectl("create", "--validate=false", "-f", str(cluster.RBAC.with_name("rbac-preempt.yaml")))
        self.start("--preempt")
        self.settle()
        self.add_urgent(2 * WAVE)
        self.settle()

        def told() -> set[str]:
            events = self.lab.call("GET", "/api/v1/namespaces/default/events?fieldSelector=reason=Preempted")["items"]
            return {event["involvedObject"]["name"] for event in events}

        wait_for(lambda: told() == self.gone, "an Event for each victim")
        self.stop()

    def killed(self) -> None:
        """Each wave's scheduler dies one write later. Without a Lease, the next need not wait 15 s."""
        self.start("--preempt", "--leader-elect=false")
        for wave in range(WAVES):
            with self.judge.lock:
                self.judge.at_write[self.judge.writes + wave + 1] = self.ecache.kill
            self.add_urgent(WAVE)
            wait_for(lambda: self.tend() or self.ecache.poll() is not None, "the kill")
            assert self.ecache.wait(60) == -signal.SIGKILL and "ThreadSanitizer" not in self.log()
            self.start("--preempt", "--leader-elect=false")
            self.settle()
        self.stop()


def main(program: str) -> None:
    with Lab("--storage-media-type=application/json") as lab:
        story = Story(lab, program)
        try:
            story.without_the_role()
            story.with_the_role()
            story.killed()
        except Exception:
            print(story.log())
            raise
        print(f"preempt  {story.urgent} pods bound for {len(story.gone)} victims, through {WAVES} kills")

        # The judge must be able to object.
        lab.call("DELETE", f"{PODS}/pod-0")
        wait_for(lambda: len(story.judge.faults) == 2, "the judge to see a wrong eviction")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
