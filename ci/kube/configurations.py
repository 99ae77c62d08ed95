"""The profiles of the KubeSchedulerConfigurations that are recorded, by name."""
from __future__ import annotations

from lab import Object


def plugins(enabled: str = "", disabled: str = "") -> Object:
    """A set of plugins, from words such as `NodePorts` or, with a weight, `NodeAffinity=5`."""
    entries: list[Object] = []
    for word in enabled.split():
        name, _, weight = word.partition("=")
        entries.append({"name": name, "weight": int(weight)} if weight else {"name": name})
    return {"enabled": entries, "disabled": [{"name": name} for name in disabled.split()]}


def profile(name: str, strategy: str = "LeastAllocated", **points: Object) -> Object:
    arguments = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": strategy}}}
    return {"schedulerName": name, "plugins": points, "pluginConfig": [arguments]}


CONFIGURATIONS: dict[str, list[Object]] = {
    "packing": [
        profile(
            "default-scheduler",
            "MostAllocated",
            multiPoint=plugins("InterPodAffinity=7 NodeAffinity", "NodePorts"),
            score=plugins("NodeResourcesFit=5 ImageLocality=1000", "NodeResourcesBalancedAllocation"),
        )
    ],
    # Each way in which the lists are merged. A pod names one of these by chance.
    "several": [
        profile("default-scheduler", filter=plugins(disabled="TaintToleration NodeAffinity PodTopologySpread")),
        profile(
            "few",
            "MostAllocated",
            multiPoint=plugins("PrioritySort TaintToleration NodeResourcesFit=3 DefaultBinder", "*"),
            score=plugins("ImageLocality=4"),
        ),
        profile(
            "lenient",
            multiPoint=plugins(disabled="InterPodAffinity"),
            preFilter=plugins(disabled="NodeAffinity NodeVolumeLimits"),
            filter=plugins("TaintToleration", "NodeUnschedulable NodeResourcesFit VolumeBinding"),
            preScore=plugins(disabled="*"),
            score=plugins("NodeResourcesFit=2 NodeAffinity NodeResourcesBalancedAllocation=9", "*"),
        ),
        profile(
            "patient",
            multiPoint=plugins("PodTopologySpread=0 TaintToleration=40", "DefaultPreemption VolumeZone"),
            score=plugins("TaintToleration=6", "TaintToleration"),
        ),
    ],
    "lenient": [
        profile("anywhere", filter=plugins(disabled="NodeAffinity")),
        profile("tolerant", filter=plugins(disabled="TaintToleration")),
    ],
    # The three plugins that can refuse a pod for its claims, and the one that counts disks.
    "storage": [
        profile("unrestricted", multiPoint=plugins(disabled="VolumeRestrictions NodeVolumeLimits")),
        profile("zoneless", multiPoint=plugins(disabled="VolumeZone")),
        profile("unfiltered", filter=plugins(disabled="VolumeRestrictions VolumeBinding VolumeZone")),
        profile("diskless", multiPoint=plugins("", "VolumeRestrictions NodeVolumeLimits VolumeBinding VolumeZone")),
    ],
}
