"""Applies upgrades and new applications under the real controllers and kube-scheduler, and checks that `schedule` foretells
how each ends.  usage: upgrades.py PROGRAM

Each story has a namespace and three nodes of four CPUs to itself. Every pod that gets a node is made ready.
"""
from __future__ import annotations

import json
import subprocess
import sys
import time
from collections import Counter
from typing import Any, NamedTuple

from lab import Lab, Object
from scenario import HOST, make

VERSIONS = {"Job": "batch/v1", "ReplicationController": "v1"}
DUMP = "nodes,namespaces,pods,services,rs,sts,pv,pvc,storageclasses,priorityclasses"
PORT = {"ports": [{"containerPort": 80, "hostPort": 80}]}
APART = {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
    {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": "w"}}}]}}}
SURGE = {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}


class Story(NamedTuple):
    kind: str
    before: dict[str, Any] | None  # Arguments of manifest().
    change: dict[str, Any]


STORIES = {
    "unchanged": Story("Deployment", {"replicas": 3, "cpu": "3"}, {}),
    "no-room-to-surge": Story("Deployment", {"replicas": 3, "cpu": "3"}, {"image": "app:2"}),
    "only-env-changes": Story("Deployment", {"replicas": 3, "pod": APART}, {"box": {"env": [{"name": "A"}]}}),
    "env-is-removed": Story("Deployment", {"replicas": 3, "pod": APART, "box": {"env": [{"name": "A"}]}}, {"box": {}}),
    "one-may-be-down": Story("Deployment", {"replicas": 6, "cpu": "2"}, {"image": "app:2"}),
    "stuck-part-way": Story("Deployment", {"replicas": 8, "cpu": "1"}, {"cpu": "3"}),
    "recreate": Story("Deployment", {"replicas": 3, "cpu": "3", "strategy": {"type": "Recreate"}}, {"cpu": "4"}),
    "more-replicas": Story("Deployment", {"replicas": 2, "cpu": "3"}, {"replicas": 5}),
    "more-and-huge": Story("Deployment", {"replicas": 2}, {"replicas": 4, "cpu": "64"}),
    "fewer-and-larger": Story("Deployment", {"replicas": 3, "cpu": "3"}, {"replicas": 1, "cpu": "4"}),
    "a-stuck-one-is-mended": Story("Deployment", {"replicas": 2, "cpu": "64"}, {"cpu": "1"}),
    "new-deployment": Story("Deployment", None, {"replicas": 5, "pod": APART}),
    "set-raised": Story("StatefulSet", {"replicas": 3}, {"cpu": "64"}),
    "set-fills-its-nodes": Story("StatefulSet", {"replicas": 3, "cpu": "3"}, {"cpu": "4"}),
    "set-partition": Story("StatefulSet", {"replicas": 3}, {"cpu": "2", "updateStrategy": {"rollingUpdate": {"partition": 2}}}),
    "set-on-delete": Story("StatefulSet", {"replicas": 2, "updateStrategy": {"type": "OnDelete"}}, {"cpu": "64"}),
    "set-shrinks": Story("StatefulSet", {"replicas": 3, "cpu": "3"}, {"replicas": 1, "image": "app:2"}),
    "new-ordered-set": Story("StatefulSet", None, {"replicas": 6, "cpu": "3"}),
    "new-parallel-set": Story("StatefulSet", None, {"replicas": 6, "cpu": "3", "podManagementPolicy": "Parallel"}),
    "daemon-keeps-its-port": Story("DaemonSet", {"box": PORT}, {"image": "app:2"}),
    "daemon-surges-on-its-port": Story("DaemonSet", {"box": PORT, **SURGE}, {"image": "app:2"}),
    "daemon-surges": Story("DaemonSet", {"cpu": "2", **SURGE}, {"image": "app:2"}),
    "daemon-raised": Story("DaemonSet", {}, {"cpu": "64"}),
    "new-daemon": Story("DaemonSet", None, {"cpu": "64"}),
    "replica-set-keeps-its-pods": Story("ReplicaSet", {"replicas": 2}, {"replicas": 3, "cpu": "64"}),
    "new-controller": Story("ReplicationController", None, {"replicas": 4, "cpu": "3"}),
    "wider-job": Story("Job", {"parallelism": 2, "completions": 5, "cpu": "3"}, {"parallelism": 9}),
    "new-job": Story("Job", None, {"parallelism": 4, "completions": 4, "completionMode": "Indexed", "cpu": "2"}),
}


def manifest(kind: str, story: str, cpu: str = "1", image: str = "app:1", box: Object | None = None,
             pod: Object | None = None, **spec: Any) -> Object:
    container = {"name": "c", "image": image, "resources": {"requests": {"cpu": cpu}}, **(box or {})}
    template: Object = {"containers": [container], "nodeSelector": {"story": story}, **(pod or {})}
    if kind == "Job":
        template["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"app": "w"} if kind == "ReplicationController" else {"matchLabels": {"app": "w"}}
    spec["template"] = {"metadata": {"labels": {"app": "w"}}, "spec": template}
    return make(kind, "w", VERSIONS.get(kind, "apps/v1"), metadata={"namespace": story}, spec=spec)


def apply(lab: Lab, manifests: list[Object]) -> list[Object]:
    """Stands in for the kubelets until nothing changes, and returns the pods."""
    (lab.dir / "apply.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests}))
    lab.kubectl("apply", "-f", str(lab.dir / "apply.json"))
    versions, changed_at = set(), time.monotonic()
    while time.monotonic() < changed_at + 15:  # kube-scheduler backs off for up to 10 s.
        pods: list[Object] = lab.call("GET", "/api/v1/pods")["items"]
        for pod in pods:
            metadata = pod["metadata"]
            path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
            if metadata["resourceVersion"] not in versions:
                versions.add(metadata["resourceVersion"])
                changed_at = time.monotonic()
            if "deletionTimestamp" in metadata:
                lab.send("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
            elif "nodeName" in pod["spec"] and pod["status"]["phase"] != "Running":
                ready = {"type": "Ready", "status": "True", "lastTransitionTime": metadata["creationTimestamp"]}
                lab.send("PATCH", path + "/status", {"status": {"phase": "Running", "conditions": [ready]}})
        time.sleep(.3)
    return pods


def foretold(program: str, story: str, *files: bytes) -> Counter[str]:
    done = subprocess.run([program, "schedule", "-o", "json", "-"], input=b"\n".join(files), capture_output=True)
    assert done.returncode < 2, done.stderr
    rows = [row for row in map(json.loads, done.stdout.splitlines()) if row["pod"].startswith(story + "/")]
    return Counter("placed" if row["node"] else "pending" for row in rows)


def main(program: str) -> int:
    before = [manifest(s.kind, name, **s.before) for name, s in STORIES.items() if s.before is not None]
    after = [manifest(s.kind, name, **((s.before or {}) | s.change)) for name, s in STORIES.items()]
    with Lab() as lab:
        lab.create_all(make("Namespace", name) for name in STORIES)
        lab.create_all(make("Node", f"{name}-{i}", metadata={"labels": {HOST: f"{name}-{i}", "story": name}},
                            status={"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}})
                       for name in STORIES for i in range(3))
        lab.start_controllers("deployment,replicaset,replicationcontroller,statefulset,daemonset,job")
        lab.start_scheduler()
        ran = {pod["metadata"]["uid"] for pod in apply(lab, before) if "nodeName" in pod["spec"]}
        dumps = [lab.kubectl("get", kinds, "-A", "-o", "json") for kinds in (DUMP, DUMP + ",deploy,ds,jobs,rc")]
        pods = [pod for pod in apply(lab, after) if pod["metadata"]["uid"] not in ran]

    failures = 0
    for story, wanted in zip(STORIES, after):
        real = Counter("placed" if "nodeName" in pod["spec"] else "pending"
                       for pod in pods if pod["metadata"]["namespace"] == story)
        ours = [foretold(program, story, dump, json.dumps(wanted).encode()) for dump in dumps]
        agrees = all(outcome == real for outcome in ours)
        failures += not agrees
        print(f"{'ok' if agrees else 'WRONG':5} {story}: {dict(real)}", *[] if agrees else ours)
    print(f"{len(STORIES) - failures} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
