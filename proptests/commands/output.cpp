// What the commands print, and their exit statuses.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

const std::string kCrowded =
    node("a") + node("b", "", "", "cpu: 1, memory: 4Gi") + pod("", cpu("2")) + pod("", cpu("2"), "name: q");

TEST(Output, OfScheduleAsATable) {
  const std::string others = object("Secret", "name: s") + object("ResourceQuota", "name: q") +
                             object("CronJob", "name: c", "spec: {jobTemplate: {" + pod_spec("", "") + "}}") +
                             pod("nodeName: a", "", "name: r, uid: r") + pod("nodeName: gone", "", "name: s, uid: s");
  const Result result = shell("ecache schedule in", {{"in", kCrowded + others}});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out,
            "POD        NODE\n"
            "default/p  a\n"
            "default/q  (pending) 0/2 nodes are available: 2 Insufficient cpu.\n\n"
            "Placed 1 of 2 pods in 1 class. Work saved: 1 pod (50%) can reuse an equal pod's answers.\n"
            "--preempt would place 0 of 1 pending pod.\n");
  EXPECT_EQ(result.err,
            "ecache: read nodes: 2, running pods: 1, pending pods: 2, pods on absent nodes: 1\n"
            "ecache: not examined, but may make or limit pods: ResourceQuota q, CronJob c\n"
            "ecache: skipped what scheduling does not read: 1 Secret\n");
}

TEST(Output, HasWhatWasAskedFor) {
  const std::tuple<const char*, int, const char*> cases[] = {
      {"--help", 0, "Exit status"},
      {"schedule --help", 0, "--workers"},
      {"--version", 0, "ecache 0."},
      {"schedule $SPEC/examples/cluster.yaml", 0, "No pod is pending."},
      {"schedule $SPEC/examples/cluster.yaml $SPEC/examples/shop.yaml", 0, "Placed 6 of 6 pods in "},
      {"schedule in --workers 4", 1, "Placed 1 of 2 pods"},
      {"schedule in --stats 2>&1 | tail -1", 0, R"({"pods":2,"classes":1,"attempts":2,)"},
      {"explain p in", 0, "Verdict:  fits 1 of 2 nodes, and best on a\nClass:    1 of 1, with 2 pending pods\n"},
      {"explain default/q in", 1, "a         -  Insufficient cpu (needs 2; 2 of 2 is taken)\n"},
      {"explain db-1 $SPEC/examples/cluster.yaml $SPEC/examples/shop.yaml", 0, "didn't match pod anti-affinity rules"},
      {"explain db-1 $SPEC/examples/shop.yaml", 1, "its controller is stuck on another pod"},
      {"explain web-0 $SPEC/examples/shop.yaml", 1, "no nodes available"},
  };
  for (const auto& [arguments, status, part] : cases) {
    const Result result = shell(fmt::format("ecache {}", arguments), {{"in", kCrowded}});
    EXPECT_EQ(result.status, status) << arguments;
    EXPECT_TRUE(has(result.out, part)) << arguments;
  }
}

TEST(Output, OfExplainNamesTheTaintsAndAmounts) {
  const std::string input =
      node("a", "", "taints: [{key: k, value: v, effect: NoSchedule}, {key: l, effect: NoExecute}]") + node("b") +
      pod("", "resources: {requests: {cpu: 2500m, memory: 4608Mi}}");
  const std::string out = shell("ecache explain p in", {{"in", input}}).out;
  EXPECT_TRUE(has(out, "node(s) had untolerated taint(s) (k=v:NoSchedule, l:NoExecute)\n"));
  EXPECT_TRUE(has(out, "cpu (needs 2500m; 0 of 2 is taken), Insufficient memory (needs 4608Mi; 0 of 4Gi is taken)\n"));
}

// PROMISE-EXACT
TEST(Output, IsTheSameWithTheCacheOff) {
  const std::string input = repeat(7, node("n#", "kubernetes.io/hostname: n#")) + workload("DaemonSet") +
                            workload("Deployment", "replicas: 40", "overhead: {cpu: 600m}");
  for (const char* command : {"schedule in $SPEC/examples/*.yaml", "schedule -o json in $SPEC/examples/*.yaml",
                              "replay $SPEC/vectors/ports.events.jsonl"}) {
    const auto with = [&](const char* cache) {
      return shell(fmt::format("ecache {} --stats --cache {}", command, cache), {{"in", input}});
    };
    const Result cached = with("on"), plain = with("off");
    EXPECT_TRUE(has(cached.out, "default/"));
    EXPECT_EQ(cached.out, plain.out) << command;
    EXPECT_TRUE(has(plain.err, R"("hits":0,)"));
  }
}

TEST(Output, KeepsUsersTextAsText) {
  const std::string name = R"("a\"\\\e[2J\n\x9b")", input = node(name) + pod("", "", "name: " + name);
  EXPECT_EQ(schedule(input).out, on("a\\\"\\\\\\u001b[2J\\n\xC2\x9B", "a\\\"\\\\\\u001b[2J\\n\xC2\x9B"));
  for (const char* command : {"schedule in", "explain p more in", "schedule bad"}) {
    const Result result = shell(fmt::format("ecache {} 2>&1", command),
                                {{"in", input}, {"more", pod()}, {"bad", pod("", cpu("x"), "name: " + name)}});
    EXPECT_TRUE(has(result.out, R"(a"\\x1b[2J\x0a\x9b)")) << command;
    EXPECT_FALSE(has(result.out, "\x1b")) << command;
  }
}

TEST(Output, EndsQuietlyWhenItsReaderDoes) {
  const Result result = shell("env --default-signal=PIPE ecache schedule in | head -1",
                              {{"in", workload("Deployment", "replicas: 5000")}});
  EXPECT_TRUE(has(result.out, "POD"));
  EXPECT_EQ(result.err, "ecache: read nodes: 0, running pods: 0, pending pods: 0, pods on absent nodes: 0\n");
}

}  // namespace
}  // namespace ecache::commands
