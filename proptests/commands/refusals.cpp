// Bad input ends with status 2 and no result, and the message names the file, the object, the field and the cause.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

TEST(Refusals, OfFiles) {
  expect_refusals({
      {"", "holds no Kubernetes object"},
      {"kind: Pod\nspec:\n\tnodeName: n\n", "line 3, column 1: a tab"},
      {"```yaml\n", "line 1, column 1: neither JSON nor YAML allows ` here"},
      {R"({"kind": "List", "items": [{"kind": "No)", "line 1, column 40"},
      {"kind: Pod\nmetadata: {name: caf\xE9 }\n", "save it as UTF-8"},
      {"kind: Pod\nspec: {{ .Values.spec }}\n", "a template that was not rendered"},
      {"kind:\u00A0Pod\nspec: {}\n", "a non-breaking space"},
      {"{\n  // A note.\n  \"kind\": \"Pod\"}", "// begins no comment"},
      {"kind: Pod\nspec: *other\n", "the alias *other has no anchor"},
      {"kind: Secret\nkind: Pod\n", "line 2, column 1: kind is given twice; is a --- or a - missing?"},
      {"kind: List\nitems:\n- kind: Pod\n  metadata: {}\n  kind: Pod\n", "line 5, column 3: kind is given twice"},
      {"kind: Pod\nspec: {<<: 1}\n", "<< must be given a mapping"},
      {"{\"a\": \"\xC3\xA9\"}\r\n{\"b\": 1}\n{\"\xC3\xA9\": 1} {\"c\": @}",
       "line 3, column 16: neither JSON nor YAML allows @"},
      {"\xFF\xFE\x01\xD8\x01\x01", "is not valid UTF-16"},
      {"kind: List\nitmes: []\n", "itmes: must be spelled items"},
      {"replicaCount: 1\n", "kind: is missing"},
      {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nnamespace: shop\n", "must be rendered first"},
      {node("a") + object("Node", ""), "at [1]: Node with no readable name: metadata.name: is missing"},
      {workload("Deploymnet"), "kind: must be spelled Deployment"},
      {object("NodeList.", ""), "may have only ASCII letters and digits"},
  });
}

TEST(Refusals, OfMisspeltAndMisplacedFields) {
  const std::string term = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{";
  expect_refusals({
      {pod("nodeSelecter: {a: b}"), "Pod p: spec.nodeSelecter: must be spelled nodeSelector"},
      {pod("node_selector: {a: b}"), "must be spelled nodeSelector"},
      {object("Service", "name: s", "spec: {Selector: {a: b}}"), "spec.Selector: must be spelled selector"},
      {object("ReplicationController", "name: r", "spec: {replica: 2}"), "must be spelled replicas"},
      {pod("", "resource: {}"), "spec.containers[0].resource: must be spelled resources"},
      {pod("", "", "name: p, lables: {}"), "must be spelled labels"},
      {pod("", "", "name: p, labels: {a: b}, example.com/c: d"), "metadata.example.com/c: does not belong here"},
      {pod("", "nodeSelector: {a: b}"), "spec.containers[0].nodeSelector: does not belong here"},
      {pod("", "resources: , requests: {cpu: 1}"), "spec.containers[0].requests: does not belong here"},
      {pod("", "resources: {cpu: 1}"), "resources.cpu: does not belong here"},
      {pod("", "env: [{name: a, resources: {}}]"), "env[0].resources: does not belong here"},
      {pod("securityContext: {tolerations: []}"), "securityContext.tolerations: does not belong here"},
      {pod("affinity: , podAntiAffinity: {}"), "spec.podAntiAffinity: does not belong here"},
      {pod("nodeSelector: , disk: ssd"), "spec.disk: is not a field; should it be indented under nodeSelector?"},
      {pod("affinity: {rackAffinity: {}}"), "is not one of nodeAffinity, podAffinity, podAntiAffinity"},
      {pod(term + "topologyKey: z, matchLabels: {a: b}}]}}"), "[0].matchLabels: "},
      {pod(term + "topologyKey: z, labelSelector: {a: b}}]}}"),
       "labelSelector.a: is not one of matchLabels, matchExpressions"},
      {workload("Deployment", "tolerations: []"), "Deployment w: spec.tolerations: does not belong here"},
      {workload("Deployment", "replica: 3"), "must be spelled replicas"},
      {workload("Job", "replicas: 3"), "spec.replicas: does not belong here"},
      {object("Node", "name: n", "taints: []"), "Node n: taints: does not belong here"},
      {object("StorageClass", "name: s", "provisioner: x, volumeBindingMod: x"), "must be spelled volumeBindingMode"},
  });
}

TEST(Refusals, OfValues) {
  expect_refusals({
      {pod("", cpu("1GB")), R"(spec.containers[0].resources.requests.cpu: "1GB" is not a quantity)"},
      {pod("", cpu("-1")), "-1 is negative"},
      {pod("tolerations: {key: k}"), "spec.tolerations: must be a list"},
      {pod("tolerations: [{operator: exists}]"), R"("exists" is not one of Equal, Exists)"},
      {pod("hostNetwork: maybe"), "is neither true nor false"},
      {pod("", "", "name: p, creationTimestamp: today"), "is not a time"},
      {workload("Deployment", "replicas: '010'"), "could be decimal or octal"},
      {workload("Deployment", "replicas: 1.5"), "is not a whole number"},
      {pod("", cpu("1:30")), R"("1:30" is not a quantity)"},
      {pod("", "", "name: 010"), "metadata.name: must be text; put the number in quotes"},
      {pod("nodeSelector: {a: 0x10}"), "nodeSelector.a: must be text; put the number in quotes"},
      {pod("nodeSelector: {a: !!binary aGk=}"), "nodeSelector.a: must be text"},
      {R"({"kind":"Node","metadata":{"name":"n","labels":{"v":1.10}}})", "metadata.labels.v: must be text"},
  });
}

TEST(Refusals, PastALimit) {
  std::string bomb = "a0: &a0 " + repeat(1000, "lol") + "\n";
  for (int i = 1; i < 9; ++i) bomb += fmt::format("a{0}: &a{0} [{1}]\n", i, repeat(9, fmt::format("*a{},", i - 1)));
  expect_refusals({
      {bomb, "limit of 16 MiB"},
      {repeat(1100, "[") + repeat(1100, "]"), "limit of 1024 levels"},
      {"{}" + repeat(1100, "[") + repeat(1100, "]"), "limit of 1024 levels"},
      {"a: " + repeat(100'000, "["), "nested more than 200 deep"},
      {node("n", repeat(1001, "k#: v,")), "metadata.labels: has more than the limit of 1000"},
      {node("n", "", "taints: [" + repeat(1001, "{key: k#, effect: NoSchedule},") + "]"), "spec.taints: has more"},
  });
  EXPECT_EQ(schedule(node("n", repeat(1000, "k#: v,")) + pod("nodeSelector: {" + repeat(1000, "k#: v,") + "}")).out,
            on("p", "n"));
  expect_refusal(shell("truncate -s 3G big && ecache schedule big"), "big: larger than the limit of 2 GiB");
}

TEST(Refusals, WhenMemoryRunsOut) {
  for (const char* command : {"schedule", "explain p", "replay"}) {
    expect_refusal(shell(fmt::format("ulimit -v 200000 && ecache {} /dev/zero", command)), "ecache: out of memory");
  }
}

TEST(Refusals, OfABrokenFileInAFolder) {
  for (const char* broken : {R"({"apiVersion": "v1", "items": [{"apiVer)", "apiVersion: v1\nmetadata: {name: p}\n",
                             "kind: Pod\nspec: {{ .Values.spec }}\n", "kind: List\nitmes: []\n",
                             "a: 1\n---\nkind: Node\nmetadata: {name: m}\n", "- object: {kind: Pod, spec: {}}\n"}) {
    expect_refusal(shell("ecache schedule d", {{"d/a.yaml", node("n")}, {"d/b.yaml", broken}}), "d/b.yaml");
  }
  expect_refusal(shell("ln -s absent d/b.yaml && ecache schedule d", {{"d/a.yaml", node("n")}}), "d/b.yaml: No such");
  expect_refusal(shell("ecache schedule d", {{"d/values.yaml", "a: 1"}}), "d: holds no Kubernetes object");
}

// The writer keeps the pipe open until the program has ended.
TEST(Refusals, OfALineOnALivePipe) {
  const std::string good = R"({"type": "BOOKMARK", "object": {}})"
                           "\n";
  const char* command = "mkfifo back; (cat in; cat >got; true) <back | timeout 60 ecache replay - 3>back";
  for (const std::string& bad : {good.substr(0, 12) + "\n", good.substr(0, 20) + "\n" + good,
                                 std::string("Warning: watch ended\n"), "--- lost ---\n" + good}) {
    expect_refusal(shell(command, {{"in", bad}}), "standard input: event 1: ");
    expect_refusal(shell(command, {{"in", good + bad}}), "standard input: event 2: ");
  }
}

TEST(Refusals, OfCommandLines) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "subcommand is required"},
      {"schedule", "FILE is required"},
      {"schedule in --cache maybe", "--cache"},
      {"schedule in --workers 0", "--workers"},
      {"schedule in absent", "absent: No such file"},
      {"schedule in empty", "empty: holds no Kubernetes object"},
      {"schedule notes", "notes: the folder has no .json or .yaml file"},
      {"schedule in >/dev/full", "cannot write the result"},
      {"explain q in", "no pod named q is pending"},
      {"replay in", "in: event 1: object n: is an object, not a watch event"},
      {"replay joined", "object is given twice"},
      {"replay empty", "holds no event"},
      {"replay - <events", "standard input: event 2: object: is missing"},
  };
  for (const auto& [arguments, message] : cases) {
    expect_refusal(shell(fmt::format("ecache {}", arguments), {{"in", node("n") + pod()},
                                                               {"empty", ""},
                                                               {"joined", repeat(2, "type: BOOKMARK\nobject: {}\n")},
                                                               {"notes/a.txt", ""},
                                                               {"events", "- type: BOOKMARK\n- type: ADDED\n"}}),
                   message);
  }
}

}  // namespace
}  // namespace ecache::commands
