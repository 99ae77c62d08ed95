"""Write the files that the benchmarks read."""
from __future__ import annotations

import json
import uuid
from pathlib import Path
from typing import Callable, Iterable, Iterator

import yaml  # type: ignore[import]

import workload as w
from workload import Object, workload

WHEN = "2024-05-01T12:00:00Z"
# The 2018 caches and ten times the size would take too long on these.
HEAVY = ("fleet", "daemons", "bound", "local")
ONE_SIZE = ("alibaba", *HEAVY)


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


def write(folder: Path, names: list[str], nodes: int, pods: int) -> None:
    """Leaves alone each file that is newer than the scripts that make it."""

    def file(name: str, objects: Callable[[], Iterable[Object]]) -> None:
        path, partial = folder / name, folder / "partial"
        if path.exists() and path.stat().st_mtime > max(Path(f).stat().st_mtime for f in (__file__, w.__file__)):
            return
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects())}, separators=(",", ":"))
        partial.write_text(yaml.dump(json.loads(text), Dumper=yaml.CSafeDumper) if path.suffix == ".yaml" else text)
        partial.rename(path)

    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        file(f"{name}.json", lambda: workload(name, nodes, pods))
        if name not in ONE_SIZE:
            file(f"large-{name}.json", lambda: workload(name, 10 * nodes, 10 * pods))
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
