"""Stories for the corners of spec/rules.md that the seeded scenarios do not reach.

A story yields objects to add, or pairs of a change and an object. A pod without a node is asked about, then deleted.
"""
from __future__ import annotations

from typing import Any, Callable, Iterator

from scenario import DRIVER, HOST, ZONE, Event, Object, make

Story = Iterator[Object | Event]

REQUIRED, PREFERRED = (f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred"))
STORAGE, OLD_ZONE = "storage.k8s.io/v1", "failure-domain.beta.kubernetes.io/zone"
WEB, DB = {"app": "web"}, {"app": "db"}
SIDECAR = {"restartPolicy": "Always"}


def node(name: str, labels: Object | None = None, **amounts: str) -> Object:
    status = {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"} | amounts}
    return make("Node", name, metadata={"labels": {HOST: name} | (labels or {})}, spec={}, status=status)


def container(name: str = "app", **requests: str) -> Object:
    return {"name": name, "image": "example.com/app:1", "resources": {"requests": requests}}


def pod(name: str, labels: Object | None = None, **spec: Any) -> Object:
    return make("Pod", name, metadata={"labels": labels or {}}, spec={"containers": [container()], **spec})


def rule(key: str, operator: str, *values: str) -> Object:
    return {"key": key, "operator": operator, "values": list(values)}


def named(*names: str, operator: str = "In") -> Object:
    return {"matchFields": [rule("metadata.name", operator, name) for name in names]}


def on_nodes(*terms: Object) -> Object:
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


def near(labels: Object, key: str) -> Object:
    return {"labelSelector": {"matchLabels": labels}, "topologyKey": key}


def spread(key: str, when: str = "DoNotSchedule", **rest: Any) -> list[Object]:
    return [near(WEB, key) | {"maxSkew": 1, "whenUnsatisfiable": when} | rest]


def storage_class(name: str, provisioner: str = "kubernetes.io/no-provisioner") -> Object:
    return make("StorageClass", name, STORAGE, provisioner=provisioner, volumeBindingMode="WaitForFirstConsumer")


def storage(kind: str, name: str, phase: str, spec: Object) -> Object:
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": "local"} | spec
    return make(kind, name, spec=spec, status={"phase": phase})


def volume(name: str, host: str = "", size: str = "1Gi", phase: str = "Available", **spec: Any) -> Object:
    if host:
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [rule(HOST, "In", host)]}]}}
    source = {"capacity": {"storage": size}, "csi": {"driver": DRIVER, "volumeHandle": name}}
    return storage("PersistentVolume", name, phase, source | spec)


def claim(name: str, size: str = "1Gi", phase: str = "Pending", **spec: Any) -> Object:
    return storage("PersistentVolumeClaim", name, phase, {"resources": {"requests": {"storage": size}}} | spec)


def with_metadata(obj: Object, **fields: Any) -> Object:
    return obj | {"metadata": obj["metadata"] | fields}


def bound(name: str, phase: str = "Bound") -> Object:
    """A claim that is bound to the volume of its own name."""
    completed = {"pv.kubernetes.io/bind-completed": "yes"}
    return with_metadata(claim(name, phase=phase, volumeName=name), annotations=completed)


def user(name: str, *claims: str, **spec: Any) -> Object:
    return pod(name, volumes=[{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims], **spec)


def whole_pod() -> Story:
    yield pod("no-nodes")
    yield user("no-nodes-before-claims", "missing")
    yield pod("gated", schedulingGates=[{"name": "b"}, {"name": "a"}])
    yield from (node("n1", cpu="1"), node("n2", cpu="1"), node("n3", cpu="1"))
    yield pod("conflict", affinity=on_nodes(named("n1", "n2")))
    yield user("conflict-before-claims", "missing", affinity=on_nodes(named("n1", "n2")))
    yield pod("union", affinity=on_nodes(named("n1", "n2"), named("n2"), named("n3")))
    yield pod("absent", affinity=on_nodes(named("n9")))
    yield pod("not-pinned", affinity=on_nodes(named("n9"), {}))
    yield pod("not-in", affinity=on_nodes(named("n1", operator="NotIn")))
    yield make("PriorityClass", "urgent", "scheduling.k8s.io/v1", value=1000)
    yield pod("filler", nodeName="n1", containers=[container(cpu="1")])
    yield pod("priority-makes-no-room", priorityClassName="urgent", containers=[container(cpu="1")])


def resources() -> Story:
    yield from (node("n1"), node("n2", cpu="2", memory="2Gi"), node("n3", memory="0"))
    yield make("RuntimeClass", "vm", "node.k8s.io/v1", handler="vm", overhead={"podFixed": {"cpu": "250m"}})
    yield pod("overhead", runtimeClassName="vm", containers=[container(cpu="1900m")])
    yield pod("only-overhead", runtimeClassName="vm")
    yield pod("zero", containers=[container(cpu="0", memory="0")])
    two = [container("one", cpu="500m"), container("two")]
    yield pod("pod-level", resources={"requests": {"cpu": "3"}}, containers=two)
    level: Object = {"resources": {"requests": {"memory": "1Gi"}}}
    yield pod("pod-level-memory", containers=two, runtimeClassName="vm", **level)
    yield pod("placed-level", nodeName="n2", containers=two, **level)
    yield pod("placed-level-overhead", nodeName="n1", runtimeClassName="vm", **level)
    yield pod("beside-pod-level")
    yield pod("sidecars", initContainers=[container("side", cpu="1") | SIDECAR, container("init", cpu="2")])
    resizing = pod("resizing", nodeName="n1", containers=[container(cpu="3")])
    held = {"name": "app", "allocatedResources": {"cpu": "1"}, "resources": {"requests": {"memory": "4Gi"}}}
    yield resizing | {"status": {"phase": "Running", "containerStatuses": [held]}}
    yield pod("beside-resize", containers=[container(cpu="500m")])
    refused = {"type": "PodResizePending", "status": "True", "reason": "Infeasible"}
    yield "MODIFIED", resizing | {"status": {"phase": "Running", "containerStatuses": [held], "conditions": [refused]}}
    yield pod("beside-infeasible-resize", containers=[container(cpu="500m")])


def ports() -> Story:
    web = {"ports": [{"containerPort": 80, "hostPort": 80}]}
    yield from (node(f"n{i}") for i in (1, 2, 3, 4))
    yield pod("host", nodeName="n1", hostNetwork=True, containers=[container() | {"ports": [{"containerPort": 80}]}])
    yield pod("sidecar", nodeName="n2", initContainers=[container("side") | SIDECAR | web])
    yield pod("init", nodeName="n3", initContainers=[container("init") | web])
    yield pod("wants-port", containers=[container() | web])
    yield pod("sidecar-wants-port", initContainers=[container("side") | SIDECAR | web])
    yield pod("init-wants-port", initContainers=[container("init") | web])


def topology() -> Story:
    yield from (node("n1", {ZONE: "a"}), node("n2", {ZONE: "b"}), node("n3", {ZONE: "b", HOST: "n2"}), node("n4"))
    yield from (pod("leaving", WEB, nodeName="n1", containers=[container(cpu="3")]), pod("db", DB, nodeName="n4"))
    yield "TERMINATE", pod("leaving", nodeName="n1")
    yield pod("terminating-takes-room", containers=[container(cpu="2")])
    yield pod("terminating-repels", affinity={"podAntiAffinity": {REQUIRED: [near(WEB, ZONE)]}})
    yield pod("terminating-does-not-crowd", WEB, topologySpreadConstraints=spread(ZONE))
    yield pod("partner-in-no-domain", DB, affinity={"podAffinity": {REQUIRED: [near(DB, ZONE)]}})
    yield pod("partner-in-one-domain", DB, affinity={"podAffinity": {REQUIRED: [near(DB, ZONE), near(DB, HOST)]}})
    yield from (pod(f"web-{i}", WEB, nodeName="n2") for i in (1, 2))
    yield pod("empty-selector", WEB, topologySpreadConstraints=spread(ZONE, labelSelector={}))
    yield pod("absent-selector", WEB, topologySpreadConstraints=spread(ZONE, "ScheduleAnyway", labelSelector=None))
    yield pod("shared-hostname", WEB, topologySpreadConstraints=spread(HOST))
    yield pod("shared-hostname-score", WEB, topologySpreadConstraints=spread(HOST, "ScheduleAnyway"))
    yield make("Service", "web", spec={"clusterIP": "None", "selector": WEB})
    template = {"metadata": {"labels": DB}, "spec": {"containers": [container()]}}
    for kind, version, selector in (
        ("ReplicationController", "v1", DB),
        ("StatefulSet", "apps/v1", {"matchLabels": DB}),
    ):
        yield make(kind, "db", version, spec={"replicas": 0, "selector": selector, "template": template})
        owners = [{"apiVersion": version, "kind": kind, "name": "db", "uid": "db", "controller": True}]
        yield with_metadata(pod(f"of-{kind.lower()}", DB), ownerReferences=owners)
        yield with_metadata(pod(f"of-service-and-{kind.lower()}", WEB), ownerReferences=owners)


def claims() -> Story:
    yield from (node("n1", {ZONE: "a"}), node("n2", {OLD_ZONE: "b"}), node("n3", {ZONE: "c"}), node("n4"))
    yield from (storage_class("local"), bound("lost", "Lost"), bound("orphan"), claim("leaving"))
    yield "TERMINATE", claim("leaving")
    yield from (claim("no-class", storageClassName="missing"), claim("half-bound", volumeName="half-bound"))
    yield from (user(f"uses-{name}", name) for name in ("lost", "orphan", "leaving", "no-class", "half-bound"))
    yield user("missing-before-lost", "lost", "missing")
    yield user("lost-before-immediate", "no-class", "lost")
    yield user("immediate-before-orphan", "orphan", "no-class")
    for name, labels in (("zones", {ZONE: "a__b"}), ("old-zones", {OLD_ZONE: "a__b"}), ("gap", {ZONE: "a____b"})):
        yield from (with_metadata(volume(name, phase="Bound"), labels=labels), bound(name), user(f"uses-{name}", name))
    fields = {"required": {"nodeSelectorTerms": [named("n1")]}}
    yield from (volume("fields", phase="Bound", nodeAffinity=fields), bound("fields"), user("uses-fields", "fields"))


def static_volumes() -> Story:
    yield from (node(f"n{i}") for i in (1, 2, 3, 4))
    yield from (storage_class("local"), storage_class("dynamic", DRIVER))
    yield from (volume("plain", "n1"), with_metadata(volume("gold", "n2", "2Gi"), labels={"tier": "gold"}))
    yield from (volume("block", "n3", volumeMode="Block"), volume("fast", "n3", volumeAttributesClassName="fast"))
    yield from (volume("released", "n4", phase="Released"), volume("leaving", "n4"))
    yield "TERMINATE", volume("leaving")
    wishes: dict[str, Object] = {
        "any": {},
        "gold": {"selector": {"matchLabels": {"tier": "gold"}}},
        "block": {"volumeMode": "Block"},
        "fast": {"volumeAttributesClassName": "fast"},
        "many": {"accessModes": ["ReadWriteMany"]},
    }
    for name, spec in wishes.items():
        yield from (claim(name, **spec), user(f"wants-{name}", name))
    yield user("one-volume-two-claims", "any", "gold")
    yield volume("tin", "n2", "3Gi")
    yield from (claim("large", "2Gi", **wishes["gold"]), user("smallest-claim-first", "large", "any"))
    reservations: dict[str, Object] = {
        "reserved": {"phase": "Bound", "accessModes": ["ReadOnlyMany"]},
        "too-small": {"size": "1Mi"},
        "other-class": {"storageClassName": "dynamic"},
    }
    for name, spec in reservations.items():
        yield volume(name, "n4", claimRef={"namespace": "default", "name": name}, **spec)
        yield from (claim(name), user(f"wants-{name}", name))
    yield volume("stale", "n4", claimRef={"namespace": "default", "name": "any", "uid": "former"})
    yield user("other-uid", "any")
    yield from (claim("either", storageClassName="dynamic"), volume("kept", "n4", storageClassName="dynamic"))
    reference = {"namespace": "default", "name": "either"}
    yield "MODIFIED", volume("kept", "n4", storageClassName="dynamic", claimRef=reference)
    yield user("reserved-or-provisioned", "either")
    selected = {"volume.kubernetes.io/selected-node": "n1"}
    yield from (with_metadata(claim("selected"), annotations=selected), user("selected-never-static", "selected"))
    old_style = {"volume.beta.kubernetes.io/storage-class": "dynamic"}
    yield from (with_metadata(claim("old", storageClassName=None), annotations=old_style), user("old-class", "old"))


def attach_limits() -> Story:
    for name, limit in (("n1", {"count": 1}), ("n2", {"count": 1}), ("n3", {"count": 2}), ("n4", None)):
        driver = {"name": DRIVER, "nodeID": name, "allocatable": limit}
        yield from (node(name), make("CSINode", name, STORAGE, spec={"drivers": [driver]}))
    yield from (storage_class("dynamic", DRIVER), claim("future", storageClassName="dynamic"))
    for name in ("one", "two", "three"):
        yield from (volume(name, phase="Bound"), bound(name))
    yield user("holder", "one", nodeName="n1")
    yield from (user("shares", "one"), user("adds", "two"), user("adds-two", "two", "three"))
    yield user("unbound", "future")
    attached = {"attacher": DRIVER, "nodeName": "n2", "source": {"persistentVolumeName": "two"}}
    yield make("VolumeAttachment", "lingering", STORAGE, spec=attached)
    yield from (user("beside-attachment", "three"), user("own-attachment-counts-twice", "two"))
    yield user("future-holder", "future", "one", nodeName="n3")
    yield from (user("shares-future", "future"), user("refused", "three", affinity=on_nodes(named("n3"))))


def in_tree_disks() -> Story:
    uri = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/disk"
    azure = {"kind": "Managed", "diskName": "disk", "diskURI": uri}
    disks: tuple[tuple[str, str, Object], ...] = (
        ("aws-ebs", "ebs.csi.aws.com", {"awsElasticBlockStore": {"volumeID": "vol-1"}}),
        ("gce-pd", "pd.csi.storage.gke.io", {"gcePersistentDisk": {"pdName": "disk"}}),
        ("azure-disk", "disk.csi.azure.com", {"azureDisk": azure}),
        ("cinder", "cinder.csi.openstack.org", {"cinder": {"volumeID": "disk"}}),
        ("portworx-volume", "pxd.portworx.com", {"portworxVolume": {"volumeID": "disk"}}),
    )
    migrated = {"storage.alpha.kubernetes.io/migrated-plugins": ",".join(f"kubernetes.io/{d[0]}" for d in disks)}
    for name, limit in (("n1", 0), ("n2", 1), ("n3", 1), ("n4", 2)):
        drivers = [{"name": driver, "nodeID": name, "allocatable": {"count": limit}} for _, driver, _ in disks]
        yield node(name)
        yield make("CSINode", name, STORAGE, metadata={"annotations": migrated}, spec={"drivers": drivers})
    for plugin, _, source in disks:
        yield from (volume(plugin, phase="Bound", csi=None, **source), bound(plugin), user(f"bound-{plugin}", plugin))
        yield from (storage_class(plugin, f"kubernetes.io/{plugin}"), claim(f"new-{plugin}", storageClassName=plugin))
        yield user(f"unbound-{plugin}", f"new-{plugin}")


STORIES: dict[str, Callable[[], Story]] = {
    story.__name__.replace("_", "-"): story
    for story in (whole_pod, resources, ports, topology, claims, static_volumes, attach_limits, in_tree_disks)
}
