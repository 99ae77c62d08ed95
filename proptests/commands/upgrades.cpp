// A manifest is an upgrade of the workload of its name. ci/kube/upgrades.py asks the real controllers the like.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

const std::string kTwoNodes = node("a") + node("b");
const std::string kPort = "ports: [{containerPort: 80, hostPort: 80}]";

std::string owned_by(const std::string& kind, const std::string& name) {
  return "labels: {app: w}, ownerReferences: [{apiVersion: apps/v1, controller: true, kind: " + kind +
         ", name: " + name + "}]";
}

// A stored pod of the workload w.
std::string running(const std::string& name, const std::string& where, const std::string& kind,
                    const std::string& container) {
  const std::string owner = kind == "ReplicaSet" ? "w-1a2b" : "w";
  return pod("nodeName: " + where, container, "name: " + name + ", uid: " + name + ", " + owned_by(kind, owner));
}

std::string both_running(const std::string& kind, const std::string& container) {
  return kTwoNodes + running("w-0", "a", kind, container) + running("w-1", "b", kind, container);
}

std::string manifest(const std::string& kind, const std::string& own, const std::string& container,
                     const std::string& metadata = "name: w") {
  return object(kind, metadata,
                "spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, " +
                    pod_spec("", container) + "}, " + own + "}");
}

std::string no_cpu(const std::string& name) { return pending(name, "0/2 nodes are available: 2 Insufficient cpu."); }

TEST(Upgrades, OfADeployment) {
  const std::string full = both_running("ReplicaSet", cpu("2"));
  const std::string edited = cpu("2") + ", args: [new]";
  const auto deployment = [](const std::string& own, const std::string& container) {
    return manifest("Deployment", own, container);
  };
  const std::string set = manifest("ReplicaSet", "replicas: 2", cpu("2") + ", imagePullPolicy: Always, args: [old]",
                                   "name: w-1a2b, uid: s, " + owned_by("Deployment", "w"));
  expect_stories({
      {"unchanged", full + deployment("replicas: 2", cpu("2000m")), ""},
      {"left to an autoscaler", full + deployment("", cpu("2")) + pod("", cpu("1")), no_cpu("p")},
      {"one more", full + deployment("replicas: 3", cpu("2")), no_cpu("w-0-2")},
      {"one fewer makes room", full + deployment("replicas: 1", cpu("2")) + pod("", cpu("2")), on("p", "b")},
      {"no room to surge", full + deployment("replicas: 2", edited), no_cpu("w-0-2")},
      {"one may be down", full + deployment("replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 50%}}", edited),
       on("w-0-2", "b") + on("w-1-2", "a")},
      {"recreated", full + deployment("replicas: 2, strategy: {type: Recreate}", edited),
       on("w-0-2", "a") + on("w-1-2", "b")},
      {"paused", full + deployment("replicas: 2, paused: true", edited), ""},
      {"the stored template has defaults", full + set + deployment("replicas: 2", cpu("2") + ", args: [old]"), ""},
      {"and shows what is taken away", full + set + deployment("replicas: 2", cpu("2")), no_cpu("w-0-2")},
  });
}

TEST(Upgrades, AreToldFromDefaultsAndEmptyFields) {
  // Of the pod and of its container: as stored, and then as typed.
  const auto upgrade = [](const std::string& old_pod, const std::string& old_box, const std::string& new_pod,
                          const std::string& new_box) {
    const auto spec = [](const std::string& own, const std::string& box) {
      return "spec: {replicas: 1, selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, " +
             pod_spec(own, cpu("2") + ", " + box) + "}}";
    };
    return node("a", "infra: ''") + running("x", "a", "ReplicaSet", cpu("2")) +
           object("ReplicaSet", "name: w-1a2b, uid: s, " + owned_by("Deployment", "w"), spec(old_pod, old_box)) +
           object("Deployment", "name: w", spec(new_pod, new_box));
  };
  const std::string stuck = refused("w-0", "Insufficient cpu");
  const auto secret = [](const std::string& more) { return "volumes: [{name: v, secret: {" + more + "}}]"; };
  const auto term = [](const std::string& more) {
    return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, " + more +
           "}]}}";
  };
  expect_stories({
      {"dropped", upgrade("", "", "hostNetwork: false, tolerations: [], nodeName: ''", "tty: False, args: null"), ""},
      {"filled in",
       upgrade("dnsPolicy: ClusterFirst", "livenessProbe: {timeoutSeconds: 1, grpc: {port: 1}}", "",
               "livenessProbe: {timeoutSeconds: 0, grpc: {port: 1}}"),
       ""},
      {"octal", upgrade(secret("defaultMode: 256"), "", secret("defaultMode: 0400"), ""), ""},
      {"another true", upgrade("hostPID: true", "", "hostPID: yes", ""), ""},
      {"false", upgrade("", "", "", "securityContext: {allowPrivilegeEscalation: false}"), stuck},
      {"zero", upgrade("securityContext: {runAsUser: 0}", "", "", ""), stuck},
      {"an empty label", upgrade("", "", "nodeSelector: {infra: ''}", ""), stuck},
      {"an empty selector", upgrade(term(""), "", term("namespaceSelector: {}"), ""), stuck},
      {"back to a default", upgrade("terminationGracePeriodSeconds: 5", "", "", ""), stuck},
  });
}

TEST(Upgrades, GoByTheRevisionThatAPodWasMadeFrom) {
  for (const std::string kind : {"StatefulSet", "DaemonSet"}) {
    const std::string label = kind == "DaemonSet" ? "1a" : "w-1a";
    const std::string metadata = fmt::format(
        "name: w-0, uid: p, labels: {{app: w, controller-revision-hash: {}}}, "
        "ownerReferences: [{{apiVersion: apps/v1, controller: true, name: w, kind: {}}}]",
        label, kind);
    // A webhook has lowered the pod's request.
    const std::string dump = node("a") + pod("nodeName: a", cpu("1"), metadata) +
                             object("ControllerRevision", "name: w-1a, uid: r",
                                    "data: {spec: {template: {$patch: replace, metadata: {labels: {app: w}}, " +
                                        pod_spec("", cpu("2")) + "}}}");
    EXPECT_EQ(schedule(dump + manifest(kind, "", cpu("2"), "name: w, uid: u")).out, "") << kind;
    EXPECT_EQ(schedule(dump + manifest(kind, "", "", "name: w, uid: u")).out,
              on(kind == "DaemonSet" ? "w-a" : "w-0", "a"));
  }
}

TEST(Dumps, AskOnlyForTheirPendingPods) {
  const std::string full = both_running("ReplicaSet", cpu("2"));
  const auto stored = [](const std::string& kind, const std::string& metadata) {
    return manifest(kind, "replicas: 2", cpu("2"), "uid: u, " + metadata);
  };
  const std::string pinned =
      "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
      "{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}";
  const std::string edited = cpu("2") + ", args: [new]";
  expect_stories({
      {"an operator's Deployment",
       full + stored("ReplicaSet", "name: w-1a2b, " + owned_by("Deployment", "w")) +
           stored("Deployment", "name: w, " + owned_by("Shop", "s")) + stored("Shop", "name: s"),
       ""},
      {"being deleted", kTwoNodes + stored("Deployment", "name: w, deletionTimestamp: '2025-01-01T00:00:00Z'"), ""},
      {"a surge under way",
       node("a") + running("old", "a", "DaemonSet", cpu("2")) +
           pod(pinned, edited, "name: p, uid: p, " + owned_by("DaemonSet", "w")) +
           manifest("DaemonSet", "updateStrategy: {rollingUpdate: {maxSurge: 1}}", edited, "name: w, uid: u"),
       kNoCpu},
  });
}

TEST(Dumps, AreNeverGuessedAt) {
  const std::string term =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, labelSelector: "
      "{later: x}}]}}";
  const std::string why =
      "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.later is not "
      "supported: unknown field";
  const std::string volumes = "volumes: [" + repeat(1001, "{name: v#, persistentVolumeClaim: {claimName: c#}}, ") + "]";
  expect_stories({
      {"a pod that runs", node("a") + pod("nodeName: a, " + term, "", "name: q, uid: q") + pod(), on("p", "a")},
      {"with many volumes", node("a") + pod("nodeName: a, " + volumes, "", "name: q, uid: q") + pod(), on("p", "a")},
      {"a pending pod", node("a") + pod(term, "", kStored), pending("p", why)},
      {"a template",
       node("a") + object("Deployment", "name: w, uid: u", "spec: {template: {" + pod_spec(term, "") + "}}"),
       pending("w-0", "spec.template." + why)},
  });
  expect_refusal(schedule(object("ReplicaSet", "name: w", "spec: {selector: {a: b}}")),
                 "selector.a: belongs under matchLabels");
}

TEST(Manifests, OfAPodThatExistsAreSaidToBeUntried) {
  const std::string dump = node("a") + pod("nodeName: a", cpu("1"), kStored);
  EXPECT_TRUE(has(schedule(dump + pod("", cpu("64"))).err, "Pod default/p exists and cannot be changed"));
  EXPECT_FALSE(has(schedule(dump + pod("", cpu("1"))).err, "cannot be changed"));
}

TEST(Upgrades, AreExplainedForThePodThatHasTheNameInTheEnd) {
  const std::string dump =
      node("a") + pod("", cpu("64"), "name: w-0, namespace: n1, uid: u, " + owned_by("StatefulSet", "w"));
  const auto explain = [&](const std::string& policy) {
    const std::string set =
        manifest("StatefulSet", "replicas: 2, podManagementPolicy: " + policy, cpu("1"), "name: w, namespace: n1");
    return shell("ecache explain w-0 in", {{"in", dump + set}});
  };
  EXPECT_TRUE(has(explain("Parallel").out, "Verdict:  fits 1 of 1 node"));
  EXPECT_EQ(explain("Parallel").status, 0);
  EXPECT_TRUE(has(explain("OrderedReady").out, "Verdict:  0/1 nodes are available: 1 Insufficient cpu."));
}

TEST(Upgrades, OfAStatefulSet) {
  const std::string full = both_running("StatefulSet", cpu("2"));
  const auto set = [](const std::string& own, const std::string& amount) {
    return manifest("StatefulSet", own, cpu(amount));
  };
  expect_stories({
      {"unchanged", full + set("replicas: 2", "2"), ""},
      {"raised", full + set("replicas: 2", "64"), no_cpu("w-1")},
      {"lowered, from the last to the first", full + set("replicas: 2", "1"), on("w-1", "b") + on("w-0", "a")},
      {"a partition", full + set("replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", "1"), on("w-1", "b")},
      {"on delete", full + set("replicas: 2, updateStrategy: {type: OnDelete}", "64"), ""},
      {"shrunk", full + set("replicas: 1", "2") + pod("", cpu("2")), on("p", "b")},
      {"new and ordered", kTwoNodes + set("replicas: 3", "64"), no_cpu("w-0")},
      {"new and parallel", kTwoNodes + set("replicas: 2, podManagementPolicy: Parallel", "64"),
       no_cpu("w-0") + no_cpu("w-1")},
  });
  EXPECT_TRUE(has(schedule(full + set("replicas: 2", "64")).err, "StatefulSet default/w is stuck, with 1 pod still"));
  EXPECT_TRUE(has(schedule(full + set("updateStrategy: {type: OnDelete}", "64")).err, "its new template is not tried"));
}

TEST(Upgrades, OfADaemonSet) {
  const std::string full = both_running("DaemonSet", kPort);
  const std::string edited = kPort + ", args: [new]";
  expect_stories({
      {"a new node", full + node("c") + manifest("DaemonSet", "", kPort), on("w-c", "c")},
      {"one node at a time", full + manifest("DaemonSet", "", edited), on("w-b", "b") + on("w-a", "a")},
      {"a surge", full + manifest("DaemonSet", "updateStrategy: {rollingUpdate: {maxSurge: 1}}", edited),
       pending("w-a",
               "0/2 nodes are available: 1 node(s) didn't have free ports for the requested pod ports, "
               "1 node(s) didn't satisfy plugin(s) [NodeAffinity].")},
      {"nodes are chosen before admission",
       node("a", "", "taints: [{key: k, effect: NoSchedule}]") + workload("DaemonSet", "", "runtimeClassName: r") +
           object("RuntimeClass", "name: r", "scheduling: {tolerations: [{key: k, operator: Exists}]}"),
       ""},
  });
}

TEST(Upgrades, OfAReplicaSet) {
  const auto member = [](const std::string& name, const std::string& more) {
    return pod("nodeName: " + name, cpu("2"),
               "name: " + name + ", uid: " + name + ", " + more + owned_by("ReplicaSet", "w"));
  };
  const std::string full =
      kTwoNodes + member("a", "annotations: {controller.kubernetes.io/pod-deletion-cost: '-1'}, ") + member("b", "");
  const std::string leaving = kTwoNodes + member("a", "") + member("b", "deletionTimestamp: '2025-01-01T00:00:00Z', ");
  expect_stories({
      {"unchanged", full + manifest("ReplicaSet", "replicas: 2", cpu("2")), ""},
      {"one more", full + manifest("ReplicaSet", "replicas: 3", cpu("2")), no_cpu("w-0")},
      {"the cheapest goes", full + manifest("ReplicaSet", "replicas: 1", cpu("2")) + pod("", cpu("2")), on("p", "a")},
      {"one is terminating", leaving + manifest("ReplicaSet", "replicas: 2", cpu("2")), on("w-0", "b")},
  });
  EXPECT_TRUE(has(schedule(full + manifest("ReplicaSet", "replicas: 2", cpu("64"))).err, "replaces no pod"));
}

TEST(Upgrades, ThatAreNotTriedShareOneLine) {
  std::string input = kTwoNodes;
  for (const std::string name : {"p", "q", "r", "s", "t"}) {
    input += object("Pod", "uid: u, name: " + name, pod_spec("nodeName: a, ", cpu("1m")));
    input += object("Pod", "name: " + name, pod_spec("", cpu("2m")));
  }
  EXPECT_TRUE(has(schedule(input).err,
                  "Pod default/p exists and cannot be changed, so its manifest is not tried; "
                  "likewise 4 more: Pod default/q, Pod default/r, Pod default/s, ...\n"));
}

TEST(Upgrades, OfAJob) {
  const std::string done = object(
      "Job", "name: w, uid: u",
      "status: {conditions: [{type: Complete, status: 'True'}]}, spec: {template: {metadata: {labels: {app: w}}, " +
          pod_spec("", "") + "}}");
  expect_stories({
      {"it has ended", node("a") + done + manifest("Job", "", ""), ""},
      {"another of its name", node("a") + done + manifest("Job", "", cpu("1")), on("w-0", "a")},
      {"wider", both_running("Job", cpu("2")) + manifest("Job", "parallelism: 3", cpu("2")), no_cpu("w-0-2")},
  });
}

TEST(Upgrades, ThatWereExportedAreExamined) {
  const std::string full = both_running("ReplicaSet", cpu("2"));
  const auto stored = [](const std::string& replicas) {
    return manifest("Deployment", "replicas: " + replicas, cpu("2"), "name: w, uid: u");
  };
  expect_stories({
      {"a dump asks for nothing", full + stored("2"), ""},
      {"alone", full + stored("3"), no_cpu("w-0-2")},
      {"after the dump", full + stored("2") + stored("3"), no_cpu("w-0-2")},
      {"before it", stored("3") + full + stored("2"), no_cpu("w-0-2")},
      {"a template",
       both_running("StatefulSet", cpu("2")) + manifest("StatefulSet", "replicas: 2", cpu("64"), "name: w, uid: u"),
       no_cpu("w-1")},
  });
  expect_refusal(schedule(full + stored("3") + stored("4")), "take the uid out of the one to apply");
}

TEST(Upgrades, OfOtherKinds) {
  const std::string spec =
      "spec: {replicas: 1, template: {metadata: {labels: {app: w}}, " + pod_spec("", cpu("2")) + "}}";
  const std::string rollout = object("Rollout", "name: w", "apiVersion: argoproj.io/v1alpha1, " + spec);
  expect_stories({
      {"a ReplicationController", node("a") + object("ReplicationController", "name: w", spec), on("w-0", "a")},
      {"another project's", node("a") + rollout, on("w-0", "a")},
      {"that runs", node("a") + running("x", "a", "ReplicaSet", cpu("2")) + rollout, ""},
  });
}

TEST(Manifests, ThatNameTheirNodeAskItsKubelet) {
  const auto stored_node = [](const std::string& spec) {
    return object("Node", "name: a, uid: a", "spec: {" + spec + "}, status: {allocatable: {pods: 9, cpu: 2}}");
  };
  const auto tainted = [&](const std::string& effect) {
    return stored_node("taints: [{key: k, effect: " + effect + "}]");
  };
  expect_stories({
      {"it is too large", node("a") + pod("nodeName: a", cpu("3")), kNoCpu},
      {"replicas share the node",
       node("a") +
           workload("Deployment", "replicas: 2", "nodeName: a, " + std::string("resources: {requests: {cpu: 2}}")),
       on("w-0", "a") + refused("w-1", "Insufficient cpu")},
      {"it comes before the scheduler's pods",
       stored_node("") + pod("", cpu("2")) + pod("nodeName: a", cpu("1"), "name: q"), on("q", "a") + kNoCpu},
      {"NoSchedule is the scheduler's", tainted("NoSchedule") + pod("nodeName: a"), on("p", "a")},
      {"NoExecute is the kubelet's", tainted("NoExecute") + pod("nodeName: a"),
       refused("p", "node(s) had untolerated taint(s)")},
      {"no such node", node("a") + pod("nodeName: b"), refused("p", "node(s) didn't satisfy plugin(s) [NodeAffinity]")},
  });
}

TEST(Claims, ThatAreNewAreBoundAsAClusterWould) {
  const auto user = [](const std::string& name) {
    return pod("volumes: [{name: v, persistentVolumeClaim: {claimName: " + name + "}}]", "", "name: " + name);
  };
  const auto claim = [](const std::string& metadata, const std::string& spec) {
    return object("PersistentVolumeClaim", metadata, "spec: {resources: {requests: {storage: 2}}, " + spec + "}");
  };
  const auto volume = [](const std::string& size) {
    return object("PersistentVolume", "name: v", "spec: {capacity: {storage: " + size + "}}");
  };
  const auto unbound = [](const std::string& name) {
    return pending(name, "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.");
  };
  const std::string immediate = object("StorageClass", "name: s", "provisioner: x");
  const std::string zonal =
      object("StorageClass", "name: s",
             "provisioner: x, allowedTopologies: [{matchLabelExpressions: [{key: z, values: [b]}]}]");
  const std::string p = user("p") + claim("name: p", "storageClassName: s");
  const std::string ephemeral =
      "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: s, resources: {requests: "
      "{storage: 1}}}}}}]";
  expect_stories({
      {"provisioned", node("a") + node("b", "z: b") + zonal + p, on("p", "b")},
      {"no class", node("a") + p, unbound("p")},
      {"a stored claim has had its chance",
       node("a") + immediate + user("p") + claim("name: p, uid: u", "storageClassName: s"), unbound("p")},
      {"a pool is no volume",
       node("a") + user("p") + claim("name: p", "storageClassName: s, volumeName: default/c") +
           object("CSIStorageCapacity", "name: c", "storageClassName: s, capacity: 9, nodeTopology: {}"),
       unbound("p")},
      {"too small a volume", node("a") + volume("1") + user("p") + claim("name: p", ""), unbound("p")},
      {"the claim that names the volume gets it",
       node("a") + volume("2") + user("p") + claim("name: p", "") + user("q") + claim("name: q", "volumeName: v"),
       on("q", "a") + unbound("p")},
      {"ephemeral",
       node("a") + node("b", "z: b") + zonal + pod(ephemeral) + workload("Deployment", "replicas: 2", ephemeral),
       on("p", "b") + on("w-0", "b") + on("w-1", "b")},
  });
}

}  // namespace
}  // namespace ecache::commands
