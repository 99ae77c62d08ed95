"""Stories for the corners of spec/rules.md that the seeded scenarios do not reach.

A story yields objects to add, or pairs of a change and an object. A pod without a node is asked about, then deleted.
The change EXPECT announces a pod, so that the claims which follow can name it as their owner.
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


def ineligible() -> Story:
    """For profiles under which a node is feasible, although a spread constraint does not count it."""
    fast = {"disk": "ssd"}
    yield from (node("n1", {ZONE: "a"} | fast), node("n2", {ZONE: "a"}), node("n3", {ZONE: "b"}), node("n4", fast))
    yield node("n5", {ZONE: "c"} | fast) | {"spec": {"taints": [{"key": "spot", "effect": "NoSchedule"}]}}
    yield from (pod(f"web-{i}", WEB, nodeName=f"n{host}") for i, host in enumerate("1122222333455"))
    for name, key in (("zone", ZONE), ("host", HOST)):
        for policy in ("Honor", "Ignore"):
            soft = spread(key, "ScheduleAnyway", nodeTaintsPolicy=policy)
            yield pod(f"{name}-{policy.lower()}", WEB, nodeSelector=fast, topologySpreadConstraints=soft)
    yield pod("hard", WEB, nodeSelector=fast, topologySpreadConstraints=spread(ZONE, nodeTaintsPolicy="Honor"))
    yield make("Service", "web", spec={"clusterIP": "None", "selector": WEB})
    yield pod("by-default", WEB, nodeSelector=fast)
    yield "MODIFIED", node("n2", {ZONE: "a"} | fast)
    yield pod("after-relabelling", WEB, nodeSelector=fast)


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


AZURE_URI = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/disk"
DISKS: tuple[tuple[str, str, Object], ...] = (
    ("aws-ebs", "ebs.csi.aws.com", {"awsElasticBlockStore": {"volumeID": "vol-1"}}),
    ("gce-pd", "pd.csi.storage.gke.io", {"gcePersistentDisk": {"pdName": "disk"}}),
    ("azure-disk", "disk.csi.azure.com", {"azureDisk": {"kind": "Managed", "diskName": "disk", "diskURI": AZURE_URI}}),
    ("cinder", "cinder.csi.openstack.org", {"cinder": {"volumeID": "disk"}}),
    ("portworx-volume", "pxd.portworx.com", {"portworxVolume": {"volumeID": "disk"}}),
)
MIGRATED = {"storage.alpha.kubernetes.io/migrated-plugins": ",".join(f"kubernetes.io/{d[0]}" for d in DISKS)}


def in_tree_disks() -> Story:
    for name, limit in (("n1", 0), ("n2", 1), ("n3", 1), ("n4", 2)):
        drivers = [{"name": driver, "nodeID": name, "allocatable": {"count": limit}} for _, driver, _ in DISKS]
        yield node(name)
        yield make("CSINode", name, STORAGE, metadata={"annotations": MIGRATED}, spec={"drivers": drivers})
    for plugin, _, source in DISKS:
        yield from (volume(plugin, phase="Bound", csi=None, **source), bound(plugin), user(f"bound-{plugin}", plugin))
        yield from (storage_class(plugin, f"kubernetes.io/{plugin}"), claim(f"new-{plugin}", storageClassName=plugin))
        yield user(f"unbound-{plugin}", f"new-{plugin}")


def reaching(*terms: list[Object]) -> Object:
    return {"required": {"nodeSelectorTerms": [{"matchExpressions": term} for term in terms]}}


def in_tree_zones() -> Story:
    region, old_region = (key.replace("zone", "region") for key in (ZONE, OLD_ZONE))
    keys = ("ebs.csi.aws.com", "gke.io", "cinder.csi.openstack.org", "disk.csi.azure.com")
    in_a, in_b = ({f"topology.{key}/zone": zone for key in keys} for zone in "ab")
    for name, labels, notes in (
        ("driver-a", in_a, MIGRATED),
        ("driver-b", in_b, MIGRATED),
        ("newer", in_a | {ZONE: "a", region: "r"}, MIGRATED),
        ("older", {OLD_ZONE: "a", old_region: "r"}, MIGRATED),
        ("only-newer", {ZONE: "a", region: "r"}, MIGRATED),
        ("unmigrated-driver", in_a, {}),
        ("unmigrated-older", {OLD_ZONE: "a", old_region: "r"}, {}),
    ):
        yield node(name, labels)
        yield make("CSINode", name, STORAGE, metadata={"annotations": notes}, spec={"drivers": []})
    older, newer, older_region = rule(OLD_ZONE, "In", "a"), rule(ZONE, "In", "a"), rule(old_region, "In", "r")
    cases: list[tuple[str, Object, Object | None, Object]] = [(d[0], d[2], reaching([older]), {}) for d in DISKS]
    ebs = DISKS[0][2]
    cases += [
        ("newer", ebs, reaching([newer]), {}),
        ("older-region", ebs, reaching([older, older_region]), {}),
        ("region-alone", ebs, reaching([older_region]), {}),
        ("newer-keeps-older", ebs, reaching([newer], [older, older_region]), {}),
        ("label", ebs, None, {ZONE: "b"}),
        ("older-label-list", ebs, None, {OLD_ZONE: "b____a"}),
        ("newer-label-first", ebs, None, {ZONE: "b", OLD_ZONE: "a"}),
        ("terms-before-label", ebs, reaching([older]), {ZONE: "a__b"}),
        ("label-joins-terms", ebs, reaching([older_region], [rule(HOST, "In", "driver-b")]), {OLD_ZONE: "a"}),
        ("no-values", ebs, reaching([rule(ZONE, "Exists")]), {ZONE: "a"}),
    ]
    for name, source, affinity, labels in cases:
        yield with_metadata(volume(name, phase="Bound", csi=None, nodeAffinity=affinity, **source), labels=labels)
        yield from (bound(name), user(f"uses-{name}", name))
    yield from (storage_class("local"), volume("free", csi=None, nodeAffinity=reaching([older]), **ebs))
    yield from (claim("unbound"), user("static-is-not-translated", "unbound"))


def scratcher(name: str, *claims: str, **spec: Any) -> Object:
    """A pod with the ephemeral volume "v", and then these claims."""
    made = user(name, *claims, **spec)
    made["spec"]["volumes"].insert(0, {"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": claim("")["spec"]}}})
    return made


def owned(obj: Object, owner: str, controller: bool = True) -> Object:
    reference = {"apiVersion": "v1", "kind": "Pod", "name": owner, "controller": controller}
    return with_metadata(obj, ownerReferences=[reference])


def ephemeral_volumes() -> Story:
    def story(name: str, its_claim: Object, *claims: str, controller: bool = True) -> Story:
        yield "EXPECT", scratcher(name, *claims)
        yield from (owned(its_claim, name, controller), scratcher(name, *claims))

    yield from (node("n1", {ZONE: "a"}), node("n2", {ZONE: "b"}), node("n3", {ZONE: "b"}))
    yield from (storage_class("local"), storage_class("dynamic", DRIVER), bound("lost", "Lost"))
    yield from (scratcher("waits"), scratcher("named-missing-first", "missing"), scratcher("waits-before-lost", "lost"))
    yield from (claim("ownerless-v"), scratcher("ownerless"))
    yield from story("not-controller", claim("not-controller-v"), controller=False)
    yield from (bound("lost-before-owner-v", "Lost"), scratcher("lost-before-owner"))
    yield from story("immediate", claim("immediate-v", storageClassName="missing"))
    yield from story("no-volume", claim("no-volume-v"))
    yield volume("free", "n2")
    yield from story("static", claim("static-v"))
    yield from story("dynamic", claim("dynamic-v", storageClassName="dynamic"))
    yield volume("near-v", "n3", phase="Bound")
    yield from story("near", bound("near-v"))
    yield with_metadata(volume("any-zone-v", phase="Bound"), labels={ZONE: "a"})
    yield from story("any-zone", bound("any-zone-v"))
    yield from (volume("far", "n9", phase="Bound"), bound("far"), claim("huge", "9Gi"))
    yield from story("orphan", bound("orphan-v"), "far", "huge")

    one_pod: Object = {"accessModes": ["ReadWriteOncePod"], "storageClassName": "dynamic"}
    yield from (scratcher("holder", nodeName="n1"), owned(claim("holder-v", **one_pod), "holder"))
    yield user("names-an-ephemeral-claim", "holder-v")
    yield user("squatter", "shares-v", nodeName="n2")
    yield from story("shares", claim("shares-v", **one_pod))
    yield from (owned(claim("other-pods-v"), "holder"), scratcher("other-pods"))
    for name, limit in (("n1", 1), ("n2", 2), ("n3", 0)):
        driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": limit}}
        yield make("CSINode", name, STORAGE, spec={"drivers": [driver]})
    yield from story("limited", claim("limited-v", storageClassName="dynamic"))


def pool(name: str, labels: Object | None, of: str = "lvm", **sizes: str) -> Object:
    topology = None if labels is None else {"matchLabels": labels}
    return make("CSIStorageCapacity", name, STORAGE, storageClassName=of, nodeTopology=topology) | sizes


def storage_capacity() -> Story:
    yield from (node("n1", {ZONE: "a"}), node("n2", {ZONE: "a"}), node("n3", {ZONE: "b"}), node("n4"))
    yield from (storage_class("lvm", DRIVER), storage_class("local"))
    yield from (claim(f"lvm-{size}", f"{size}Gi", storageClassName="lvm") for size in (1, 2, 3, 9))
    yield user("no-driver-object", "lvm-1")
    yield make("CSIDriver", DRIVER, STORAGE, spec={"storageCapacity": True})
    yield from (pool("nowhere", None, capacity="9Gi"), pool("no-size", {}), pool("other", {}, "local", capacity="9Gi"))
    yield user("no-pool", "lvm-1")
    yield from (pool("zone", {ZONE: "a"}, capacity="1Gi"), pool("host", {HOST: "n1"}, capacity="2Gi"))
    yield pool("fragmented", {HOST: "n3"}, capacity="9Gi", maximumVolumeSize="1Gi")
    yield with_metadata(pool("thin", {HOST: "n4"}, capacity="0", maximumVolumeSize="3Gi"), namespace="kube-system")
    yield from (user(f"wants-{size}", f"lvm-{size}") for size in (1, 2, 3, 9))
    yield user("each-claim-alone", "lvm-1", "lvm-2")
    yield "DELETED", pool("host", None)
    yield user("pool-gone", "lvm-2")
    yield from (claim("static-5", "5Gi"), claim("static-10", "10Gi"))
    yield from (user("smaller-lacks-volume", "lvm-9", "static-5"), user("smaller-lacks-room", "static-10", "lvm-9"))
    on_n1 = {"volume.kubernetes.io/selected-node": "n1"}
    yield with_metadata(claim("selected", "9Gi", storageClassName="lvm"), annotations=on_n1)
    yield from (user("selected-needs-room", "selected"), user("selected-goes-first", "static-5", "selected"))
    yield from (volume("near", "n2", phase="Bound"), bound("near"), user("both-reasons", "near", "lvm-9"))
    yield from (volume("free", "n2", "9Gi", storageClassName="lvm"), user("static-needs-no-pool", "lvm-9"))
    yield from (pool("everywhere", {}, capacity="9Gi"), user("empty-topology", "lvm-9"))
    yield make("CSIDriver", "ebs.csi.aws.com", STORAGE, spec={"storageCapacity": True})
    yield from (storage_class("in-tree", "kubernetes.io/aws-ebs"), claim("in-tree", storageClassName="in-tree"))
    yield user("in-tree-needs-no-pool", "in-tree")


STORIES: dict[str, Callable[[], Story]] = {
    story.__name__.replace("_", "-"): story
    for story in (whole_pod, resources, ports, topology, claims, static_volumes, attach_limits, in_tree_disks,
                  in_tree_zones, ephemeral_volumes, storage_capacity, ineligible)
}
