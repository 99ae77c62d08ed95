#!/usr/bin/env python3
"""Write a benchmark cluster as one Kubernetes JSON List on standard output.

usage: workload.py NAME [NODES [PODS [SEED]]]        defaults: 5000 nodes, 10000 pending pods

`alibaba` reads cluster-trace-gpu-v2023's CSV files from the folder that the environment variable ALIBABA_TRACE names.
"""
from __future__ import annotations

import csv
import json
import os
import random
import sys
from pathlib import Path
from typing import Any, Iterator

from scenario import DRIVER, GPU, HOST, ZONE, make

Object = dict[str, Any]

REQUIRED, PREFERRED = (f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred"))
NAMES = {
    "basic": "identical pods",
    "anti-affinity": "ten apps in turn, each at most once per host",
    "affinity": "ten apps in turn, each kept in one zone",
    "spread": "ten apps in turn, each spread strictly over zones",
    "preferred": "ten apps in turn, with soft anti-affinity and soft spreading",
    "stateful": "ten StatefulSets in turn: every pod has its own labels and its own late-binding claim",
    "mixed": "200 ReplicaSets of all those kinds, shuffled, on unlike nodes",
    "unique": "no two pods ask for the same resources",
    "unschedulable": "nine pods in ten fit nowhere",
    "alibaba": "a real GPU cluster's trace, of fixed size: whole GPUs and no deletions, so it overflows",
}


def node(i: int, dice: random.Random | None) -> Object:
    name, size = f"node-{i:06}", dice.choice([4, 8, 16, 32]) if dice else 4
    taints = [{"key": "spot", "effect": "NoSchedule"}] if dice and dice.random() < 0.2 else []
    return make(
        "Node",
        name,
        metadata={"labels": {HOST: name, ZONE: f"zone-{i % 3}", "pool": f"pool-{i % 5}"}},
        spec={"taints": taints},
        status={"allocatable": {"cpu": str(size), "memory": f"{size * 8}Gi", "pods": "110"}},
    )


def rules(kind: str, app: str) -> Object:
    same = {"labelSelector": {"matchLabels": {"app": app}}}
    apart = {"affinity": {"podAntiAffinity": {REQUIRED: [same | {"topologyKey": HOST}]}}}
    zones = same | {"topologyKey": ZONE, "maxSkew": 1}
    specs: dict[str, Object] = {
        "anti-affinity": apart,
        "stateful": apart,
        "affinity": {"affinity": {"podAffinity": {REQUIRED: [same | {"topologyKey": ZONE}]}}},
        "spread": {"topologySpreadConstraints": [zones | {"whenUnsatisfiable": "DoNotSchedule"}]},
        "preferred": {
            "affinity": {
                "podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": same | {"topologyKey": HOST}}]}
            },
            "topologySpreadConstraints": [zones | {"whenUnsatisfiable": "ScheduleAnyway"}],
        },
    }
    return specs.get(kind, {})


def pod(i: int, app: str, cpu: str = "100m", memory: str = "500Mi", **spec: Any) -> Object:
    container = {
        "name": "app",
        "image": f"example.com/{app}:1",
        "resources": {"requests": {"cpu": cpu, "memory": memory}},
    }
    return make(
        "Pod",
        f"{app}-{i:07}",
        metadata={"namespace": "default", "labels": {"app": app}},
        spec={"containers": [container], **spec},
    )


def mixed(count: int, dice: random.Random) -> Iterator[Object]:
    shapes = []
    for app in (f"app{k}" for k in range(200)):
        spec = rules(dice.choice(["basic"] * 6 + ["anti-affinity", "affinity", "spread", "preferred"]), app)
        spec |= dice.choice(
            [
                {},
                {},
                {"nodeSelector": {"pool": f"pool-{dice.randrange(5)}"}},
                {"tolerations": [{"key": "spot", "operator": "Exists"}]},
            ]
        )
        shapes.append(
            (app, dice.choice(["100m", "250m", "500m", "1", "2"]), dice.choice(["256Mi", "512Mi", "1Gi", "4Gi"]), spec)
        )
        yield make(
            "ReplicaSet",
            app,
            "apps/v1",
            metadata={"namespace": "default"},
            spec={
                "replicas": 0,
                "selector": {"matchLabels": {"app": app}},
                "template": {
                    "metadata": {"labels": {"app": app}},
                    "spec": {"containers": [{"name": "app", "image": "x"}]},
                },
            },
        )
    for i in range(count):
        app, cpu, memory, spec = dice.choice(shapes)
        replica = pod(i, app, cpu, memory, **spec)
        replica["metadata"]["ownerReferences"] = [
            {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
        ]
        yield replica


def stateful(count: int) -> Iterator[Object]:
    yield make(
        "StorageClass", "zonal", "storage.k8s.io/v1", provisioner=DRIVER, volumeBindingMode="WaitForFirstConsumer"
    )
    for i in range(count):
        app = f"app{i % 10}"
        yield make(
            "PersistentVolumeClaim",
            f"data-{i}",
            metadata={"namespace": "default"},
            spec={
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": "zonal",
                "resources": {"requests": {"storage": "1Gi"}},
            },
        )
        replica = pod(
            i,
            app,
            volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{i}"}}],
            **rules("stateful", app),
        )
        replica["metadata"]["labels"]["statefulset.kubernetes.io/pod-name"] = replica["metadata"]["name"]
        yield replica


def alibaba() -> Iterator[Object]:
    def rows(name: str) -> Iterator[dict[str, str]]:
        return csv.DictReader(Path(os.environ["ALIBABA_TRACE"], name).read_text().splitlines())

    for row in rows("openb_node_list_all_node.csv"):
        yield make(
            "Node",
            row["sn"],
            metadata={"labels": {HOST: row["sn"], "model": row["model"]}},
            status={
                "allocatable": {
                    "cpu": f"{row['cpu_milli']}m",
                    "memory": f"{row['memory_mib']}Mi",
                    "pods": "110",
                    GPU: row["gpu"],
                }
            },
        )
    for i, row in enumerate(rows("openb_pod_list_gpuspec33.csv")):
        task = pod(i, "task", f"{row['cpu_milli']}m", f"{row['memory_mib']}Mi")
        task["spec"]["containers"][0]["resources"]["limits"] = {GPU: row["num_gpu"]}
        if row["gpu_spec"]:
            models = {"key": "model", "operator": "In", "values": row["gpu_spec"].split("|")}
            task["spec"]["affinity"] = {
                "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [models]}]}}
            }
        yield task


def workload(name: str, nodes: int = 5000, pods: int = 10000, seed: int = 1) -> Iterator[Object]:
    if name == "alibaba":
        yield from alibaba()
        return
    dice = random.Random(seed)
    yield from (node(i, dice if name == "mixed" else None) for i in range(nodes))
    if name == "mixed":
        yield from mixed(pods, dice)
    elif name == "stateful":
        yield from stateful(pods)
    elif name == "unique":
        yield from (pod(i, "app", f"{dice.randint(50, 400)}m", f"{100_000 + i}Ki") for i in range(pods))
    elif name == "unschedulable":
        yield from (pod(i, "huge", "9") if i % 10 else pod(i, "app") for i in range(pods))
    else:
        apps = 1 if name == "basic" else 10
        yield from (pod(i, f"app{i % apps}", **rules(name, f"app{i % apps}")) for i in range(pods))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in NAMES:
        sys.exit(__doc__ + "".join(f"\n  {name:14} {what}" for name, what in NAMES.items()))
    if sys.argv[1] == "alibaba" and "ALIBABA_TRACE" not in os.environ:
        sys.exit("set ALIBABA_TRACE to the folder that holds the trace's CSV files")
    print(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": list(workload(sys.argv[1], *map(int, sys.argv[2:])))})
    )
