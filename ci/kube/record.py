#!/usr/bin/env python3
"""Record what the real kube-scheduler answers, as NAME.events.jsonl and NAME.answers.jsonl.

A NAME is a story of stories.py, or PROFILE-SEED with a profile of scenario.py: local, topology, volumes or all.
With no NAME, it records all the test vectors.
"""
from __future__ import annotations

import argparse
import copy
import json
import re
import sys
import time
from pathlib import Path

from lab import Lab, Object, collection, wait_for
from scenario import PROFILES, Scenario
from stories import STORIES

VECTORS = Path(__file__).resolve().parents[2] / "spec" / "vectors"
SETTLE_SECONDS = 0.15  # kube-scheduler's informers are not ordered against each other.
NO_VOLUMES = {"disabled": [{"name": "VolumeBinding"}]}
ASK_ONLY = {"postFilter": {"disabled": [{"name": "*"}]}, "reserve": NO_VOLUMES, "preBind": NO_VOLUMES}
# Only these lines of its log are parsed: some others are not valid JSON.
TELLING = re.compile(rb'"msg":"(Calculated node|Successfully bound|Unable to schedule|Status after running PreEnqueue)')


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
    return obj


class Recorder:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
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

    def ask(self, pod: Object, bind: bool = False) -> Object | None:
        """Offers the pod and notes the verdict. Then deletes it, or binds it to the first by name of its best nodes."""
        if not self.answers:
            profile = {"schedulerName": "default-scheduler", "plugins": ASK_ONLY}
            self.lab.start_scheduler("-v=10", "--logging-format=json", percentageOfNodesToScore=100, profiles=[profile])
        time.sleep(SETTLE_SECONDS)
        self.record("ADDED", pod)
        name = f"{pod['metadata'].get('namespace', 'default')}/{pod['metadata']['name']}"
        answer: Object = {"pod": name, "scores": {}}
        wait_for(lambda: self.read_verdict(pod, answer), f"a verdict on {name}", 60, every=0.004)
        self.answers.append(answer)
        self.apply("DELETED", pod)
        if not (bind and answer["scores"]):
            self.events.append({"type": "DELETED", "object": self.events[-1]["object"]})
            return None
        time.sleep(SETTLE_SECONDS / 3)
        bound = copy.deepcopy(pod)
        bound["spec"]["nodeName"] = max(sorted(answer["scores"]), key=lambda node: answer["scores"][node] or 0)
        self.events.append({"type": "MODIFIED", "object": self.apply("ADDED", bound)})
        return bound

    def play_story(self, name: str) -> None:
        for step in STORIES[name]():
            change, obj = step if isinstance(step, tuple) else ("ADDED", step)
            if change == "EXPECT":
                self.expect(obj)
            elif obj["kind"] == "Pod" and "nodeName" not in obj["spec"]:
                self.ask(obj)
            else:
                self.record(change, obj)

    def play_scenario(self, profile: str, seed: int, pods: int) -> None:
        scenario = Scenario(profile, seed)
        for event in scenario.opening():
            self.record(*event)
            scenario.note(*event)
        for _ in range(pods):
            if bound := self.ask(scenario.pod(), bind=True):
                scenario.note("ADDED", bound)
            for _ in range(scenario.pick(0, 0, 1, 1, 3)):
                for event in scenario.change():
                    self.record(*event)
                    scenario.note(*event)


def record(name: str, pods: int) -> dict[str, str]:
    """The text of the two files, by name."""
    with Lab() as lab:
        recorder = Recorder(lab)
        if name in STORIES:
            recorder.play_story(name)
        else:
            profile, seed = name.split("-")
            recorder.play_scenario(profile, int(seed), pods)
    return {
        f"{name}.{part}.jsonl": "".join(json.dumps(row, separators=(",", ":"), sort_keys=True) + "\n" for row in rows)
        for part, rows in (("events", recorder.events), ("answers", recorder.answers))
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="NAME", nargs="*", default=[*STORIES, *(f"{p}-1" for p in PROFILES)])
    parser.add_argument("--check", action="store_true", help="write nothing, and fail where the files differ")
    parser.add_argument("--folder", type=Path, default=VECTORS, help="default: spec/vectors")
    parser.add_argument("--pods", type=int, default=20, help="of a seeded scenario; default: 20")
    options = parser.parse_args()
    for name in options.names:
        profile, _, seed = name.partition("-")
        if name not in STORIES and not (profile in PROFILES and seed.isdigit()):
            parser.error(f"no story or scenario is named {name}")
    differing = 0
    for name in options.names:
        for file, text in record(name, options.pods).items():
            path = options.folder / file
            if options.check:
                same = path.exists() and path.read_text() == text
                differing += not same
                print(f"{'same' if same else 'DIFFERS'} {path}", flush=True)
            else:
                options.folder.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
                print(f"wrote {path}", flush=True)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
