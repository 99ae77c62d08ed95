#!/usr/bin/env python3
"""Write a benchmark cluster as one Kubernetes JSON List on standard output.

usage: workload.py NAME [NODES [PODS [SEED]]]        defaults: 5000 nodes, 10000 pending pods

`alibaba` reads cluster-trace-gpu-v2023's CSV files from the folder that the environment variable ALIBABA_TRACE names.
"""
from __future__ import annotations

import csv
import itertools
import json
import os
import random
import sys
import time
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
    "fleet": "a busy cluster: 20 running pods and 30 images a node, and thousands of apps, most of them small",
    "daemons": "DaemonSets: each pod is pinned to one node",
    "bound": "every pod has its own bound zonal disk, and every node an attach limit",
    "local": "every pod needs one of the static volumes that are spread over the nodes",
    "crowded": "every node is full of pods of three low priorities; ten apps of a higher one must preempt",
}


def node_name(i: int) -> str:
    return f"node-{i:06}"


def node(i: int, dice: random.Random | None) -> Object:
    name, size = node_name(i), dice.choice([4, 8, 16, 32]) if dice else 4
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


def any_rules(kinds: list[str], app: str, dice: random.Random) -> Object:
    """Six apps in ten have none of `kinds`. Half also choose a pool, or tolerate spot nodes."""
    spec = rules(dice.choice(["basic"] * 6 + kinds), app)
    pool = {"nodeSelector": {"pool": f"pool-{dice.randrange(5)}"}}
    extras: list[Object] = [{}, {}, pool, {"tolerations": [{"key": "spot", "operator": "Exists"}]}]
    return spec | dice.choice(extras)


def replica_set(app: str, namespace: str) -> Object:
    return make(
        "ReplicaSet",
        app,
        "apps/v1",
        metadata={"namespace": namespace},
        spec={
            "replicas": 0,
            "selector": {"matchLabels": {"app": app}},
            "template": {
                "metadata": {"labels": {"app": app}},
                "spec": {"containers": [{"name": "app", "image": "x"}]},
            },
        },
    )


def owned_by(app: str) -> Object:
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
    return {"ownerReferences": [owner]}


def mixed(count: int, dice: random.Random) -> Iterator[Object]:
    shapes = []
    for app in (f"app{k}" for k in range(200)):
        spec = any_rules(["anti-affinity", "affinity", "spread", "preferred"], app, dice)
        shapes.append(
            (app, dice.choice(["100m", "250m", "500m", "1", "2"]), dice.choice(["256Mi", "512Mi", "1Gi", "4Gi"]), spec)
        )
        yield replica_set(app, "default")
    for i in range(count):
        app, cpu, memory, spec = dice.choice(shapes)
        replica = pod(i, app, cpu, memory, **spec)
        replica["metadata"] |= owned_by(app)
        yield replica


def fleet_node(i: int, apps: list[str], dice: random.Random) -> Object:
    host = node(i, dice)
    host["metadata"]["labels"] |= {f"example.com/label-{k}": f"v{dice.randrange(4)}" for k in range(20)}
    host["status"]["allocatable"] |= {"cpu": "64", "memory": "256Gi"}
    host["status"]["images"] = [
        {"names": [f"example.com/{apps[k]}:1"], "sizeBytes": (50 + k % 900) * 10**6}
        for k in dice.sample(range(len(apps)), 30)
    ]
    return host


def fleet(nodes: int, count: int, dice: random.Random) -> Iterator[Object]:
    apps = [f"app{k}" for k in range(max(30, count * 3 // 10))]
    teams = [f"team{k}" for k in range(200)]
    yield from (make("Namespace", team) for team in teams)
    yield from (fleet_node(i, apps, dice) for i in range(nodes))
    shapes = []
    for app, team in zip(apps, itertools.cycle(teams)):
        spec = any_rules(["anti-affinity", "spread", "preferred", "preferred"], app, dice)
        shapes.append((app, team, f"{dice.randint(1, 40) * 50}m", f"{dice.randint(1, 32) * 128}Mi", spec))
        yield make("Service", app, metadata={"namespace": team}, spec={"clusterIP": "None", "selector": {"app": app}})
        yield replica_set(app, team)
    running = 20 * nodes
    shares = [1 / (k + 10) for k in range(len(apps))]  # A few apps are large, and most are small.
    for i, (app, team, cpu, memory, spec) in enumerate(dice.choices(shapes, shares, k=running + count)):
        replica = pod(i, app, cpu, memory, **spec)
        replica["metadata"] |= {"namespace": team} | owned_by(app)
        if i < running:
            replica["spec"]["nodeName"] = node_name(i % nodes)
        yield replica


def daemons(nodes: int, count: int) -> Iterator[Object]:
    for i in range(count):
        pinned = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node_name(i % nodes)]}]}
        yield pod(i, f"agent{i // nodes}", affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [pinned]}}})


def disk_class() -> Object:
    return make(
        "StorageClass",
        "disks",
        "storage.k8s.io/v1",
        provisioner="kubernetes.io/no-provisioner",
        volumeBindingMode="WaitForFirstConsumer",
    )


def with_disk(i: int, label: str, value: str, source: Object) -> tuple[Object, Object, Object]:
    """A free volume that reaches the nodes with this label, a claim that it would suit, and the claim's pod."""
    both = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disks"}
    reach = {"nodeSelectorTerms": [{"matchExpressions": [{"key": label, "operator": "In", "values": [value]}]}]}
    volume = make(
        "PersistentVolume",
        f"disk-{i}",
        spec=both | source | {"capacity": {"storage": "9Gi"}, "nodeAffinity": {"required": reach}},
        status={"phase": "Available"},
    )
    claim = make(
        "PersistentVolumeClaim",
        f"data-{i}",
        metadata={"namespace": "default", "annotations": {}},
        spec=both | {"resources": {"requests": {"storage": "1Gi"}}},
    )
    user = pod(i, f"db{i % 10}", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{i}"}}])
    return volume, claim, user


def bound(nodes: int, count: int) -> Iterator[Object]:
    yield disk_class()
    for i in range(nodes):
        driver = {"name": DRIVER, "nodeID": f"n{i}", "allocatable": {"count": 25}}
        yield make("CSINode", node_name(i), "storage.k8s.io/v1", spec={"drivers": [driver]})
    for i in range(count):
        volume, claim, user = with_disk(i, ZONE, f"zone-{i % 3}", {"csi": {"driver": DRIVER, "volumeHandle": f"h{i}"}})
        volume["spec"]["claimRef"] = {"namespace": "default", "name": claim["metadata"]["name"]}
        volume["status"]["phase"] = "Bound"
        claim["spec"]["volumeName"] = volume["metadata"]["name"]
        claim["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] = "yes"
        yield from (volume, claim, user)


def local(nodes: int, count: int) -> Iterator[Object]:
    yield disk_class()
    for i in range(count):
        yield from with_disk(i, HOST, node_name(i % nodes), {"local": {"path": f"/mnt/{i}"}})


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


def crowded(nodes: int, count: int, dice: random.Random) -> Iterator[Object]:
    for value in (1, 2, 3, 10):
        yield make("PriorityClass", f"p{value}", "scheduling.k8s.io/v1", value=value)
    # No two pods started in the same second, so kube-scheduler leaves no choice of victims to chance.
    for i, second in enumerate(dice.sample(range(28 * 86400), 8 * nodes)):
        started = time.strftime("%FT%TZ", time.gmtime(1_796_083_200 + second))
        running = pod(i, "batch", "500m", nodeName=node_name(i % nodes), priorityClassName=f"p{dice.randint(1, 3)}")
        yield running | {"status": {"phase": "Running", "startTime": started}}
    for i in range(count):
        yield pod(i, f"app{i % 10}", f"{500 + i % 10 * 100}m", priorityClassName="p10")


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
    if name == "fleet":
        yield from fleet(nodes, pods, dice)
        return
    yield from (node(i, dice if name == "mixed" else None) for i in range(nodes))
    if name == "mixed":
        yield from mixed(pods, dice)
    elif name == "stateful":
        yield from stateful(pods)
    elif name == "daemons":
        yield from daemons(nodes, pods)
    elif name == "bound":
        yield from bound(nodes, pods)
    elif name == "local":
        yield from local(nodes, pods)
    elif name == "crowded":
        yield from crowded(nodes, pods, dice)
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
