"""Seeded small clusters that keep changing under a few repeated pod shapes: the worst case for a cache."""
from __future__ import annotations

import copy
import random
from typing import Any, Iterator

Object = dict[str, Any]
Event = tuple[str, Object]

HOST, ZONE, RACK = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "example.com/rack"
GPU, DRIVER = "example.com/gpu", "csi.example.com"
NAMESPACES = ["default", "shop", "batch"]
APPS = ["web", "db", "cache"]
ZONES = ["a", "b", "c"]
IMAGES = {"example.com/big:1": 900_000_000, "example.com/mid:latest": 300_000_000}
PROFILES: dict[str, set[str]] = {
    "local": set(),
    "topology": {"topology"},
    "volumes": {"volumes"},
    "all": {"topology", "volumes", "owners"},
}


def make(kind: str, name: str, version: str = "v1", *, metadata: Object | None = None, **rest: Any) -> Object:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **rest}


class Scenario:
    """`live` is the cluster so far. The caller applies every event through `note` before asking for the next."""

    def __init__(self, profile: str, seed: int) -> None:
        self.has = PROFILES[profile]
        self.random = random.Random(f"{profile}-{seed}")
        self.live: dict[tuple[str, str, str], Object] = {}
        self.serial = 0
        self.shapes = [self.shape() for _ in range(7)]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def one_of(self, *choices: Object) -> Object:
        return self.random.choice(choices)

    def name(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}-{self.serial}"

    def all(self, kind: str) -> list[Object]:
        return [copy.deepcopy(obj) for key, obj in self.live.items() if key[0] == kind]

    def note(self, change: str, obj: Object) -> None:
        key = (obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
        if change == "DELETED":
            del self.live[key]
        else:
            self.live[key] = obj

    # Nodes

    def node_labels(self, name: str) -> Object:
        labels = {HOST: name, "cores": self.pick("2", "8", "32")}
        for key, values, share in (
            (ZONE, ZONES, 0.9),
            (RACK, ["r1", "r2", "r3", "r4"], 0.7),
            ("disk", ["ssd", "hdd"], 0.8),
        ):
            if self.chance(share):
                labels[key] = self.pick(*values)
        return labels

    def taints(self) -> list[Object]:
        return [
            {
                "key": key,
                "value": self.pick("x", "y"),
                "effect": self.pick("NoSchedule", "NoExecute", "PreferNoSchedule"),
            }
            for key in ("dedicated", "spot")
            if self.chance(0.15)
        ]

    def allocatable(self) -> Object:
        amounts = {
            "cpu": self.pick("2", "3920m", "8", "16"),
            "memory": self.pick("4Gi", "7950312Ki", "16G", "64Gi"),
            "pods": self.pick("4", "8", "110"),
            "ephemeral-storage": self.pick("10Gi", "100Gi"),
        }
        return amounts | ({GPU: self.pick("1", "4")} if self.chance(0.35) else {})

    def node(self, name: str, images: bool = False) -> Object:
        held = [{"names": [image], "sizeBytes": size} for image, size in IMAGES.items() if images and self.chance(0.6)]
        return make(
            "Node",
            name,
            metadata={"labels": self.node_labels(name)},
            spec={"taints": self.taints(), "unschedulable": self.chance(0.08)},
            status={"allocatable": self.allocatable(), "images": held},
        )

    # Pods

    def container(self, name: str) -> Object:
        requests = {
            key: self.pick(*values)
            for key, values, share in (
                ("cpu", ["100m", "0.5", "1", "1500m", "3"], 0.8),
                ("memory", ["128Mi", "500M", "1.5Gi", "6Gi"], 0.8),
                ("ephemeral-storage", ["1Gi", "8Gi"], 0.15),
            )
            if self.chance(share)
        }
        resources = {self.pick("requests", "requests", "limits"): requests}
        if self.chance(0.1):
            resources.setdefault("limits", {})[GPU] = "1"
        return {
            "name": name,
            "image": self.pick("example.com/big:1", "example.com/mid", "example.com/new:2"),
            "resources": resources,
        }

    def node_term(self) -> Object:
        return {
            "matchExpressions": [
                self.pick(
                    {
                        "key": ZONE,
                        "operator": self.pick("In", "NotIn"),
                        "values": self.random.sample(ZONES, self.pick(1, 2)),
                    },
                    {"key": self.pick(RACK, "disk"), "operator": self.pick("Exists", "DoesNotExist")},
                    {"key": "cores", "operator": self.pick("Gt", "Lt"), "values": [self.pick("4", "8")]},
                )
                for _ in range(self.pick(1, 1, 2))
            ]
        }

    def selector(self, app: str) -> Object:
        return self.one_of(
            {"matchLabels": {"app": app}},
            {"matchLabels": {"app": app}},
            {"matchLabels": {"app": self.pick(*APPS)}},
            {
                "matchExpressions": [
                    {"key": "app", "operator": self.pick("In", "NotIn"), "values": self.random.sample(APPS, 2)}
                ]
            },
            {"matchExpressions": [{"key": "canary", "operator": "Exists"}]},
        )

    def pod_term(self, app: str) -> Object:
        term: Object = {"labelSelector": self.selector(app), "topologyKey": self.pick(HOST, HOST, ZONE, RACK)}
        return term | self.one_of(
            {},
            {},
            {},
            {"namespaces": self.random.sample(NAMESPACES, 2)},
            {"namespaceSelector": {}},
            {"namespaceSelector": {"matchLabels": {"team": "red"}}},
            {self.pick("matchLabelKeys", "mismatchLabelKeys"): ["rev"]},
        )

    def spread(self, app: str, key: str) -> Object:
        rule: Object = {
            "maxSkew": self.pick(1, 1, 2),
            "topologyKey": key,
            "labelSelector": self.selector(app),
            "whenUnsatisfiable": self.pick("DoNotSchedule", "ScheduleAnyway"),
        }
        domains = {"minDomains": self.pick(2, 4)} if rule["whenUnsatisfiable"] == "DoNotSchedule" else {}
        return rule | self.one_of(
            {},
            {},
            domains,
            {"nodeTaintsPolicy": "Honor"},
            {"nodeAffinityPolicy": "Ignore"},
            {"matchLabelKeys": ["rev"]},
        )

    def shape(self) -> Object:
        app, required, preferred = self.pick(*APPS), *(
            f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred")
        )
        spec: Object = {"containers": [self.container(f"c{i}") for i in range(self.pick(1, 1, 2))], "affinity": {}}
        if self.chance(0.25):
            spec["initContainers"] = [
                self.container(f"i{i}") | self.pick({}, {"restartPolicy": "Always"}) for i in range(self.pick(1, 2))
            ]
        if self.chance(0.2):
            spec["containers"][0]["ports"] = [
                {"containerPort": 80, "hostPort": self.pick(80, 443)}
                | self.pick({}, {"protocol": "UDP"}, {"hostIP": self.pick("127.0.0.1", "127.0.0.2")})
            ]
        if self.chance(0.2):
            spec["nodeSelector"] = {"disk": self.pick("ssd", "hdd")}
        if self.chance(0.4):
            spec["tolerations"] = [
                self.pick(
                    {"operator": "Exists"},
                    {"key": "spot", "operator": "Exists"},
                    {"key": "dedicated", "value": "x"},
                    {"operator": "Exists", "effect": "NoSchedule"},
                )
            ]
        if self.chance(0.25):
            spec["affinity"].setdefault("nodeAffinity", {})[required] = {
                "nodeSelectorTerms": [self.node_term() for _ in range(self.pick(1, 2))]
            }
        elif self.chance(0.06):
            pinned = {
                "matchFields": [{"key": "metadata.name", "operator": "In", "values": [f"node-{self.pick(1, 2, 3)}"]}]
            }
            spec["affinity"]["nodeAffinity"] = {required: {"nodeSelectorTerms": [pinned]}}
        if self.chance(0.25):
            spec["affinity"].setdefault("nodeAffinity", {})[preferred] = [
                {"weight": self.pick(1, 30, 100), "preference": self.node_term()} for _ in range(self.pick(1, 2))
            ]
        if "topology" in self.has:
            for kind in ("podAffinity", "podAntiAffinity"):
                if self.chance(0.25):
                    spec["affinity"].setdefault(kind, {})[required] = [
                        self.pod_term(app) for _ in range(self.pick(1, 1, 2))
                    ]
                if self.chance(0.25):
                    spec["affinity"].setdefault(kind, {})[preferred] = [
                        {"weight": self.pick(1, 50, 100), "podAffinityTerm": self.pod_term(app)}
                    ]
            if self.chance(0.45):
                spec["topologySpreadConstraints"] = [
                    self.spread(app, key) for key in self.random.sample([ZONE, HOST, RACK], self.pick(1, 1, 2))
                ]
        labels = {"app": app, "rev": self.pick("1", "2")} | ({"canary": "yes"} if self.chance(0.2) else {})
        metadata: Object = {"namespace": self.pick("default", *NAMESPACES), "labels": labels}
        if "owners" in self.has and self.chance(0.4):
            metadata["ownerReferences"] = [
                {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
            ]
        return make("Pod", "shape", metadata=metadata, spec=spec)

    def pod(self) -> Object:
        """A known shape, or one that differs from it in a single field, which a careless class key would miss."""
        pod = copy.deepcopy(self.one_of(*self.shapes))
        if self.chance(0.2):
            other = self.shape()
            part, field = self.pick(
                ("metadata", "namespace"),
                ("metadata", "labels"),
                *(
                    ("spec", field)
                    for field in (
                        "containers",
                        "initContainers",
                        "nodeSelector",
                        "tolerations",
                        "affinity",
                        "topologySpreadConstraints",
                    )
                ),
            )
            pod[part].pop(field, None)
            pod[part].update({field: other[part][field]} if field in other[part] else {})
        pod["metadata"]["name"] = self.name(pod["metadata"]["labels"]["app"])
        if self.chance(0.3):
            pod["metadata"]["labels"]["statefulset.kubernetes.io/pod-name"] = pod["metadata"]["name"]
        claims = [
            c["metadata"]["name"]
            for c in self.all("PersistentVolumeClaim")
            if c["metadata"]["namespace"] == pod["metadata"]["namespace"]
        ]
        if claims and self.chance(0.7):
            used = (
                self.random.sample(claims, min(len(claims), self.pick(1, 1, 2))) if self.chance(0.97) else ["missing"]
            )
            pod["spec"]["volumes"] = [
                {"name": f"v{i}", "persistentVolumeClaim": {"claimName": c}} for i, c in enumerate(used)
            ]
        return pod

    # Volumes

    def volume(self) -> Object:
        name = self.name("pv")
        place = self.pick(
            {"key": ZONE, "operator": "In", "values": [self.pick(*ZONES)]},
            {"key": HOST, "operator": "In", "values": [f"node-{self.random.randint(1, 8)}"]},
        )
        spec = {
            "capacity": {"storage": f"{self.serial + self.pick(1000, 20000)}Mi"},
            "storageClassName": self.pick("local", "local", "zonal"),
            "accessModes": [self.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod")],
            "csi": {"driver": DRIVER, "volumeHandle": name},
        }
        if self.chance(0.2):
            return make(
                "PersistentVolume",
                name,
                metadata={"labels": {ZONE: self.pick(*ZONES)}},
                spec=spec,
                status={"phase": "Available"},
            )
        return make(
            "PersistentVolume",
            name,
            spec=spec | {"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [place]}]}}},
            status={"phase": "Available"},
        )

    def claim(self) -> Object:
        return make(
            "PersistentVolumeClaim",
            self.name("data"),
            metadata={"namespace": self.pick("default", *NAMESPACES)},
            spec={
                "accessModes": [self.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod")],
                "storageClassName": self.pick("local", "local", "local", "zonal", "zonal", "zonal", "instant"),
                "resources": {"requests": {"storage": f"{self.serial + self.pick(500, 500, 10000)}Mi"}},
            },
        )

    def volume_change(self) -> Iterator[Event]:
        free = [v for v in self.all("PersistentVolume") if "claimRef" not in v["spec"]]
        waiting = [c for c in self.all("PersistentVolumeClaim") if "volumeName" not in c["spec"]]
        what = self.pick("add", "add", "claim", "bind", "bind", "remove", "select")
        if what == "claim" or not waiting:
            yield "ADDED", self.claim()
        elif what == "add" or not free:
            yield "ADDED", self.volume()
        elif what == "remove":
            yield "DELETED", self.pick(*free)
        elif what == "select":
            claim = self.pick(*waiting)
            claim["metadata"]["annotations"] = {
                "volume.kubernetes.io/selected-node": f"node-{self.random.randint(1, 8)}"
            }
            yield "MODIFIED", claim
        else:
            volume, claim = self.pick(*free), self.pick(*waiting)
            volume["spec"]["claimRef"] = {key: claim["metadata"][key] for key in ("namespace", "name")}
            volume["status"] = {"phase": "Bound"}
            claim["spec"]["volumeName"] = volume["metadata"]["name"]
            claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
            yield from (("MODIFIED", volume), ("MODIFIED", claim))

    # The story

    def opening(self) -> Iterator[Event]:
        for name in NAMESPACES:
            yield "ADDED", make("Namespace", name, metadata={"labels": {"team": self.pick("red", "blue")}})
        for i in range(1, self.random.randint(9, 15)):
            yield "ADDED", self.node(f"node-{i}", images=i <= 4)
        if "owners" in self.has:
            for app in APPS:
                template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "c", "image": "x"}]}}
                yield "ADDED", make(
                    "ReplicaSet",
                    app,
                    "apps/v1",
                    metadata={"namespace": "default"},
                    spec={"replicas": 0, "selector": {"matchLabels": {"app": app}}, "template": template},
                )
        if "volumes" in self.has:
            late: Object = {"volumeBindingMode": "WaitForFirstConsumer"}
            storage = "storage.k8s.io/v1"
            yield "ADDED", make("StorageClass", "local", storage, provisioner="kubernetes.io/no-provisioner", **late)
            yield "ADDED", make("StorageClass", "instant", storage, provisioner=DRIVER)
            yield "ADDED", make(
                "StorageClass",
                "zonal",
                storage,
                provisioner=DRIVER,
                **late,
                allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["a", "b"]}]}],
            )
            for _ in range(7):
                yield from (("ADDED", self.volume()), ("ADDED", self.claim()))

    def change(self) -> Iterator[Event]:
        pods = [p for p in self.all("Pod") if p.get("status", {}).get("phase") != "Succeeded"]
        node = self.pick(*self.all("Node"))
        name = node["metadata"]["name"]
        what = self.pick(
            *["relabel", "taint", "cordon", "resize", "leave", "join", "team"],
            *["evict"] * 5,
            *["retag", "finish"],
            *["volume"] * (9 if "volumes" in self.has else 0),
            *["service"] * ("owners" in self.has),
        )
        if what in ("evict", "retag", "finish") and pods:
            pod = self.pick(*pods)
            if what == "retag":
                pod["metadata"]["labels"]["app"] = self.pick(*APPS)
            elif what == "finish":
                pod["status"] = {"phase": "Succeeded"}
            yield "DELETED" if what == "evict" else "MODIFIED", pod
        elif what == "volume":
            yield from self.volume_change()
        elif what == "service":
            app, namespace = self.pick(*APPS), self.pick("default", "shop")
            service = make(
                "Service", app, metadata={"namespace": namespace}, spec={"clusterIP": "None", "selector": {"app": app}}
            )
            yield "DELETED" if ("Service", namespace, app) in self.live else "ADDED", service
        elif what == "team":
            yield "MODIFIED", make(
                "Namespace", self.pick(*NAMESPACES), metadata={"labels": {"team": self.pick("red", "blue")}}
            )
        elif what == "join":
            yield "ADDED", self.node(
                next(f"node-{i}" for i in range(5, 999) if ("Node", "", f"node-{i}") not in self.live)
            )
        elif (
            what == "leave" and int(name.split("-")[1]) > 4
        ):  # kube-scheduler's count of an image's holders can go stale.
            yield "DELETED", node
        else:
            fresh = self.node(name)
            part, field = {
                "taint": ("spec", "taints"),
                "cordon": ("spec", "unschedulable"),
                "resize": ("status", "allocatable"),
            }.get(what, ("metadata", "labels"))
            node[part][field] = not node[part][field] if what == "cordon" else fresh[part][field]
            yield "MODIFIED", node
