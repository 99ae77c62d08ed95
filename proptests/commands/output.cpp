// What the commands print, and their exit statuses.
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

const std::string kCrowded =
    node("a") + node("b", "", "", "cpu: 1, memory: 4Gi") + pod("", cpu("2")) + pod("", cpu("2"), "name: q");

TEST(Output, OfScheduleAsATable) {
  const Result result = shell("ecache schedule in", {{"in", kCrowded + object("Secret", "name: s")}});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out,
            "POD        NODE\n"
            "default/p  a\n"
            "default/q  (pending) 0/2 nodes are available: 2 Insufficient cpu.\n\n"
            "Placed 1 of 2 pods in 1 class. Work saved: 1 pod (50%) can reuse an equal pod's answers.\n");
  EXPECT_EQ(result.err, "ecache: skipped what scheduling does not read: 1 Secret\n");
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
      {"explain default/q in", 0, "b         -  Insufficient cpu\n"},
      {"explain web-0 $SPEC/examples/shop.yaml", 1, "no nodes available"},
  };
  for (const auto& [arguments, status, part] : cases) {
    const Result result = shell(fmt::format("ecache {}", arguments), {{"in", kCrowded}});
    EXPECT_EQ(result.status, status) << arguments;
    EXPECT_TRUE(has(result.out, part)) << arguments;
  }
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
  EXPECT_EQ(result.err, "");
}

}  // namespace
}  // namespace ecache::commands
