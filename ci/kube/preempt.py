#!/usr/bin/env python3
"""Record whom the real kube-scheduler preempts on a full cluster, and what it answers while the room is nominated.

A NAME is preempt-SEED, and the files are as for record.py. With no NAME, it records the test vectors of preemption.
A pod that fits only by preemption has "preempts": {"node": ..., "victims": [...]}, with the victims sorted.
No two pods start at the same time, so that choice is not left to chance.
"""
from __future__ import annotations

import copy
import re
import sys
import time

from lab import Lab, Object, collection, wait_for
from record import SETTLE_SECONDS, VECTORS, Recorder, best_node, full_name, main, stable
from scenario import APPS, NAMESPACES, Scenario, make

NAMES = ["preempt-6", "preempt-7"]
PRIORITIES = [-5, 0, 10, 100, 1000]
TINY = {"name": "c", "image": "example.com/new:2", "resources": {"requests": {"cpu": "10m", "memory": "10Mi"}}}


class Preemptions(Recorder):
    def __init__(self, lab: Lab, profiles: list[Object], seed: int) -> None:
        super().__init__(lab, profiles)
        self.scenario = Scenario("topology", seed)
        self.minutes = self.scenario.random.sample(range(24 * 60), 24 * 60)

    def stored(self, pod: Object) -> Object:
        return self.lab.call("GET", f"{collection(pod)}/{pod['metadata']['name']}")

    def terminating(self) -> list[Object]:
        pods = self.lab.call("GET", "/api/v1/pods")["items"]
        return [{"apiVersion": "v1", "kind": "Pod"} | pod for pod in pods if "deletionTimestamp" in pod["metadata"]]

    def new_pod(self, priorities: list[int], policy: str = "") -> Object:
        pod = self.with_any_profile(self.scenario.pod())
        pod["spec"]["priorityClassName"] = f"p{self.scenario.pick(*priorities)}{policy}"
        return pod

    def run(self, pod: Object, node: str, change: str) -> None:
        hour, minute = divmod(self.minutes.pop(), 60)
        bound = copy.deepcopy(pod)
        bound["spec"]["nodeName"] = node
        bound["status"] = {"phase": "Running", "startTime": f"2025-12-31T{hour:02}:{minute:02}:00Z"}
        self.events.append({"type": change, "object": self.apply("ADDED", bound)})

    def add_priority_classes(self) -> None:
        for value in PRIORITIES:
            for suffix, policy in (("", "PreemptLowerPriority"), ("-never", "Never")):
                fields: Object = {"value": value, "preemptionPolicy": policy}
                self.record("ADDED", make("PriorityClass", f"p{value}{suffix}", "scheduling.k8s.io/v1", **fields))

    def add_budget(self, app: str, namespace: str) -> None:
        allowed = self.scenario.pick(0, 1, 2)
        budget = make(
            "PodDisruptionBudget",
            app,
            "policy/v1",
            metadata={"namespace": namespace},
            spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}},
            status={"disruptionsAllowed": allowed, "currentHealthy": 3, "desiredHealthy": 1, "expectedPods": 3},
        )
        self.record("ADDED", budget)

    def fill_cluster(self) -> None:
        self.add_priority_classes()
        for event in self.scenario.opening():
            self.record(*event)
            self.scenario.note(*event)
        for app in APPS:
            for namespace in NAMESPACES:
                if self.scenario.chance(0.3):
                    self.add_budget(app, namespace)
        for node in self.scenario.all("Node"):
            for i in range(self.scenario.pick(3, 5, 8)):
                pod = self.new_pod(PRIORITIES[:4])
                if i > 0:  # kube-scheduler miscounts a host port that two pods of one node hold.
                    pod["spec"]["containers"][0].pop("ports", None)
                self.run(pod, node["metadata"]["name"], "ADDED")

    def offer(self, pod: Object) -> Object:
        answer = super().offer(pod)
        if "message" in answer:
            answer["message"] = re.split(" no new claims| preemption:", answer["message"])[0]
            wait_for(lambda: self.stored(pod)["status"].get("conditions"), "its condition", every=0.004)
        return answer

    def offer_bystander(self, small: bool) -> None:
        """A pod that may not preempt. A small one is likely to fit on the nominated node, but for the nomination."""
        pod = self.new_pod(PRIORITIES, "-never")
        if small:
            pod["spec"] |= {"containers": [TINY], "initContainers": [], "tolerations": [{"operator": "Exists"}]}
        self.offer(pod)
        self.events.append({"type": "DELETED", "object": self.events[-1]["object"]})
        self.apply("DELETED", pod)

    def play_pod(self) -> None:
        """If it preempts, others are offered while its victims are still terminating."""
        pod = self.new_pod(PRIORITIES[1:], "-never" if self.scenario.chance(0.1) else "")
        answer = self.offer(pod)
        if answer["scores"]:
            self.apply("DELETED", pod)
            self.run(pod, best_node(answer), "MODIFIED")
            return
        waiting = self.stored(pod)
        node = waiting["status"].get("nominatedNodeName")
        if not node:
            self.record("DELETED", pod)
            return
        victims = self.terminating()
        answer["preempts"] = {"node": node, "victims": sorted(map(full_name, victims))}
        self.events += [{"type": "MODIFIED", "object": stable(obj)} for obj in [*victims, waiting]]
        for small in (True, True, False):
            self.offer_bystander(small)
            now = self.stored(pod)
            moved = now["status"].get("nominatedNodeName") != node or "nodeName" in now["spec"]
            if moved or len(self.terminating()) != len(victims):
                sys.exit("kube-scheduler moved the nominated pod meanwhile: try another seed")
        self.apply("DELETED", pod)
        time.sleep(SETTLE_SECONDS)
        for victim in victims:
            self.record("DELETED", victim)
        self.run(pod, node, "MODIFIED")


def play(lab: Lab, name: str, profiles: list[Object], pods: int) -> Recorder:
    recorder = Preemptions(lab, profiles, int(name.removeprefix("preempt-")))
    recorder.fill_cluster()
    # So that the victims are terminating by the time that the pod is reported.
    recorder.start_scheduler({}, "--feature-gates=SchedulerAsyncPreemption=false")
    for _ in range(pods):
        recorder.play_pod()
    return recorder


if __name__ == "__main__":
    sys.exit(main(__doc__, NAMES, r"preempt-\d+", play, lambda name: VECTORS / "preemption"))
