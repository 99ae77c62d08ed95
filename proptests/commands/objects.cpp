// What the API server makes of an object: its defaults, and admission.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

// Each pod stays pending, with a message that has the text.
void expect_holds(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [input, message] : cases) {
    const Result result = schedule(node("n") + input);
    EXPECT_EQ(result.status, 1) << message << result.err;
    EXPECT_TRUE(has(result.out, message));
  }
}

void expect_fits(std::initializer_list<std::string> inputs) {
  const std::string roomy = node("n", "z: a", "", "cpu: 8, memory: 4Gi, hugepages-2Mi: 1Gi, a.b/gpu: 1");
  for (const std::string& input : inputs) EXPECT_EQ(schedule(roomy + input).out, on("p", "n")) << input;
}

// The answer of `replay` for the last object, which is a pod.
std::string replayed(std::initializer_list<std::string> objects) {
  std::string events;
  for (const std::string& one : objects) events += "- type: ADDED\n  object: " + one.substr(one.find('{'));
  return shell("ecache replay in | tail -n 1", {{"in", events}}).out;
}

std::string limit_range(const std::string& limit) {
  return object("LimitRange", "name: r", "spec: {limits: [{" + limit + "}]}");
}
std::string resources(const std::string& amounts) { return "resources: {" + amounts + "}"; }
std::string apart(const std::string& term) {
  return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, " + term +
         "}]}}";
}
std::string spread(const std::string& first, const std::string& second = "") {
  const std::string start = "{maxSkew: 1, topologyKey: z, whenUnsatisfiable: ";
  return "topologySpreadConstraints: [" + start + first + (second.empty() ? "" : "}, " + start + second) + "}]";
}
std::string preferring(const std::string& expression) {
  return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: "
         "{matchExpressions: [{" +
         expression + "}]}}]}}";
}
std::string requiring(const std::string& terms) {
  return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms +
         "]}}}";
}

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
       node("n") + pod("priorityClassName: high") + high + first +
           object("PriorityClass", "name: d", "value: 6, globalDefault: true"),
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

TEST(Objects, AreHeldForWhatIsNotKnown_RULE_HOLD) {
  expect_stories({
      {"a rule of a later release", node("n") + pod("affinity: {rackAffinity: {}}", "", kStored),
       pending("p", "spec.affinity.rackAffinity is not supported: unknown field")},
      {"on a pod that runs",
       node("n") + pod("nodeName: n, affinity: {rackAffinity: {}}", "", "name: a, uid: a") + pod(), on("p", "n")},
      {"a toleration that compares", node("n") + pod("tolerations: [{key: k, operator: Gt, value: 1}]"),
       pending("p", "spec.tolerations[].operator is not supported: Gt and Lt")},
      {"a missing class", node("n") + pod("priorityClassName: x"),
       pending("p", R"(spec.priorityClassName: the input has no PriorityClass \"x\")")},
      {"a gang", node("n") + pod("schedulingGroup: {podGroupName: g}", "", kStored),
       pending("p", "spec.schedulingGroup is not supported: gang scheduling")},
      {"a gang of 1.35", node("n") + pod("workloadRef: {name: w, podGroup: g}"),
       pending("p", "spec.workloadRef is not supported: gang scheduling")},
  });
  expect_holds({
      {pod("hostNetwork: true, hostUsers: false"), "hostUsers with hostNetwork is not supported: declared node"},
      {pod("", "restartPolicyRules: [{action: RestartAllContainers}]"), "action is not supported: declared node"},
      {pod("", "volumeMounts: [{name: v, bindMountOptions: [noexec]}]"), "bindMountOptions is not supported"},
  });
}

TEST(Objects, GetDefaultsBeforeAdmission) {
  const std::string range = limit_range("type: Container, defaultRequest: {cpu: 100m}");
  const std::string runtime =
      object("RuntimeClass", "name: r", "scheduling: {tolerations: [{key: node.kubernetes.io/not-ready, value: x}]}");
  expect_stories({
      {"a pod-level request", node("n") + pod(resources("limits: {cpu: 6}")) + range, kNoCpu},
      {"the runtime's tolerations come last",
       node("n", "", "taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]") + pod("runtimeClassName: r") +
           runtime,
       on("p", "n")},
  });
}

TEST(Objects, GetTheirLabelKeysMerged) {
  const std::string cluster = node("n", "z: a") + pod("nodeName: n", "", "name: q, labels: {t: a}");
  const std::string term =
      apart("mismatchLabelKeys: [t], labelSelector: {matchExpressions: [{key: t, operator: NotIn, values: [system]}]}");
  const std::string keys = spread("DoNotSchedule, minDomains: 2, labelSelector: {}, matchLabelKeys: [t]");
  expect_stories({
      {"beside an expression of the same key", cluster + pod(term, "", "name: p, labels: {t: a}"), on("p", "n")},
      {"not into a stored term", cluster + pod(term, "", kStored + ", labels: {t: a}"),
       refused("p", "node(s) didn't match pod anti-affinity rules")},
      {"into a stored constraint", cluster + pod(keys, "", kStored + ", labels: {t: b}"), on("p", "n")},
      {"not twice",
       cluster +
           pod(apart("matchLabelKeys: [t], labelSelector: {matchExpressions: [{key: t, operator: In, values: [b]}]}"),
               "", "name: p, labels: {t: b}"),
       on("p", "n")},
  });
}

TEST(Objects, GetTheirNamespacesNodeSelector) {
  const auto space = [](const std::string& selector, const std::string& more = "") {
    return object("Namespace", "name: default, annotations: {scheduler.alpha.kubernetes.io/node-selector: '" +
                                   selector + "'}" + more);
  };
  const std::string n = node("n", "z: a, disk: ssd"), fits = R"("n":)", misses = "didn't match Pod's node affinity";
  EXPECT_TRUE(has(replayed({n, space("z=a, disk=ssd"), pod()}), fits));
  EXPECT_TRUE(has(replayed({n, space("z=a, disk=hdd"), pod()}), misses));
  EXPECT_TRUE(has(replayed({n, space("z=b"), pod("", "", kStored)}), fits));
  EXPECT_TRUE(has(replayed({n, space("z=b", ", uid: u"), object("Namespace", "name: default"), pod()}), misses));
  EXPECT_TRUE(has(replayed({n, space("z=a"), space("z=b", ", uid: u"), pod()}), fits));
  EXPECT_TRUE(has(replayed({n, space("z=b"), pod("nodeSelector: {z: a}")}), "z: conflicts with the namespace"));
}

TEST(Objects, TolerateTheirExtendedResourcesWhereStoredPodsDo) {
  const std::string n = node("n", "", "taints: [{key: a.b/gpu, effect: NoSchedule}]", "a.b/gpu: 8");
  const std::string gpu = resources("requests: {a.b/gpu: 1}, limits: {a.b/gpu: 1}");
  const std::string with =
      pod("nodeName: n, tolerations: [{key: a.b/gpu, operator: Exists, effect: NoSchedule}]", gpu, "name: a, uid: a");
  const std::string without = pod("nodeName: n", gpu, "name: b, uid: b");
  EXPECT_TRUE(has(replayed({n, with, pod("", gpu)}), R"("n":)"));
  EXPECT_TRUE(has(replayed({n, with, pod()}), "untolerated taint"));
  EXPECT_TRUE(has(replayed({n, pod("", gpu)}), "untolerated taint"));
  EXPECT_TRUE(has(replayed({n, with, without, pod("", gpu)}), "untolerated taint"));
}

TEST(Objects, HoldWhatAPodLevelResizeHasNotYetFreed) {
  const auto resized = [](const std::string& wanted, const std::string& given, const std::string& more = "") {
    return node("n") + pod("", cpu("1")) +
           object("Pod", "name: a, uid: a",
                  pod_spec("nodeName: n, " + cpu(wanted), "") + ", status: {" + cpu(given) + ", " + more + "}");
  };
  expect_stories({
      {"shrinking", resized("1", "2"), kNoCpu},
      {"growing", resized("2", "1"), kNoCpu},
      {"allocated", resized("1", "1", "allocatedResources: {cpu: 2}"), kNoCpu},
      {"infeasible", resized("9", "1", "conditions: [{type: PodResizePending, reason: Infeasible}]"), on("p", "n")},
  });
}

TEST(Validation, OfResources) {
  const std::string over = resources("requests: {cpu: 2}, limits: {cpu: 1}");
  expect_holds({
      {pod("", over), "spec.containers[0].resources: the cpu request, 2, is above the limit, 1\""},
      {pod("initContainers: [{" + over + "}]"), "spec.initContainers[0].resources: the cpu request"},
      {pod(over), "spec.resources: the cpu request, 2, is above"},
      {pod("", resources("requests: {a.b/gpu: 1}")), "a.b/gpu needs a limit equal to its request"},
      {pod("", resources("requests: {a.b/gpu: 1}, limits: {a.b/gpu: 2}")), "needs a limit equal"},
      {pod("", resources("limits: {a.b/gpu: 500m}")), "a.b/gpu must be a whole number"},
      {pod("", resources("limits: {cpu: 1, hugepages-2Mi: 3Mi}")), "hugepages-2Mi must be a whole number"},
      {pod("", resources("limits: {hugepages-2Mi: 2Mi}")), "needs cpu or memory"},
      {pod(cpu("1"), cpu("2")), "spec.resources: the cpu request is below the containers' own"},
      {pod(resources("limits: {cpu: 1}"), resources("requests: {cpu: 1}, limits: {cpu: 2}")), "above the pod's"},
      {pod(resources("limits: {a.b/gpu: 1}")), "can be set only for a container"},
  });
  expect_fits({pod("", resources("limits: {cpu: 1, hugepages-2Mi: 4Mi, a.b/gpu: 0}")), pod(cpu("2"), cpu("2")),
               pod("", over, kStored)});
}

TEST(Validation, OfLimitRanges) {
  const std::string one = resources("limits: {cpu: 1}"), burst = resources("requests: {cpu: 1}, limits: {cpu: 3}");
  const std::string sidecar = "initContainers: [{restartPolicy: Always, " + one + "}]";
  expect_holds({
      {pod("", cpu("1")) + limit_range("type: Container, default: {cpu: 500m}"), "limit, 0.5, which a LimitRange sets"},
      {pod("", one) + limit_range("type: Container, min: {cpu: 2}"), "cpu does not meet the min of 2 in LimitRange"},
      {pod("", burst) + limit_range("type: Container, max: {cpu: 2}"), "the max of 2"},
      {pod("", burst) + limit_range("type: Container, maxLimitRequestRatio: {cpu: 2}"), "maxLimitRequestRatio of 2"},
      {pod(sidecar, one) + limit_range("type: Pod, max: {cpu: 1}"), "spec.resources: cpu does not meet the max"},
      {pod("", cpu("1")) + limit_range("type: Pod, max: {cpu: 1}"), "the max of 1"},
      {pod() + limit_range("type: Pod, min: {cpu: 1}"), "the min of 1"},
  });
  expect_fits({pod(sidecar, one) + limit_range("type: Pod, min: {cpu: 2}, max: {cpu: 2}"),
               pod("", burst) + limit_range("type: Container, maxLimitRequestRatio: {cpu: 3}"),
               pod() + limit_range("type: Container, max: {cpu: 1}"),
               pod() + limit_range("type: PersistentVolumeClaim, min: {storage: 1Gi}")});
}

TEST(Validation, OfClassesPortsAndTolerations) {
  const std::string high = object("PriorityClass", "name: high", "value: 5");
  const std::string runtime =
      object("RuntimeClass", "name: r", "overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {z: a}}");
  expect_holds({
      {object("Pod", "name: p", "spec: {containers: []}"), "spec.containers: must have a container"},
      {pod("priorityClassName: high, priority: 4") + high, "spec.priority: must be 5"},
      {pod("priority: 4") + high, "spec.priority: must be 0"},
      {pod("runtimeClassName: r"), "the input has no RuntimeClass"},
      {pod("runtimeClassName: r, overhead: {cpu: 2}") + runtime, "spec.overhead: must be that of the RuntimeClass"},
      {pod("runtimeClassName: r, nodeSelector: {z: b}") + runtime, "nodeSelector.z: conflicts with the RuntimeClass"},
      {pod("", "ports: [{hostPort: 1}, {hostPort: 1, protocol: TCP}]"), "ports[1]: repeats the host port 1"},
      {pod("hostNetwork: true", "ports: [{hostPort: 1, containerPort: 2}]"), "hostPort: must equal containerPort"},
      {pod("tolerations: [{effect: NoSchedule}]"), "tolerations[0].operator: must be Exists"},
      {pod("tolerations: [{key: k, operator: Exists, value: v}]"), "tolerations[0].value: must be empty"},
      {pod("tolerations: [{key: k=v}]"), "is not a valid label key"},
      {pod("tolerations: [{key: k, tolerationSeconds: 1}]"), "tolerationSeconds: needs the effect NoExecute"},
  });
  expect_fits({pod("priorityClassName: high, priority: 5") + high, pod("priorityClassName: absent, priority: 5"),
               pod("runtimeClassName: r, overhead: {cpu: 1000m}") + runtime,
               pod("", "ports: [{hostPort: 1}, {hostPort: 1, protocol: UDP}, {hostPort: 1, hostIP: 0.0.0.0}]")});
}

TEST(Validation, OfLabelsAndSelectors) {
  const auto labelled = [](const std::string& label) { return pod("", "", "name: p, labels: {" + label + "}"); };
  const std::string no_number = "key: z, operator: Gt, values: [8Gi]";
  const std::string odd = "{matchExpressions: [{key: z, operator: NotIn, values: [a b]}]}";
  expect_holds({
      {labelled("v: 1+2"), R"(metadata.labels.v: \"1+2\" is not a valid label value)"},
      {labelled("v: " + repeat(64, "x")), "is not a valid label value"},
      {labelled("A.b/c: d"), "is not a valid label key"},
      {labelled("a/b/c: d"), "is not a valid label key"},
      {pod("nodeSelector: {z: a-}"), "spec.nodeSelector.z: "},
      {pod(apart("labelSelector: {matchLabels: {a: b c}}")), "labelSelector.matchLabels.a: "},
      {pod(requiring(odd)), "matchExpressions[0].values[0]: "},
      {pod(apart("matchLabelKeys: [a]")), "matchLabelKeys: needs a labelSelector"},
      {pod(apart("matchLabelKeys: [a], labelSelector: {matchLabels: {a: b}}"), "", "name: p, labels: {a: b}"),
       "matchLabelKeys[0]: must not also be in the labelSelector"},
      {pod(spread("ScheduleAnyway", "ScheduleAnyway")), "topologySpreadConstraints[1]: repeats"},
      {pod(spread("ScheduleAnyway, minDomains: 2")), "minDomains: needs DoNotSchedule"},
      {pod(preferring(no_number), "", kStored), "matchExpressions[0]: kube-scheduler cannot parse it"},
      {pod(preferring("key: z, operator: Lt, values: ['-1']")), "kube-scheduler cannot parse it"},
      {pod(requiring(odd), "", kStored), "didn't match Pod's node affinity"},
  });
  expect_fits(
      {labelled("a.b/C_d: " + repeat(63, "x")), labelled("a: ''"), pod(spread("ScheduleAnyway", "DoNotSchedule")),
       pod(requiring("{matchExpressions: [{" + no_number + "}]}, {matchExpressions: [{key: z, operator: Exists}]}"))});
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
      {pod("volumes: [" + repeat(1001, "{name: v#},") + "]"), "spec.volumes: has more"},
      {pod("initContainers: [" + repeat(1001, "{name: c#},") + "]"), "spec.initContainers: has more"},
      {pod("", "resources: {requests: {" + repeat(33, "a.b/r#: 1,") + "}}"), "limit of 32 resources"},
      {pod("", "ports: [" + repeat(20'001, "{hostPort: 1},") + "]"), "limit of 20000 host ports"},
  });
}

}  // namespace
}  // namespace ecache::commands
