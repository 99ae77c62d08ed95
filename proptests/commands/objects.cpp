// What objects stand for: the API server's defaults, manifests' pods, and which of two copies counts.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

struct Story {
  const char* name;
  std::string input, output;
};

void expect_stories(std::initializer_list<Story> stories) {
  for (const auto& [name, input, output] : stories) {
    const Result result = schedule(input);
    EXPECT_EQ(result.out, output) << name << ": " << result.err;
  }
}

const std::string kStored = "name: p, uid: u", kNoCpu = refused("p", "Insufficient cpu");

TEST(Objects, GetTheApiServersDefaults) {
  const std::string range = object("LimitRange", "name: r", "spec: {limits: [{type: Container, default: {cpu: 3}}]}");
  const std::string first = pod("", "", "name: a"), high = object("PriorityClass", "name: high", "value: 5");
  const std::string port = "ports: [{containerPort: 80}]";
  const auto runtime = [](const std::string& rest) { return object("RuntimeClass", "name: r", rest); };
  expect_stories({
      {"a limit is the request", node("n") + pod("", "resources: {limits: {cpu: 3}}"), kNoCpu},
      {"unless there is one", node("n") + pod("", "resources: {limits: {cpu: 3}, requests: {cpu: 1}}"), on("p", "n")},
      {"capacity", object("Node", "name: n", "status: {allocatable: {}, capacity: {pods: 1}}") + pod(), on("p", "n")},
      {"an empty preference",
       node("n") + pod("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}"),
       on("p", "n")},
      {"a typed claim that is bound",
       node("n") + pod("volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]") +
           object("PersistentVolume", "name: v", "spec: {capacity: {storage: 1}}") +
           object("PersistentVolumeClaim", "name: c",
                  "spec: {volumeName: v, resources: {requests: {storage: 1}}}, status: {phase: Bound}"),
       on("p", "n")},
      {"kinds that only look like ours",
       node("n") + pod() + object("AllowList", "name: a", "items: [x]") +
           "---\n{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, resources: [in]}\n",
       on("p", "n")},
      {"a placed pod's ephemeral volume is a disk",
       node("n") + object("CSINode", "name: n", "spec: {drivers: [{name: d, allocatable: {count: 1}}]}") +
           object("StorageClass", "name: s", "provisioner: d, volumeBindingMode: WaitForFirstConsumer") +
           repeat(2, object("PersistentVolumeClaim", "name: a-v#",
                            "spec: {storageClassName: s, resources: {requests: {storage: 1}}}")) +
           pod("nodeName: n, volumes: [{name: v0, ephemeral: {}}]", "", "name: a") +
           pod("volumes: [{name: v, persistentVolumeClaim: {claimName: a-v1}}]"),
       refused("p", "node(s) exceed max volume count")},
      {"a LimitRange", node("n") + pod() + range, kNoCpu},
      {"not for a stored pod", node("n") + pod("", "", kStored) + range, on("p", "n")},
      {"nor in another namespace",
       node("n") + pod("nodeName: n", "", "name: q, namespace: x") + pod("", cpu("2")) + range, on("p", "n")},
      {"a PriorityClass", node("n") + first + pod("priorityClassName: high") + high, on("p", "n") + on("a", "n")},
      {"the default one",
       node("n") + pod("priority: 1") + first + object("PriorityClass", "name: d", "value: 2, globalDefault: true"),
       on("a", "n") + on("p", "n")},
      {"overhead", node("n") + pod("runtimeClassName: r") + runtime("overhead: {podFixed: {cpu: 3}}"), kNoCpu},
      {"a runtime's nodes",
       node("a") + node("b", "vm: y") + pod("runtimeClassName: r") + runtime("scheduling: {nodeSelector: {vm: y}}"),
       on("p", "b")},
      {"tolerations", node("n", "", "taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]") + pod(),
       on("p", "n")},
      {"host ports",
       node("n") + pod("hostNetwork: true, nodeName: n", port, "name: a") + pod("hostNetwork: true", port),
       refused("p", "node(s) didn't have free ports for the requested pod ports")},
      {"a namespace that the input leaves out",
       node("a", "z: a") + node("b", "z: b") + pod("nodeName: b", "", "name: q, namespace: x") +
           pod("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, "
               "labelSelector: {}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: x}}}]}}"),
       on("p", "b")},
      {"older pods first",
       node("n") + pod() + pod("", "", "name: b, creationTimestamp: '2024-12-31T23:30:00Z'") +
           pod("", "", "name: a, creationTimestamp: '2025-01-01T01:00:00+02:00'"),
       on("a", "n") + on("b", "n") + on("p", "n")},
      {"a finished pod takes no room",
       node("n") + pod("", cpu("2")) +
           object("Pod", "name: a", pod_spec("nodeName: n", cpu("2")) + ", status: {phase: Succeeded}"),
       on("p", "n")},
  });
}

// RULE-HOLD
TEST(Objects, AreHeldForWhatIsNotKnown) {
  expect_stories({
      {"a rule of a later release", node("n") + pod("affinity: {rackAffinity: {}}", "", kStored),
       pending("p", "spec.affinity.rackAffinity is not supported: unknown field")},
      {"on a pod that runs",
       node("n") + pod("nodeName: n, affinity: {rackAffinity: {}}", "", "name: a, uid: a") + pod(), on("p", "n")},
      {"a toleration that compares", node("n") + pod("tolerations: [{key: k, operator: Gt, value: 1}]"),
       pending("p", "spec.tolerations[].operator is not supported: Gt and Lt")},
      {"a missing class", node("n") + pod("priorityClassName: x"),
       pending("p", R"(spec.priorityClassName: the input has no PriorityClass \"x\")")},
  });
}

TEST(Objects, ThatAreManifestsStandForPods) {
  const std::string two = on("w-0", "n") + on("w-1", "n");
  const std::string claims =
      "volumeClaimTemplates: [{metadata: {name: d}, spec: {resources: {requests: {storage: 1Gi}}}}]";
  const std::string storage =
      object("StorageClass", "name: s, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}",
             "provisioner: x, volumeBindingMode: WaitForFirstConsumer, "
             "allowedTopologies: [{matchLabelExpressions: [{key: z, values: [b]}]}]");
  expect_stories({
      {"one replica by default", node("n") + workload("Deployment"), on("w-0", "n")},
      {"no replicas", node("n") + workload("Deployment", "replicas: 0"), ""},
      {"a ReplicaSet", node("n") + workload("ReplicaSet", "replicas: 2"), two},
      {"one that is applied", node("n") + object("Deployment", "name: w, uid: u", "spec: {replicas: 2}"), ""},
      {"a Job", node("n") + workload("Job", "parallelism: 5, completions: 2"), two},
      {"an indexed Job", node("n") + workload("Job", "parallelism: 2, completions: 9, completionMode: Indexed"), two},
      {"a suspended Job", node("n") + workload("Job", "suspend: true"), ""},
      {"ordinals", node("n") + workload("StatefulSet", "ordinals: {start: 7}"), on("w-7", "n")},
      {"a member that runs", node("n") + workload("StatefulSet", "replicas: 2") + pod("nodeName: n", "", "name: w-0"),
       on("w-1", "n")},
      {"claim templates", node("a") + node("b", "z: b") + workload("StatefulSet", claims) + storage, on("w-0", "b")},
      {"a DaemonSet",
       workload("DaemonSet") + node("a", "", "unschedulable: true") + node("b") +
           node("c", "", "taints: [{key: k, effect: NoSchedule}]"),
       on("w-a", "a") + on("w-b", "b")},
      {"one name for two kinds", node("n") + workload("Deployment") + workload("StatefulSet"),
       on("w-0-2", "n") + on("w-0", "n")},
      {"generateName", node("n") + pod("", "", "generateName: p") + pod(), on("p-2", "n") + on("p", "n")},
  });
}

TEST(Objects, ThatComeTwiceCountOnceInEitherOrder) {
  const auto range = [](const std::string& metadata, const std::string& amount) {
    return object("LimitRange", metadata, "spec: {limits: [{type: Container, default: {cpu: " + amount + "}}]}");
  };
  const std::string old = range("name: r, uid: u", "1"), edited = range("name: r", "3");
  const std::string running = pod("nodeName: n", "", kStored), app = workload("Deployment");
  expect_stories({
      {"a manifest edits", node("n") + pod() + old + edited, kNoCpu},
      {"from before, too", node("n") + pod() + edited + old, kNoCpu},
      {"a running pod stays", node("n") + running + pod(), ""},
      {"from after, too", node("n") + pod() + running, ""},
      {"a workload", node("n") + app + app, on("w-0", "n")},
  });
}

}  // namespace
}  // namespace ecache::commands
