"""The objects of the live tests, and `ecache serve` started against a lab with the least RBAC."""
from __future__ import annotations

import random
import subprocess
from pathlib import Path

from lab import Lab, Object
from scenario import HOST, ZONE, make
from workload import REQUIRED, rules

RBAC = Path(__file__).parents[2] / "spec/examples/rbac.yaml"
PLAIN = ["basic"] * 4 + ["preferred", "spread", "anti-affinity", "follower", "port", "pool", "spot"]
LOCAL = make(
    "StorageClass",
    "local",
    "storage.k8s.io/v1",
    provisioner="kubernetes.io/no-provisioner",
    volumeBindingMode="WaitForFirstConsumer",
)


def node(i: int, pool: str, cpus: int) -> Object:
    name = f"node-{i:04}"
    return make(
        "Node",
        name,
        metadata={"labels": {HOST: name, ZONE: f"zone-{i % 3}", "pool": pool}},
        spec={"taints": [{"key": "spot", "effect": "NoSchedule"}] if i % 7 == 6 else []},
        status={"allocatable": {"cpu": f"{cpus * 1000}m", "memory": "64Gi", "pods": "110"}},
    )


def pod(name: str, app: str, millis: int, scheduler: str = "ecache", /, **spec: object) -> Object:
    container = {"name": "app", "image": "example.com/app:1", "resources": {"requests": {"cpu": f"{millis}m"}}}
    return make(
        "Pod",
        name,
        metadata={"namespace": "default", "labels": {"app": app}},
        spec={"schedulerName": scheduler, "containers": [container], **spec},
    )


def anchor(k: int) -> Object:
    """The pod whose zone a follower must share."""
    return pod(f"anchor-{k}", f"anchor-{k}", 0, nodeName=f"node-{k:04}")


def mixed_pod(name: str, kind: str, dice: random.Random, scheduler: str = "ecache") -> Object:
    k = dice.randrange(3)
    app = f"{kind}-{k}"
    leader = {"labelSelector": {"matchLabels": {"app": f"anchor-{k}"}}, "topologyKey": ZONE}
    specs: dict[str, Object] = {
        "spread": rules(kind, app) | {"nodeSelector": {"pool": "steady"}},
        "follower": {"affinity": {"podAffinity": {REQUIRED: [leader]}}},
        "pool": {"nodeSelector": {"pool": "changing"}},
        "spot": {"tolerations": [{"key": "spot", "operator": "Exists"}]},
        "volume": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]},
    }
    millis = {"spread": 0, "huge": 64000}.get(kind, 200 + 300 * k)
    made = pod(name, app, millis, scheduler, **specs.get(kind, rules(kind, app)))
    if kind == "port":
        made["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 8000 + k}]
    return made


def claim(name: str) -> Object:
    spec = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}}
    return make("PersistentVolumeClaim", name, metadata={"namespace": "default"}, spec=spec)


def volume(name: str, host: str) -> Object:
    term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": [host]}]}
    spec = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
    place = {"local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
    return make("PersistentVolume", name, spec=spec | place)


def serve(lab: Lab, program: str, workers: int, *more: str) -> subprocess.Popen[bytes]:
    token = lab.dir / "ecache.token"
    if not token.exists():
        lab.kubectl("create", "--validate=false", "-f", str(RBAC))
        token.write_bytes(lab.kubectl("create", "token", "ecache", "--namespace=kube-system"))
    flags = [f"--server=https://127.0.0.1:{lab.port}", f"--token-file={token}", f"--ca-file={lab.cert}"]
    return lab.adopt("ecache", program, "serve", *flags, f"--workers={workers}", *more)
