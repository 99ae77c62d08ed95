// --preempt and nominations in `schedule` and `explain`, and the manifests that they depend on.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

Result run(const std::string& arguments, const std::string& input) {
  return shell("ecache " + arguments + " in", {{"in", input}});
}
std::string preempt(const std::string& input) {
  const Result result = run("schedule --preempt -o json", input);
  return result.status == 2 ? result.err : result.out;
}

// A node has 2 CPUs.
std::string runs(const std::string& name, const std::string& where, int priority, const std::string& cpus,
                 const std::string& metadata = "") {
  return pod(fmt::format("nodeName: {}, priority: {}", where, priority), cpu(cpus),
             fmt::format("name: {0}, uid: {0}, {1}", name, metadata));
}
std::string waits(const std::string& name, int priority, const std::string& cpus, const std::string& nominated = "''") {
  return object(
      "Pod", fmt::format("name: {0}, uid: {0}", name),
      pod_spec(fmt::format("priority: {}", priority), cpu(cpus)) + ", status: {nominatedNodeName: " + nominated + "}");
}
std::string evicts(const std::string& name, const std::string& where, const std::string& victims) {
  return fmt::format(R"({{"pod":"default/{}","node":"{}","victims":[{}]}})", name, where, victims) + '\n';
}

const std::string kFull = node("a") + runs("z", "a", 2, "1") + runs("y", "a", 1, "1");
const std::string kBoth = R"("default/y","default/z")", kY = R"("default/y")";

TEST(Preempt, ListsVictimsByName) {
  const std::string input = kFull + waits("p", 9, "2") + waits("q", 9, "2");
  EXPECT_EQ(preempt(input), evicts("p", "a", kBoth) + refused("q", "Insufficient cpu"));
  EXPECT_EQ(run("schedule --preempt", input).out,
            "POD        NODE\n"
            "default/p  a (evicts default/y, default/z)\n"
            "default/q  (pending) 0/1 nodes are available: 1 Insufficient cpu.\n\n"
            "Placed 1 of 2 pods in 1 class. Work saved: 1 pod (50%) can reuse an equal pod's answers.\n"
            "Evicted 2 pods.\n");
  const Result example = shell("ecache schedule $SPEC/manual/crowded.yaml --preempt -o json");
  EXPECT_EQ(example.out, evicts("api", "node-1", R"("default/batch-2")"));
  EXPECT_EQ(example.status, 0);
}

TEST(Preempt, EvictsEachVictimOnceOnManyWorkers) {
  const std::string input = repeat(40, node("n#") + runs("low#", "n#", 0, "2") + waits("nominee#", 1, "1", "n#")) +
                            repeat(40, waits("high#", 9, "2"));
  // A nominee may be placed while another worker has the high pods, and be evicted in turn.
  const std::string out = run("schedule --preempt --workers 4 -o json", input).out;
  const auto times = [&](const std::string& part) {
    int count = 0;
    for (std::size_t at = out.find(part); at != std::string::npos; at = out.find(part, at + 1)) ++count;
    return count;
  };
  for (int i = 0; i < 40; ++i) {
    EXPECT_EQ(times(fmt::format(R"("default/low{}")", i)), 1) << out;
    EXPECT_EQ(times(fmt::format(R"({{"pod":"default/high{}","node":"n)", i)), 1) << out;
    EXPECT_EQ(times(fmt::format(R"({{"pod":"default/nominee{}")", i)), 1) << out;
    // It is either pending, or placed and then a victim.
    const int pending = times(fmt::format(R"("default/nominee{}","node":null)", i));
    EXPECT_EQ(times(fmt::format(R"("default/nominee{}")", i)), 2 - pending) << out;
  }
}

TEST(Preempt, IsOfferedAtTheEndOfTheTable) {
  const auto last_line = [](const std::string& input) {
    return shell("ecache schedule - <in | tail -1", {{"in", input}}).out;
  };
  // Each could preempt alone, but there is room for only one.
  EXPECT_EQ(last_line(kFull + waits("p", 9, "2") + waits("q", 9, "2")), "--preempt would place 1 of 2 pending pods.\n");
  // Without --preempt q takes the free CPU, where p's evictions would leave none for it.
  EXPECT_EQ(last_line(node("a") + runs("y", "a", 1, "1") + waits("p", 9, "2") + waits("q", 5, "1")),
            "--preempt would place 1 of 1 pending pod.\n");
  EXPECT_EQ(last_line(kFull + waits("p", 1, "2")), "--preempt would place 0 of 1 pending pod.\n");
  // All priorities are equal, but p would give up the room that it can never use.
  EXPECT_EQ(last_line(node("a") + waits("p", 0, "3", "a") + waits("q", 0, "1")),
            "--preempt would place 1 of 2 pending pods.\n");
  EXPECT_TRUE(last_line(kFull + waits("p", 9, "0")).starts_with("Placed 1 of 1 pod"));
  EXPECT_EQ(schedule(kFull + waits("p", 9, "2")).out, kNoCpu);
}

TEST(Preempt, TakesANominationFromAPodThatIsOutbid) {
  // p would still fit on a, and take it first. But `high` outbids p, which then goes to the better node.
  const std::string input = node("a", "", "", "cpu: 4, memory: 4Gi") + runs("y", "a", 1, "4") +
                            node("b", "", "", "cpu: 2, memory: 400Gi") + waits("high", 9, "3") +
                            waits("p", 5, "100m", "a");
  EXPECT_EQ(preempt(input), evicts("high", "a", kY) + on("p", "b"));
  EXPECT_TRUE(has(run("explain p --preempt", input).out, "best on b\nNominee:  on a, until it lost that nomination\n"));
  const std::string hopeless = node("a") + waits("p", 5, "3", "a") + waits("q", 5, "1");
  EXPECT_EQ(preempt(hopeless), on("q", "a") + kNoCpu);
  EXPECT_TRUE(has(run("schedule --preempt", hopeless).out, "Placed 1 of 2 pods in 2 classes"));
}

TEST(Preempt, IsExplained) {
  const Result result = run("explain p --preempt", kFull + waits("p", 9, "1"));
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.out, "1 Insufficient cpu.\nPreempts: on a, and evicts default/y\n"));
  EXPECT_TRUE(has(result.out, "a         -  Insufficient cpu (needs 1; 2 of 2 is taken)\n"));
  EXPECT_EQ(run("explain p", kFull + waits("p", 9, "1")).status, 1);
}

TEST(Nominations, AreExplained) {
  const std::string input =
      node("a") + node("b", "", "", "cpu: 9, memory: 9Gi") + waits("q", 5, "2") + waits("p", 5, "1", "a");
  EXPECT_TRUE(has(run("explain q", input).out, "(needs 2; 0 of 2 is taken); room is kept for default/p\n"));
  EXPECT_TRUE(
      has(run("explain p", input).out, "fits 2 of 2 nodes, and takes its nominated node, a\nNominee:  on a, which"));
}

std::string replicas(const std::string& kind, const std::string& name, int priority, const std::string& own) {
  const std::string spec = pod_spec(fmt::format("priority: {}", priority), cpu("1"));
  return object(kind, "name: " + name,
                "spec: {selector: {matchLabels: {app: " + name + "}}, template: {metadata: {labels: {app: " + name +
                    "}}, " + spec + "}, " + own + "}");
}

TEST(Preempt, LeavesVictimsUnreplaced) {
  // db's pods come one at a time, so the second finds its room taken by a pod of this same run.
  const std::string input =
      node("a") + replicas("StatefulSet", "db", 9, "replicas: 2") + replicas("Deployment", "web", 1, "replicas: 1");
  EXPECT_EQ(preempt(input), on("db-0", "a") + on("web-0", "a") + evicts("db-1", "a", R"("default/web-0")"));
  EXPECT_TRUE(has(run("explain db-1 --preempt", input).out, "Preempts: on a, and evicts default/web-0\n"));
}

TEST(Preempt, LetsARolloutEvictItsOwnOldPods) {
  const std::string owned =
      "labels: {app: w}, ownerReferences: [{apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: w-1a}]";
  const std::string input = node("a") + runs("z", "a", 1, "1", owned) + runs("y", "a", 0, "1", owned) +
                            replicas("Deployment", "w", 9, "replicas: 2");
  EXPECT_EQ(preempt(input), evicts("w-0", "a", kY) + on("w-1", "a"));
}

TEST(Preempt, IsNotForAPodThatNamesItsNode) {
  EXPECT_EQ(preempt(kFull + workload("Job", "", "nodeName: a, overhead: {cpu: 1}")),
            refused("w-0", "Insufficient cpu"));
}

TEST(Preempt, FollowsThePolicyOfThePriorityClass) {
  const auto of_class = [](const std::string& fields, const std::string& spec) {
    return preempt(kFull + object("PriorityClass", "name: c", "value: 9, " + fields) + pod(spec, cpu("1")));
  };
  EXPECT_EQ(of_class("", "priorityClassName: c"), evicts("p", "a", kY));
  EXPECT_EQ(of_class("preemptionPolicy: Never", "priorityClassName: c"), kNoCpu);
  EXPECT_EQ(of_class("preemptionPolicy: Never", "priorityClassName: c, priority: 9"), kNoCpu);
  EXPECT_EQ(of_class("preemptionPolicy: Never, globalDefault: true", ""), kNoCpu);
  EXPECT_EQ(of_class("", "priorityClassName: c, preemptionPolicy: Never"),
            pending("p", "spec.preemptionPolicy: must be PreemptLowerPriority, as its class says, or be left out"));
  EXPECT_EQ(preempt(kFull + pod("priority: 9, preemptionPolicy: Never", cpu("1"))), kNoCpu);
  EXPECT_TRUE(has(of_class("preemptionPolicy: never", ""), "is not one of PreemptLowerPriority, Never"));
  EXPECT_TRUE(has(of_class("premptionPolicy: Never", ""), "must be spelled preemptionPolicy"));
  EXPECT_TRUE(has(of_class("", "premptionPolicy: Never"), "must be spelled preemptionPolicy"));
}

// p evicts y, the cheaper victim, unless a budget protects it. Such a budget covers y and x.
const std::string kOfASet =
    "labels: {app: w}, ownerReferences: [{apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: s}]";
const std::string kGuarded = node("a") + node("b") + runs("y", "a", 1, "1", kOfASet) + runs("z", "a", 2, "1") +
                             runs("x", "b", 99, "2", kOfASet) + waits("p", 9, "1");

std::string budget(const std::string& spec, const std::string& status = "", const std::string& metadata = "") {
  return object("PodDisruptionBudget", "name: b, " + metadata,
                "spec: {selector: {matchLabels: {app: w}}, " + spec + "}, status: {" + status + "}");
}

TEST(Budgets, GetTheStatusThatTheClusterWouldGiveThem) {
  const std::string stored = budget("minAvailable: 1", "disruptionsAllowed: 0", "uid: b");
  const std::pair<std::string, bool> cases[] = {
      {"", false},
      {stored, true},
      {stored + budget("minAvailable: 1"), true},
      {budget("minAvailable: 1") + stored, true},
      {stored + budget("minAvailable: 0"), false},
      {budget("minAvailable: 1"), false},
      {budget("minAvailable: 2"), true},
      {budget("minAvailable: 51%"), true},
      {budget("maxUnavailable: 1%"), false},
      {budget("maxUnavailable: 0"), true},
      {budget("maxUnavailable: 1") + pod("schedulingGates: [{name: g}]", "", "name: v, " + kOfASet), true},
      {budget("minAvailable: 1", "disruptionsAllowed: 0"), true},
      {budget("minAvailable: 1", "disruptionsAllowed: 0, expectedPods: 0"), false},
      {budget("minAvailable: 2", "disruptionsAllowed: 1"), false},
      {budget("minAvailable: 2", "", "namespace: other"), false},
  };
  for (const auto& [budgets, protects] : cases) {
    EXPECT_TRUE(has(preempt(kGuarded + budgets), evicts("p", "a", protects ? R"("default/z")" : kY))) << budgets;
  }
}

TEST(Budgets, AreRefusedOnlyWithPreempt) {
  const std::pair<std::string, std::string> cases[] = {
      {budget("minAvailble: 1"), "in: PodDisruptionBudget b: spec.minAvailble: must be spelled minAvailable"},
      {budget("matchLabels: {a: b}"), "spec.matchLabels: is not one of selector"},
      {budget("minAvailable: half"), "spec.minAvailable: must be a number of pods"},
      {budget("minAvailable: 1") + budget("minAvailable: 2"), "the two differ"},
  };
  for (const auto& [budgets, message] : cases) {
    expect_refusal(run("schedule --preempt", kGuarded + budgets), message);
    const Result without = run("schedule", kGuarded + budgets);
    EXPECT_EQ(without.status, 1);
    EXPECT_TRUE(has(without.err, message));
    EXPECT_FALSE(has(without.out, "--preempt"));
  }
  const std::string event = R"({"type":"ADDED","object":{"kind":"PodDisruptionBudget","metadata":{}}})";
  EXPECT_EQ(run("replay", event).status, 0);
  expect_refusal(run("replay --preempt", event), "metadata.name: is missing");
}

}  // namespace
}  // namespace ecache::commands
