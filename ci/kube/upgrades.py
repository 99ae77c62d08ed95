"""Applies upgrades and new applications under the real controllers and kube-scheduler, and checks that `schedule`
foretells how each ends.  usage: upgrades.py PROGRAM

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
DUMPS = (DUMP, DUMP + ",deploy,ds,jobs,rc", DUMP + ",deploy,ds,jobs,rc,controllerrevisions")
PORT = {"ports": [{"containerPort": 80, "hostPort": 80}]}
APART = {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
    {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": "w"}}}]}}}
SURGE = {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}
# As charts write them: with fields that the API server drops, fills in or spells another way.
CHART_BOX: Object = {
    "args": [], "tty": False, "securityContext": {}, "imagePullPolicy": "", "workingDir": None,
    "resources": {"requests": {"cpu": 3, "memory": "0.5Gi"}, "limits": {}},
    "ports": [{"name": "http", "containerPort": 80, "hostPort": 0}],
    "env": [{"name": "A", "value": ""}, {"name": "B", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "C", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}],
    "livenessProbe": {"httpGet": {"port": "http"}, "initialDelaySeconds": 0, "timeoutSeconds": 0},
    "readinessProbe": {"grpc": {"port": 80}}, "lifecycle": {"preStop": {"httpGet": {"port": 80}}},
    "volumeMounts": [{"name": "a", "mountPath": "/a", "readOnly": False, "subPath": ""}]}
CHART_POD: Object = {
    "hostNetwork": False, "affinity": {}, "tolerations": [], "imagePullSecrets": None, "priorityClassName": "",
    "serviceAccountName": "w", "automountServiceAccountToken": False, "securityContext": {"runAsUser": 0},
    "volumes": [{"name": "a", "configMap": {"name": "a"}}, {"name": "b", "emptyDir": {"sizeLimit": "1024Mi"}},
                {"name": "c", "hostPath": {"path": "/c"}}, {"name": "d"}, {"name": "e", "secret": {"secretName": "e"}},
                {"name": "f", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}}]}
CHART = {"box": CHART_BOX, "pod": CHART_POD}
FULL = {"replicas": 3, "cpu": "3"}
CLAIMS = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {
    "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}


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
    "stuck-part-way": Story("Deployment", {"replicas": 5, "cpu": "100m"}, {"cpu": "3"}),
    "recreate": Story("Deployment", {"replicas": 3, "cpu": "3", "strategy": {"type": "Recreate"}}, {"cpu": "4"}),
    "more-replicas": Story("Deployment", {"replicas": 2, "cpu": "3"}, {"replicas": 5}),
    "more-and-huge": Story("Deployment", {"replicas": 2}, {"replicas": 4, "cpu": "64"}),
    "fewer-and-larger": Story("Deployment", {"replicas": 3, "cpu": "3"}, {"replicas": 1, "cpu": "4"}),
    "a-stuck-one-is-mended": Story("Deployment", {"replicas": 2, "cpu": "64"}, {"cpu": "1"}),
    "new-deployment": Story("Deployment", None, {"replicas": 5, "pod": APART}),
    "set-raised": Story("StatefulSet", {"replicas": 3}, {"cpu": "64"}),
    "set-fills-its-nodes": Story("StatefulSet", {"replicas": 3, "cpu": "3"}, {"cpu": "4"}),
    "set-partition": Story("StatefulSet", {"replicas": 3},
                           {"cpu": "2", "updateStrategy": {"rollingUpdate": {"partition": 2}}}),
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
    "chart-deployment": Story("Deployment", {"replicas": 3, **CHART}, {}),
    "chart-set": Story("StatefulSet", {"replicas": 3, **CHART}, {}),
    "chart-daemon": Story("DaemonSet", CHART, {}),
    "chart-job": Story("Job", CHART, {}),
    "false-is-added": Story("Deployment", FULL, {"box": {"securityContext": {"allowPrivilegeEscalation": False}}}),
    "zero-is-added": Story("Deployment", FULL, {"box": {"securityContext": {"runAsUser": 0}}}),
    "back-to-a-default": Story("Deployment", {**FULL, "pod": {"terminationGracePeriodSeconds": 5}}, {"pod": {}}),
    "old-pods-are-pending": Story("Deployment", {"replicas": 5, "cpu": "3"}, {"image": "app:2"}),
    "stuck-daemon-is-mended": Story("DaemonSet", {"cpu": "64"}, {"cpu": "1"}),
    "stuck-daemon-stays-so": Story("DaemonSet", {"cpu": "64"}, {"cpu": "65"}),
    "stuck-set-stays-so": Story("StatefulSet", {"replicas": 2, "cpu": "64"}, {"cpu": "1"}),
    "parallel-set-is-mended": Story("StatefulSet", {"replicas": 2, "cpu": "64", "podManagementPolicy": "Parallel"},
                                    {"cpu": "1"}),
    "set-grows-and-changes": Story("StatefulSet", {"replicas": 2, "cpu": "3"}, {"replicas": 4, "image": "app:2"}),
    "set-keeps-its-volumes": Story("StatefulSet", {"replicas": 2, **CLAIMS}, {"cpu": "3"}),
    "set-runs-out-of-volumes": Story("StatefulSet", {"replicas": 1, **CLAIMS}, {"replicas": 4}),
}


def manifest(kind: str, story: str, cpu: str = "1", image: str = "app:1", box: Object | None = None,
             pod: Object | None = None, **spec: Any) -> Object:
    container = {"name": "c", "image": image, "resources": {"requests": {"cpu": cpu}}, **(box or {})}
    template: Object = {"containers": [container], "nodeSelector": {"story": story}, **(pod or {})}
    if kind == "Job":
        template["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"app": "w"} if kind == "ReplicationController" else {"matchLabels": {"app": "w"}}
    if "volumeClaimTemplates" in spec:
        spec["volumeClaimTemplates"] = [claim | {"spec": claim["spec"] | {"storageClassName": story}}
                                        for claim in spec["volumeClaimTemplates"]]
    spec["template"] = {"metadata": {"labels": {"app": "w"}}, "spec": template}
    return make(kind, "w", VERSIONS.get(kind, "apps/v1"), metadata={"namespace": story}, spec=spec)


def volume(story: str, number: int) -> Object:
    """Both of a story's volumes are on its first node."""
    term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": [f"{story}-0"]}]}
    return make("PersistentVolume", f"{story}-{number}", spec={
        "storageClassName": story, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
        "local": {"path": f"/{number}"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}})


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
        lab.create_all(volume(name, i) for name, s in STORIES.items() for i in range(2)
                       if "volumeClaimTemplates" in (s.before or {}))
        lab.start_controllers("deployment,replicaset,replicationcontroller,statefulset,daemonset,job,"
                              "persistentvolume-binder")
        lab.start_scheduler()
        ran = {pod["metadata"]["uid"] for pod in apply(lab, before) if "nodeName" in pod["spec"]}
        dumps = [lab.kubectl("get", kinds, "-A", "-o", "json") for kinds in DUMPS]
        pods = [pod for pod in apply(lab, after) if pod["metadata"]["uid"] not in ran]
        later_dumps = [lab.kubectl("get", kinds, "-A", "-o", "json") for kinds in DUMPS]

    failures = 0
    for story, wanted in zip(STORIES, after):
        real = Counter("placed" if "nodeName" in pod["spec"] else "pending"
                       for pod in pods if pod["metadata"]["namespace"] == story)
        ours = [foretold(program, story, dump, json.dumps(wanted).encode()) for dump in dumps]
        # A dump by itself, even of a stuck rollout, asks only for the pods that are pending in it.
        alone = [foretold(program, story, dump) for dump in later_dumps]
        agrees = ours == [real] * len(DUMPS) and alone == [Counter(pending=real["pending"])] * len(DUMPS)
        failures += not agrees
        print(f"{'ok' if agrees else 'WRONG':5} {story}: {dict(real)}", *[] if agrees else ours + alone)
    print(f"{len(STORIES) - failures} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
