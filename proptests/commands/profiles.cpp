// A KubeSchedulerConfiguration, given in each way. The vectors in spec/vectors/profiles check the answers at length.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

std::string configuration(const std::string& profiles, const std::string& rest = "") {
  return "---\n{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [" + profiles +
         "], " + rest + "}\n";
}
std::string with_plugins(const std::string& plugins) { return configuration("{plugins: {" + plugins + "}}"); }
std::string with_arguments(const std::string& plugin, const std::string& arguments) {
  return configuration("{pluginConfig: [{name: " + plugin + ", args: {" + arguments + "}}]}");
}

const std::string kPacks = "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]";
const std::string kPacking = configuration("{" + kPacks + "}");
const std::string kHalf = "resources: {requests: {cpu: 1, memory: 2Gi}}";
// The default profile prefers a, which is empty.
const std::string kUneven = node("a") + node("b") + pod("nodeName: b", kHalf, "name: r, uid: r");

// A pod of a quarter of a node's size is offered to one node, which has a taint that it would rather avoid.
const std::string kNodeEvent =
    R"({"type":"ADDED","object":{"kind":"Node","metadata":{"name":"a"},"spec":{"taints":[{"key":"k","effect":)"
    R"("PreferNoSchedule"}]},"status":{"allocatable":{"cpu":4,"memory":"4Gi","pods":9}}}})"
    "\n";
const std::string kPodEvent =
    R"({"type":"ADDED","object":{"kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[{"name":"c",)"
    R"("resources":{"requests":{"cpu":1,"memory":"1Gi"}}}]}}})"
    "\n";

std::string scored(int total) { return fmt::format(R"({{"pod":"default/p","scores":{{"a":{}}}}})", total) + '\n'; }
std::string replayed(const std::string& file) {
  const Result result = shell("ecache replay --config c in", {{"c", file}, {"in", kNodeEvent + kPodEvent}});
  return result.out + result.err;
}

TEST(Profiles, AreTakenFromTheInputOrTheFlag_SCORE_MOST) {
  const std::string input = kUneven + pod("", kHalf);
  EXPECT_EQ(schedule(input).out, on("p", "a"));
  EXPECT_EQ(schedule(input + kPacking + kPacking).out, on("p", "b"));
  EXPECT_EQ(shell("ecache schedule -o json .", {{"a.yaml", input}, {"b.yaml", kPacking}}).out, on("p", "b"));
  const std::map<std::string, std::string> files{{"in", input + configuration("", "extenders: [{}]")}, {"c", kPacking}};
  EXPECT_EQ(shell("ecache schedule -o json --config c in", files).out, on("p", "b"));
  EXPECT_TRUE(has(shell("ecache explain p --config c in", files).out, "b       500  NodeResourcesFit 100, "));
  expect_refusal(schedule(input + kPacking + configuration("{}")), "is also in in, and the two differ");
  expect_refusal(shell("ecache schedule --config in in", {{"in", input}}), "in: must hold one KubeScheduler");
}

TEST(Profiles, ChangeInTheStreamOfReplay) {
  const std::string object = R"({"kind":"KubeSchedulerConfiguration","profiles":[{"plugins":{"score":{"disabled":)"
                             R"([{"name":"NodeResourcesFit"}]}}}]})";
  const auto event = [&](const std::string& type) { return R"({"type":")" + type + R"(","object":)" + object + "}\n"; };
  const std::string yaml =
      "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
      "profiles: [{" +
      kPacks + "}]\n";
  const std::string stream = yaml + kNodeEvent + kPodEvent + event("ADDED") + kPodEvent + event("DELETED") + kPodEvent +
                             object + '\n' + kPodEvent;
  EXPECT_EQ(shell("ecache replay in", {{"in", stream}}).out, scored(125) + scored(100) + scored(175) + scored(100));
  EXPECT_EQ(shell("ecache replay in --config c", {{"in", stream}, {"c", yaml}}).out, repeat(4, scored(125)));
}

TEST(Profiles, AreChosenBySchedulerName_PROFILE_CHOICE) {
  const std::string packer = "{schedulerName: packer, " + kPacks + "}";
  const auto placed = [](const std::string& profiles, const std::string& spec) {
    return kUneven + configuration(profiles) + pod(spec, kHalf);
  };
  expect_stories({
      {"a lone one", placed(packer, ""), on("p", "b")},
      {"its own", placed("{}, " + packer, "schedulerName: packer"), on("p", "b")},
      {"the unnamed one", placed("{}, " + packer, ""), on("p", "a")},
      {"default-scheduler's", placed("{schedulerName: x}, {" + kPacks + "}", "schedulerName: y"), on("p", "b")},
      {"none", placed("{schedulerName: x}, " + packer, "schedulerName: y"), on("p", "a")},
  });
  expect_refusal(shell("ecache serve --server none --config c", {{"c", configuration("{}, " + packer)}}),
                 "c: no profile has the --scheduler-name, ecache");
}

// The default total is 75 for free room, 100 for balance and 0 for the taint.
TEST(Profiles, WeighScores_PROFILE_WEIGHTS) {
  const std::pair<const char*, int> cases[] = {
      {"", 175},
      {"multiPoint: {enabled: [{name: NodeResourcesFit, weight: 3}]}", 325},
      {"multiPoint: {enabled: [{name: NodeResourcesFit, weight: 3}]}, score: {enabled: [{name: NodeResourcesFit}]}",
       175},
      {"score: {enabled: [{name: NodeResourcesFit, weight: 100000}]}", 7'500'100},
      {"score: {disabled: [{name: '*'}], enabled: [{name: NodeResourcesFit, weight: 2}]}", 150},
      {"score: {disabled: [{name: '*'}]}, preScore: {disabled: [{name: '*'}]}", 0},
  };
  for (const auto& [plugins, total] : cases) EXPECT_EQ(replayed(with_plugins(plugins)), scored(total)) << plugins;
}

TEST(Profiles, TurnPluginsOff_PROFILE_PLUGINS) {
  const std::string no_fit = with_plugins("filter: {disabled: [{name: NodeResourcesFit}]}");
  const std::string few =
      with_plugins("multiPoint: {disabled: [{name: '*'}], enabled: [{name: PrioritySort}, {name: DefaultBinder}]}");
  const std::string claim = "volumes: [{name: v, persistentVolumeClaim: {claimName: missing}}]";
  expect_stories({
      {"a filter", node("a") + no_fit + pod("", cpu("3")), on("p", "a")},
      {"not for a kubelet", node("a") + no_fit + pod("nodeName: a", cpu("3")), kNoCpu},
      {"all", node("a", "", "unschedulable: true") + few + pod(claim, cpu("3")), on("p", "a")},
      {"not the gates", node("a") + few + pod("schedulingGates: [{name: g}]"),
       pending("p", "waiting for scheduling gates: [g] (spec.schedulingGates)")},
  });
  for (const std::string point : {"multiPoint", "postFilter"}) {
    const std::string file = with_plugins(point + ": {disabled: [{name: DefaultPreemption}]}");
    const Result result = shell("ecache schedule -o json --preempt $SPEC/manual/crowded.yaml c", {{"c", file}});
    EXPECT_EQ(result.out, refused("api", "Insufficient cpu"));
  }
}

TEST(Profiles, MayHoldNoVolumeForAPod) {
  const auto claimant = [](const std::string& name) {
    return pod("volumes: [{name: v, persistentVolumeClaim: {claimName: " + name + "}}]", "", "name: " + name) +
           object("PersistentVolumeClaim", "name: " + name,
                  "spec: {storageClassName: s, resources: {requests: {storage: 1}}}");
  };
  const std::string input =
      node("a") + claimant("p") + claimant("q") +
      object("StorageClass", "name: s",
             "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer") +
      object("PersistentVolume", "name: v",
             "spec: {storageClassName: s, capacity: {storage: 1}}, status: {phase: Available}");
  const std::string off = "{disabled: [{name: VolumeBinding}]}";
  EXPECT_EQ(schedule(input).out,
            on("p", "a") + refused("q", "node(s) didn't find available persistent volumes to bind"));
  EXPECT_EQ(schedule(input + with_plugins("reserve: " + off + ", preBind: " + off)).out, on("p", "a") + on("q", "a"));
}

TEST(Profiles, MayHaveSettingsThatChangeNoAnswer) {
  const std::string files[] = {
      configuration("", "leaderElection: {leaderElect: false}, parallelism: 4, extenders: [], podMaxBackoffSeconds: 9"),
      configuration("{percentageOfNodesToScore: 5}"),
      with_plugins("bind: {}, filter: {enabled: [{name: NodeName}], disabled: [{name: EBSLimits}]}"),
      with_arguments("InterPodAffinity", "hardPodAffinityWeight: 1, ignorePreferredTermsOfExistingPods: false"),
      with_arguments("PodTopologySpread", "defaultingType: System, defaultConstraints: []"),
      with_arguments("DefaultPreemption", "kind: DefaultPreemptionArgs, minCandidateNodesAbsolute: 5"),
      with_arguments("NodeResourcesFit",
                     "scoringStrategy: {resources: [{name: memory, weight: 5}, {name: cpu, weight: 5}]}"),
      with_arguments("Coscheduling", "permitWaitingTimeSeconds: 10"),
  };
  for (const std::string& file : files) EXPECT_EQ(replayed(file), scored(175)) << file;
  EXPECT_TRUE(has(schedule(files[1]).err, "every node is scored, whatever percentageOfNodesToScore says"));
}

TEST(Profiles, AreRefusedByTheNameOfAnyOtherSetting) {
  const auto off = [](const std::string& point, const std::string& name) {
    return with_plugins(point + ": {disabled: [{name: " + name + "}]}");
  };
  const auto enabled = [](const std::string& point, const std::string& entries) {
    return with_plugins(point + ": {enabled: [" + entries + "]}");
  };
  const auto fit = [](const std::string& arguments) { return with_arguments("NodeResourcesFit", arguments); };
  expect_refusals({
      {configuration("", "extenders: [{weight: 1}]"), "KubeSchedulerConfiguration: extenders[0]: would change"},
      {"{kind: KubeSchedulerConfiguration, apiVersion: kubescheduler.config.k8s.com/v1}", "apiVersion: "},
      {configuration("{}, {schedulerName: default-scheduler}"), "profiles[1].schedulerName: is that of an earlier"},
      {configuration("{plugin: {}}"), "profiles[0].plugin: must be spelled plugins"},
      {configuration("", "pluginConfig: []"), "pluginConfig: is not one of"},
      {enabled("score", "{name: Coscheduling}"), "score.enabled[0].name: the plugin \"Coscheduling\" would change"},
      {enabled("score", "{name: NodePorts}"), "NodePorts is not a score plugin"},
      {enabled("score", "{name: NodeAffinity}, {name: NodeAffinity}"), "enabled[1].name: NodeAffinity is listed twice"},
      {enabled("score", "{name: NodeAffinity, weight: -1}"), "weight: \"-1\" is not a whole number from 0 to 100000"},
      {enabled("filter", "{name: NodePorts}"), "NodePorts before NodeUnschedulable at filter would change"},
      {enabled("preFilter", "{name: VolumeZone}"), "VolumeZone before NodeAffinity at preFilter would change"},
      {off("score", "ImageLocalty"), "must be spelled ImageLocality"},
      {off("multiPoint", "'*'"), "profiles[0].plugins: must keep PrioritySort and DefaultBinder"},
      {off("preFilter", "NodePorts"), "NodePorts at filter, without NodePorts at preFilter"},
      {off("preScore", "'*'"), "TaintToleration at score, without TaintToleration at preScore"},
      {off("multiPoint", "VolumeBinding"), "VolumeRestrictions at preFilter, without VolumeBinding at preFilter"},
      {off("preBind", "'*'"), "VolumeBinding at reserve, without VolumeBinding at preBind"},
      {fit("ignoredResources: [a.b/c]"), "profiles[0].pluginConfig[0].args.ignoredResources: would change"},
      {fit("scoringStrategy: {type: RequestedToCapacityRatio}"), "type: RequestedToCapacityRatio would change"},
      {fit("scoringStrategy: {type: mostAllocated}"), "is not one of LeastAllocated, MostAllocated"},
      {fit("scoringStrategy: {resources: [{name: cpu}]}"), "scoringStrategy.resources: any but cpu and memory"},
      {fit("scoringStrategy: {resources: [{name: cpu, weight: 2}, {name: memory}]}"), "any but cpu and memory"},
      {with_arguments("NodeResources", "scoringStrategy: {}"), "name: must be NodeResourcesFit"},
      {fit("type: MostAllocated"), "args.type: is not one of"},
      {with_arguments("InterPodAffinity", "hardPodAffinityWeight: 0"), "hardPodAffinityWeight: would change"},
      {with_arguments("PodTopologySpread", "defaultingType: List"), "defaultingType: would change"},
      {with_arguments("NodeAffinity", "addedAffinity: {a: b}"), "addedAffinity: would change"},
  });
}

}  // namespace
}  // namespace ecache::commands
