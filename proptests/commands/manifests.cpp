// The pods that a manifest stands for, and which of two copies counts.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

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

TEST(Refusals, OfManifests) {
  const auto priority = [](const std::string& value) { return object("PriorityClass", "name: c", "value: " + value); };
  expect_refusals({
      {pod() + pod("priority: 1"), "Pod p: is also in in, and the two differ"},
      {priority("1") + priority("2"), "the two differ"},
      {node("n", "a: b") + object("Node", "name: n, uid: u"), "the two differ"},
      {workload("Job") + workload("Job", "parallelism: 2"), "the two differ"},
      {object("ReplicaSet", "name: w", "spec: {selector: {matchLabels: {a: b}}, template: {" + pod_spec("", "") + "}}"),
       "spec.selector: does not match"},
      {repeat(6, object("Deployment", "name: w#", "spec: {replicas: 999000}")), "past the limit of 5000000 objects"},
      {object("Deployment", "name: " + repeat(254, "w")), "longer than the limit of 253"},
      {workload("Deployment", "replicas: 1000001"), "is not a whole number from 0 to 1000000"},
      {workload("StatefulSet", "replicas: 1000000, serviceName: " + repeat(600, "s")), "limit of 512 MiB"},
  });
}

}  // namespace
}  // namespace ecache::commands
