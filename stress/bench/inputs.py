"""Write the files that the benchmarks read."""
from __future__ import annotations

import functools
import json
import random
import uuid
from itertools import islice
from pathlib import Path
from typing import Callable, Iterable, Iterator

import yaml  # type: ignore[import]

import workload as w
from scenario import HOST
from workload import Object, workload

WHEN = "2024-05-01T12:00:00Z"
# The 2018 caches and ten times the size would take too long on these.
HEAVY = ("fleet", "daemons", "bound", "local")
ONE_SIZE = ("alibaba", *HEAVY)
UNCROWDED = ("basic", "mixed", "fleet")  # Timed with --preempt and without. No pod preempts on them.


def running(nodes: int) -> Iterator[Object]:
    """Thirty pods on each node, in apps of a hundred. One app in five keeps its pods on different hosts."""
    for i in range(30 * nodes):
        app = f"old{i // 100}"
        yield w.pod(i, app, nodeName=w.node_name(i % nodes), **w.rules("" if i // 100 % 5 else "anti-affinity", app))


def hopeless(pods: int) -> Iterator[Object]:
    return (w.pod(i, "huge", "9", f"{100_000 + i}Ki") for i in range(pods))


def managed(value: object) -> Object:
    """The entry that server-side apply keeps for a value."""
    if isinstance(value, list):
        return {f'k:{{"name":"{i}"}}': {".": {}} | managed(item) for i, item in enumerate(value[:10])}
    return {f"f:{key}": managed(item) for key, item in value.items()} if isinstance(value, dict) else {}


def conditions(*kinds: str) -> list[Object]:
    return [{"type": kind, "status": "True", "lastProbeTime": None, "lastTransitionTime": WHEN} for kind in kinds]


def fattened(i: int, lean: Object) -> Object:
    """Adds what a live cluster's objects carry, most of which scheduling does not read."""
    if lean["kind"] == "Node":
        lean["status"] |= {
            "capacity": dict(lean["status"]["allocatable"]),
            "conditions": conditions("MemoryPressure", "DiskPressure", "PIDPressure", "Ready"),
            "images": [
                {"names": [f"example.com/app{k}@sha256:{k:064x}", f"example.com/app{k}:1"], "sizeBytes": 10**8 + k}
                for k in range(i % 50, i % 50 + 30)
            ],
        }
    elif lean["kind"] == "Pod":
        token = f"kube-api-access-{i:05x}"
        lean["spec"]["containers"][0] |= {
            "env": [{"name": f"SETTING_{k}", "value": f"https://service-{k}.example.com/{i}"} for k in range(12)],
            "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}],
            "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 10},
            "volumeMounts": [{"name": token, "readOnly": True, "mountPath": "/var/run/secrets/kubernetes.io"}],
        }
        lean["spec"] |= {
            "volumes": [{"name": token, "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}],
            "tolerations": [
                {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute"}
                for key in ("not-ready", "unreachable")
            ],
        }
        lean["status"] = {"phase": "Pending", "conditions": conditions("Initialized", "Ready", "ContainersReady")}
    fields = [{"manager": "example", "operation": "Update", "time": WHEN, "fieldsV1": managed(lean)}]
    lean["metadata"] |= {"uid": str(uuid.UUID(int=i)), "creationTimestamp": WHEN, "managedFields": fields}
    return lean


def fleet(nodes: int, pods: int) -> tuple[list[Object], list[Object]]:
    """Its cluster, and its pending pods."""
    objects = list(workload("fleet", nodes, pods))
    return objects[:-pods], objects[-pods:]


def renamed(original: Object, name: str, **spec: object) -> Object:
    return original | {"metadata": original["metadata"] | {"name": name}, "spec": original["spec"] | spec}


def event(kind: str, subject: Object) -> Object:
    return {"type": kind, "object": subject}


def node_events(cluster: list[Object]) -> Iterator[Object]:
    """A new node joins and an old one leaves, and then the reverse. The new one is not ready, so it gets no pod."""
    nodes = [each for each in cluster if each["kind"] == "Node"]
    for old in random.Random(1).sample(nodes, len(nodes)):
        name = old["metadata"]["name"] + "-new"
        new = renamed(old, name, taints=[{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}])
        new["metadata"]["labels"] = old["metadata"]["labels"] | {HOST: name}
        yield from (event("ADDED", new), event("DELETED", old), event("DELETED", new), event("ADDED", old))


def pod_events(cluster: list[Object]) -> Iterator[Object]:
    """A running pod is deleted, and one like it starts on another node."""
    dice, pods = random.Random(1), [each for each in cluster if each["kind"] == "Pod"]
    for old in dice.sample(pods, len(pods)):
        new = renamed(old, old["metadata"]["name"] + "-new", nodeName=dice.choice(pods)["spec"]["nodeName"])
        yield from (event("DELETED", old), event("ADDED", new))


def traffic(cluster: list[Object]) -> Iterator[Object]:
    """One event in 200 is a node's, and the rest are running pods'."""
    nodes = node_events(cluster)
    for i, each in enumerate(pod_events(cluster), 1):
        yield each
        if i % 199 == 0:
            yield next(nodes)


def questions(cluster: list[Object], pending: list[Object]) -> Iterator[Object]:
    """For `ecache replay`: the cluster, and then pending pods with an event between each two."""
    yield from (event("ADDED", each) for each in cluster)
    for pod, between in zip(pending, traffic(cluster)):
        yield from (event("ADDED", pod), between)


def text_of(name: str, objects: Iterable[Object]) -> str:
    if name.endswith(".jsonl"):
        return "".join(json.dumps(each) + "\n" for each in objects)
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)}, separators=(",", ":"))
    return str(yaml.dump(json.loads(text), Dumper=yaml.CSafeDumper)) if name.endswith(".yaml") else text


def write_file(folder: Path, name: str, objects: Callable[[], Iterable[Object]]) -> None:
    """Leaves alone a file that is newer than the scripts that make it."""
    path, partial = folder / name, folder / "partial"
    if path.exists() and path.stat().st_mtime > max(Path(f).stat().st_mtime for f in (__file__, w.__file__)):
        return
    partial.write_text(text_of(name, objects()))
    partial.rename(path)


def all_different(objects: Iterable[Object]) -> Iterator[Object]:
    """Each pending pod asks for an amount of memory of its own, so that no two share their victims."""
    for i, each in enumerate(objects):
        if each["kind"] == "Pod" and "nodeName" not in each["spec"]:
            each["spec"]["containers"][0]["resources"]["requests"]["memory"] = f"{100_000 + i}Ki"
        yield each


def write_crowded(folder: Path, nodes: int, pods: int) -> None:
    write_file(folder, "crowded.json", lambda: workload("crowded", nodes, pods))
    write_file(folder, "crowded-unique.json", lambda: all_different(workload("crowded", nodes, pods // 5)))


def write(folder: Path, names: list[str], nodes: int, pods: int, *, everything: bool) -> None:
    """The named workloads, or `everything`."""
    file = functools.partial(write_file, folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        file(f"{name}.json", lambda: workload(name, nodes, pods))
        if everything and name not in ONE_SIZE:
            file(f"large-{name}.json", lambda: workload(name, 10 * nodes, 10 * pods))
    if "fleet" in names:
        made = functools.cache(lambda: fleet(nodes, pods))
        file("fleet-nodes.jsonl", lambda: islice(node_events(made()[0]), pods))
        file("fleet-pods.jsonl", lambda: islice(pod_events(made()[0]), pods))
        file("fleet-traffic.jsonl", lambda: islice(traffic(made()[0]), 2 * pods))
        file("fleet-questions.jsonl", lambda: questions(made()[0], made()[1][:pods // 5]))
        file("fleet-first.jsonl", lambda: made()[1][:1])
    if not everything:
        return
    for name in ("affinity", "anti-affinity"):
        file(f"small-{name}.json", lambda: workload(name, nodes // 10, pods // 10))
    file("ten-nodes.json", lambda: workload("spread", 10, 20))
    file("nodes.json", lambda: workload("basic", nodes, 0))
    file("running.json", lambda: running(nodes))
    file("hopeless.json", lambda: hopeless(pods))
    file("parked.json", lambda: hopeless(pods // 5))
    file("fitting.json", lambda: workload("basic", 0, pods * 3 // 2))
    file("mixed.yaml", lambda: workload("mixed", nodes // 5, pods // 5))
    for name in ("fat.json", "fat.yaml"):
        file(name, lambda: (fattened(i, o) for i, o in enumerate(workload("mixed", nodes // 20, pods // 10))))
