#!/usr/bin/env python3
"""Record what the real kube-scheduler answers, as NAME.events.jsonl and NAME.answers.jsonl.

A NAME is a story of stories.py, or a profile of scenario.py and a seed: local-1, topology-2, volumes-3 or all-4.
NAME-under-CONFIGURATION runs kube-scheduler with one of configurations.py.
With no NAME, it records all the test vectors but those of preempt.py.
"""
from __future__ import annotations

import argparse
import copy
import json
import random
import re
import sys
import time
from pathlib import Path
from typing import Callable

from configurations import CONFIGURATIONS
from lab import Lab, Object, collection, wait_for
from scenario import PROFILES, Scenario
from stories import STORIES

VECTORS = Path(__file__).resolve().parents[2] / "spec" / "vectors"
NAMES = [name for name in STORIES if name != "ineligible"]
NAMES += [f"{profile}-1" for profile in PROFILES]
NAMES += ["topology-4-under-packing", "all-5-under-several", "claims-under-storage", "ineligible-under-lenient"]
UNDER = "-under-"
SETTLE_SECONDS = 0.15  # kube-scheduler's informers are not ordered against each other.
NO_VOLUMES = {"disabled": [{"name": "VolumeBinding"}]}
ASK_ONLY = {"postFilter": {"disabled": [{"name": "*"}]}, "reserve": NO_VOLUMES, "preBind": NO_VOLUMES}
# Only these lines of its log are parsed: some others are not valid JSON.
TELLING = re.compile(rb'"msg":"(Calculated node|Successfully bound|Unable to schedule|Status after running PreEnqueue)')


def full_name(pod: Object) -> str:
    return f"{pod['metadata'].get('namespace', 'default')}/{pod['metadata']['name']}"


def best_node(answer: Object) -> str:
    """The first by name among equals."""
    return str(max(sorted(answer["scores"]), key=lambda node: answer["scores"][node] or 0))


def pod_owners(obj: Object) -> list[Object]:
    return [owner for owner in obj["metadata"].get("ownerReferences", []) if owner["kind"] == "Pod"]


def stable(obj: Object) -> Object:
    """The object without what differs from run to run."""
    metadata, status = obj["metadata"], obj.get("status", {})
    for field in ("uid", "resourceVersion", "creationTimestamp", "managedFields", "generation"):
        metadata.pop(field, None)
    if any("ephemeral" in volume for volume in obj.get("spec", {}).get("volumes", [])):
        metadata["uid"] = metadata["name"]
    for owner in pod_owners(obj):
        owner["uid"] = owner["name"]
    if "deletionTimestamp" in metadata:
        metadata["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    for field in ("lastPhaseTransitionTime", "nodeInfo", "daemonEndpoints"):
        status.pop(field, None)
    if conditions := [c for c in status.pop("conditions", []) if c["type"] != "PodScheduled"]:
        status["conditions"] = conditions
    for condition in conditions:
        if condition["type"] == "DisruptionTarget":
            del condition["lastTransitionTime"]
    return obj


class Recorder:
    def __init__(self, lab: Lab, profiles: list[Object]) -> None:
        """With no profiles, kube-scheduler has its default one."""
        self.lab = lab
        self.profiles = profiles
        self.dice = random.Random(0)
        self.events: list[Object] = []
        self.answers: list[Object] = []
        self.log_offset = 0
        self.expected: set[str] = set()

    def apply(self, change: str, obj: Object) -> Object:
        """Makes the change, and returns the object as stored. TERMINATE begins a deletion that never ends."""
        path = f"{collection(obj)}/{obj['metadata']['name']}"
        if change == "TERMINATE":
            self.lab.call("PATCH", path, {"metadata": {"finalizers": ["example.com/keep"]}})
            return stable(self.lab.call("DELETE", path))
        if change == "DELETED":
            stored = self.lab.call("GET", path)
            self.lab.call("DELETE", f"{path}?gracePeriodSeconds=0")
            return stable(stored)
        for owner in pod_owners(obj):
            owner["uid"] = self.lab.call("GET", f"/api/v1/namespaces/default/pods/{owner['name']}")["metadata"]["uid"]
        if path in self.expected:
            self.expected.remove(path)
            self.log_offset = (self.lab.dir / "kube-scheduler.log").stat().st_size  # Skips the verdict on its gate.
            stored = self.lab.call("PATCH", path, {"spec": {"schedulingGates": None}})
        elif change == "ADDED" and path != "/api/v1/namespaces/default":
            stored = self.lab.call("POST", collection(obj), obj)
        else:
            stored = self.lab.call("GET", path)
            stored["metadata"] |= {field: obj["metadata"].get(field) for field in ("labels", "annotations")}
            if obj["kind"] not in ("Pod", "Namespace"):
                stored["spec"] = obj["spec"]
            stored = self.lab.call("PUT", path, stored)
        if "status" in obj:
            stored = self.lab.call("PUT", f"{path}/status", stored | {"status": obj["status"]})
        return stable(stored)

    def record(self, change: str, obj: Object) -> None:
        self.events.append({"type": "MODIFIED" if change == "TERMINATE" else change, "object": self.apply(change, obj)})

    def expect(self, pod: Object) -> None:
        """Creates the pod behind a gate and unrecorded, so that claims can have its uid before it is asked about."""
        self.lab.create(pod | {"spec": pod["spec"] | {"schedulingGates": [{"name": "example.com/claims"}]}})
        self.expected.add(f"{collection(pod)}/{pod['metadata']['name']}")

    def read_verdict(self, pod: Object, answer: Object) -> bool:
        with open(self.lab.dir / "kube-scheduler.log", "rb") as log:
            log.seek(self.log_offset)
            *lines, _unfinished = log.read().split(b"\n")
        self.log_offset += sum(len(line) + 1 for line in lines)
        name = pod["metadata"]["name"]
        for line in (json.loads(line) for line in lines if f'"{name}"'.encode() in line and TELLING.search(line)):
            if line["msg"] == "Calculated node's final score for pod":
                answer["scores"][line["node"]] = line["score"]
            elif line["msg"] == "Successfully bound pod to node":
                node = line["node"]
                answer["scores"].setdefault(node["name"] if isinstance(node, dict) else node, None)
                return True
            elif line["msg"] == "Unable to schedule pod; no fit; waiting":
                answer["message"] = line["err"]
            elif line["msg"].startswith("Unable to schedule pod; no nodes"):
                path = f"{collection(pod)}/{name}"
                conditions = wait_for(lambda: self.lab.call("GET", path)["status"].get("conditions"), "a condition")
                answer["message"] = conditions[0]["message"]
            elif line["msg"] == "Status after running PreEnqueue plugin":
                answer["message"] = f"{line['status']} (spec.schedulingGates)"
            if "message" in answer:
                return True
        return False

    def start_scheduler(self, plugins: Object, *flags: str) -> None:
        """Every profile also gets `plugins`. A configuration that is not the default becomes the first event."""
        usual: list[Object] = [{"schedulerName": "default-scheduler", "plugins": {}}]
        profiles = [profile | {"plugins": profile["plugins"] | plugins} for profile in self.profiles or usual]
        settings: Object = {"percentageOfNodesToScore": 100, "profiles": profiles}
        self.lab.start_scheduler("-v=10", "--logging-format=json", *flags, **settings)
        if self.profiles:
            kind = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
            self.events.insert(0, {"type": "ADDED", "object": kind | settings})

    def with_any_profile(self, pod: Object) -> Object:
        if self.profiles:
            pod["spec"]["schedulerName"] = self.dice.choice(self.profiles)["schedulerName"]
        return pod

    def under_each_profile(self, pod: Object) -> list[Object]:
        pods = []
        for name in (profile["schedulerName"] for profile in self.profiles):
            pods.append(copy.deepcopy(pod))
            pods[-1]["metadata"]["name"] += f"-{name}"
            pods[-1]["spec"]["schedulerName"] = name
        return pods or [pod]

    def offer(self, pod: Object) -> Object:
        """Creates the pod, and notes the verdict."""
        time.sleep(SETTLE_SECONDS)
        self.record("ADDED", pod)
        answer: Object = {"pod": full_name(pod), "scores": {}}
        wait_for(lambda: self.read_verdict(pod, answer), f"a verdict on {full_name(pod)}", 60, every=0.004)
        self.answers.append(answer)
        return answer

    def ask(self, pod: Object, bind: bool = False) -> Object | None:
        """Offers the pod. Then deletes it, or binds it to its best node."""
        if not self.answers:
            self.start_scheduler(ASK_ONLY)
        answer = self.offer(pod)
        self.apply("DELETED", pod)
        if not (bind and answer["scores"]):
            self.events.append({"type": "DELETED", "object": self.events[-1]["object"]})
            return None
        time.sleep(SETTLE_SECONDS / 3)
        bound = copy.deepcopy(pod)
        bound["spec"]["nodeName"] = best_node(answer)
        self.events.append({"type": "MODIFIED", "object": self.apply("ADDED", bound)})
        return bound

    def play_story(self, name: str) -> None:
        for step in STORIES[name]():
            change, obj = step if isinstance(step, tuple) else ("ADDED", step)
            if change == "EXPECT":
                self.expect(obj)
            elif obj["kind"] == "Pod" and "nodeName" not in obj["spec"]:
                for pod in self.under_each_profile(obj):
                    self.ask(pod)
            else:
                self.record(change, obj)

    def play_scenario(self, profile: str, seed: int, pods: int) -> None:
        scenario = Scenario(profile, seed)
        for event in scenario.opening():
            self.record(*event)
            scenario.note(*event)
        for _ in range(pods):
            if bound := self.ask(self.with_any_profile(scenario.pod()), bind=True):
                scenario.note("ADDED", bound)
            for _ in range(scenario.pick(0, 0, 1, 1, 3)):
                for event in scenario.change():
                    self.record(*event)
                    scenario.note(*event)


Play = Callable[[Lab, str, list[Object], int], Recorder]


def play(lab: Lab, name: str, profiles: list[Object], pods: int) -> Recorder:
    recorder = Recorder(lab, profiles)
    if name in STORIES:
        recorder.play_story(name)
    else:
        profile, seed = name.split("-")
        recorder.play_scenario(profile, int(seed), pods)
    return recorder


def record(name: str, pods: int, play: Play) -> dict[str, str]:
    """The text of the two files, by name."""
    played, _, configuration = name.partition(UNDER)
    with Lab() as lab:
        recorder = play(lab, played, CONFIGURATIONS.get(configuration, []), pods)
    return {
        f"{name}.{part}.jsonl": "".join(json.dumps(row, separators=(",", ":"), sort_keys=True) + "\n" for row in rows)
        for part, rows in (("events", recorder.events), ("answers", recorder.answers))
    }


def main(description: str, vectors: list[str], pattern: str, play: Play, folder_of: Callable[[str], Path]) -> int:
    """`pattern` matches what `play` can play."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", metavar="NAME", nargs="*", default=vectors)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail where the files differ")
    parser.add_argument("--folder", type=Path, help="default: its place in spec/vectors")
    parser.add_argument("--pods", type=int, default=20, help="of a seeded scenario; default: 20")
    options = parser.parse_args()
    for name in options.names:
        if not re.fullmatch(f"({pattern})({UNDER}({'|'.join(CONFIGURATIONS)}))?", name):
            parser.error(f"no story or scenario is named {name}")
    differing = 0
    for name in options.names:
        for file, text in record(name, options.pods, play).items():
            path = (options.folder or folder_of(name)) / file
            if options.check:
                same = path.exists() and path.read_text() == text
                differing += not same
                print(f"{'same' if same else 'DIFFERS'} {path}", flush=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
                print(f"wrote {path}", flush=True)
    return 1 if differing else 0


if __name__ == "__main__":
    known = "|".join([*STORIES, *(rf"{profile}-\d+" for profile in PROFILES)])
    sys.exit(main(__doc__, NAMES, known, play, lambda name: VECTORS / "profiles" if UNDER in name else VECTORS))
