// What the API server makes of an object: its defaults, and admission.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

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

TEST(Objects, ThatRunHaveNoLimits) {
  const std::string terms = repeat(101, "{topologyKey: z, labelSelector: {matchLabels: {app: a#}}},");
  const std::string running =
      pod("nodeName: a, tolerations: [{operator: Novel}], affinity: {podAntiAffinity: "
          "{requiredDuringSchedulingIgnoredDuringExecution: [" +
              terms + "]}}",
          "resources: {requests: {" + repeat(1001, "a.b/r#: 1,") + "}}",
          "name: q, uid: q, labels: {" + repeat(1001, "k#: v,") + "}");
  const std::string cluster = node("a", "z: a", "", "a.b/r1000: 1") + running;
  expect_stories({
      {"its last term", cluster + pod("", "", "name: p, labels: {app: a100}"),
       refused("p", "node(s) didn't satisfy existing pods anti-affinity rules")},
      {"its last resource", cluster + pod("", "resources: {limits: {a.b/r1000: 1}}"),
       refused("p", "Insufficient a.b/r1000")},
      {"others fit", cluster + pod(), on("p", "a")},
  });
}

TEST(Refusals, OfPods) {
  expect_refusals({
      {pod("runtimeClassName: r, nodeSelector: {a: b}") +
           object("RuntimeClass", "name: r", "scheduling: {nodeSelector: {a: c}}"),
       "spec.nodeSelector.a: conflicts with the RuntimeClass"},
      {pod("volumes: [" + repeat(1001, "{name: v#},") + "]"), "spec.volumes: has more"},
      {pod("initContainers: [" + repeat(1001, "{name: c#},") + "]"), "spec.initContainers: has more"},
      {pod("", "resources: {requests: {" + repeat(33, "a.b/r#: 1,") + "}}"), "limit of 32 resources"},
      {pod("", "ports: [" + repeat(20'001, "{hostPort: 1},") + "]"), "limit of 20000 host ports"},
  });
}

}  // namespace
}  // namespace ecache::commands
