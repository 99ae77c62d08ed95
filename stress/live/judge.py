"""Judges a scheduler by etcd's own history, which has every write in order and outlasts the API server.

It knows just the rules that cluster.py's pods use. Nothing here comes from src/.
"""
from __future__ import annotations

import base64
import http.client
import json
import threading
from collections import Counter, defaultdict

from lab import Lab, Object
from scenario import HOST, ZONE
from workload import REQUIRED

KINDS = {"minions": "Node", "pods": "Pod", "persistentvolumes": "Volume", "persistentvolumeclaims": "Claim"}


def millis(cpu: str) -> int:
    return int(cpu[:-1]) if cpu.endswith("m") else 1000 * int(cpu)


def request(pod: Object) -> int:
    return millis(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"])


def ports(pod: Object) -> set[int]:
    return {port["hostPort"] for port in pod["spec"]["containers"][0].get("ports", [])}


def app(pod: Object) -> str:
    return str(pod["metadata"]["labels"]["app"])


def host_of(volume: Object) -> str:
    return str(volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]["values"][0])


class Judge:
    """Hold `lock` to use it. The API server must store JSON."""

    def __init__(self, lab: Lab) -> None:
        self.lock = threading.Lock()
        self.objects: dict[str, dict[str, Object]] = defaultdict(dict)
        self.residents: dict[str, dict[str, Object]] = defaultdict(dict)
        # A scheduler hears of nodes late, so it may go by any version since it was last known to have caught up.
        self.versions: dict[str, list[Object]] = defaultdict(list)
        self.faults: list[str] = []
        self.bindings: Counter[str] = Counter()
        threading.Thread(target=self._follow, args=[lab.etcd_url.removeprefix("http://")], daemon=True).start()

    def _follow(self, etcd: str) -> None:
        key, end = (base64.b64encode(text).decode() for text in (b"/registry/", b"/registry0"))
        connection = http.client.HTTPConnection(etcd)
        watch = {"create_request": {"key": key, "range_end": end, "start_revision": 1}}
        connection.request("POST", "/v3/watch", json.dumps(watch))
        for line in connection.getresponse():
            for event in json.loads(line).get("result", {}).get("events", []):
                path = base64.b64decode(event["kv"]["key"]).decode().split("/")
                if kind := KINDS.get(path[2]):
                    with self.lock:
                        self.note(kind, path[-1], json.loads(base64.b64decode(event["kv"].get("value", "bnVsbA=="))))

    def note(self, kind: str, name: str, new: Object | None) -> None:
        old = self.objects[kind].pop(name, None)
        if kind == "Node" and new:
            self.versions[name].append(new)
        if kind == "Pod" and old:
            self.residents[old["spec"].get("nodeName", "")].pop(name)
        if kind == "Pod" and new:
            if old and old["spec"].get("nodeName") != new["spec"].get("nodeName"):
                self._judge_binding(name, new)
            self.residents[new["spec"].get("nodeName", "")][name] = new
        if new:
            self.objects[kind][name] = new

    def _judge_binding(self, name: str, pod: Object) -> None:
        host = pod["spec"]["nodeName"]
        self.bindings[app(pod).rsplit("-", 1)[0]] += 1
        refusals = [self.refusal(pod, node) for node in self.versions[host]]
        if pod["spec"]["schedulerName"] != "ecache":
            refusals = ["another scheduler's pod"]
        if "volumes" in pod["spec"] and "volumeName" not in self.objects["Claim"][name]["spec"]:
            refusals = ["its claim is unbound"]
        if all(refusals):
            self.faults.append(f"{name} was bound to {host}: {refusals or 'no such node'}")

    def refusal(self, pod: Object, node: Object) -> str | None:
        """By every rule but spreading, which depends on the order of commits. Bindings in flight lose that order."""
        spec, labels = pod["spec"], node["metadata"]["labels"]
        others = self.residents[labels[HOST]].values()
        if node["spec"].get("unschedulable"):
            return "cordon"
        if {t["key"] for t in node["spec"].get("taints", [])} - {t["key"] for t in spec.get("tolerations", [])}:
            return "taint"
        if not spec.get("nodeSelector", {}).items() <= labels.items():
            return "selector"
        room = node["status"]["allocatable"]
        if len(others) >= int(room["pods"]) or request(pod) + sum(map(request, others)) > millis(room["cpu"]):
            return "resources"
        if any(ports(pod) & ports(other) for other in others):
            return "port"
        if REQUIRED in spec.get("affinity", {}).get("podAntiAffinity", {}) and app(pod) in map(app, others):
            return "anti-affinity"
        for term in spec.get("affinity", {}).get("podAffinity", {}).get(REQUIRED, []):
            if self._zone(self.objects["Pod"][term["labelSelector"]["matchLabels"]["app"]]) != labels[ZONE]:
                return "affinity"
        if "volumes" in spec and labels[HOST] not in map(host_of, self._volumes(pod["metadata"]["name"])):
            return "volume"
        return None

    def _zone(self, pod: Object) -> str:
        return str(self.objects["Node"][pod["spec"]["nodeName"]]["metadata"]["labels"][ZONE])

    def _volumes(self, claim: str) -> list[Object]:
        volumes = self.objects["Volume"].values()
        own = [volume for volume in volumes if volume["spec"].get("claimRef", {}).get("name") == claim]
        return own or [volume for volume in volumes if "claimRef" not in volume["spec"]]

    def unrest(self) -> str | None:
        """What shows that the scheduler still has work to do."""
        tried = set()
        for name, pod in self.residents[""].items():
            conditions = [c for c in pod["status"].get("conditions", []) if c.get("reason") == "Unschedulable"]
            if pod["spec"]["schedulerName"] != "ecache":
                if conditions:
                    self.faults.append(f"{name} is another scheduler's, and was given a condition")
                continue
            if not conditions:
                return f"{name} has neither a node nor a condition"
            if (alike := name if "volumes" in pod["spec"] else app(pod)) not in tried:
                tried.add(alike)
                if host := next((n for n, node in self.objects["Node"].items() if not self.refusal(pod, node)), None):
                    return f"{name} is pending, and fits on {host}"
        return None

    def at_rest(self) -> None:
        """Spread pods always fit, and neither they nor their nodes are deleted, so by now their zones are level."""
        zones: dict[str, Counter[str]] = defaultdict(lambda: Counter({f"zone-{i}": 0 for i in range(3)}))
        for pod in self.objects["Pod"].values():
            if app(pod).startswith("spread"):
                zones[app(pod)][self._zone(pod)] += 1
        self.faults += [f"{name} is skewed: {n}" for name, n in zones.items() if max(n.values()) - min(n.values()) > 1]
        self.versions = defaultdict(list, {name: [node] for name, node in self.objects["Node"].items()})
