// The simplest case of each rule that no other story is about. The numbers are worked out from spec/rules.md.
#include <gtest/gtest.h>

#include "proptests/stories/patched.hpp"

namespace ecache::lockstep {
namespace {

// One score's weighted points on a node. Lockstep has checked the engine's totals against the model's.
std::int64_t points(Script& s, const Input& pod, const char* node, std::string_view id) {
  return s.verdict(pod).parts.at(node).at(std::ranges::find(model::kScoreIds, id) - model::kScoreIds.begin());
}

TEST(Rule, APodThatNamesItsNodesIsTriedOnThoseAlone_RULE_PINNED) {
  EXPECT_EQ(Script("Node a; Node b; Node c").fits("Pod p pinned=a pinned=c"), "a c");
}

TEST(Rule, ACordonCanBeTolerated_RULE_CORDON) {
  Script s("Node m; Node n cordoned");
  EXPECT_EQ(s.fits("Pod p"), "m");
  EXPECT_EQ(s.fits("Pod p tolerates=node.kubernetes.io/unschedulable"), "m n");
}

TEST(Rule, AClaimForOnePodIsRefusedEverywhereWhileItIsTaken_RULE_EXCLUSIVE) {
  Script s("Node m; Node n; Volume v; Claim c bound=v access=ReadWriteOncePod");
  EXPECT_EQ(s.fits("Pod p claim=c"), "m n");
  EXPECT_EQ(s.tell("Pod q claim=c on=n").fits("Pod p claim=c"), "");
}

TEST(Rule, AVolumesZoneLabelKeepsThePodThere_RULE_ZONE) {
  EXPECT_EQ(Script("Node m zone=a; Node n zone=b; Volume v zone=b; Claim c bound=v").fits("Pod p claim=c"), "n");
}

TEST(Rule, WhatIsLeftOfCpuAndMemoryIsAveraged_SCORE_LEAST) {
  Script s("Node n");
  EXPECT_EQ(points(s, parse_one("Pod p"), "n", "SCORE-LEAST"), (75 + 97) / 2);  // 1 of 4 CPUs, and 200 MiB of 8 GiB.
}

TEST(Rule, UnevenUseLosesHalfTheGap_SCORE_BALANCED) {
  Script s("Node n");
  EXPECT_EQ(points(s, parse_one("Pod p cpu=2"), "n", "SCORE-BALANCED"), 75);
}

TEST(Rule, ASoftTaintLosesAllThePoints_SCORE_TAINTS) {
  Script s("Node m");
  s.apply(patched("Node n", json::parse(R"({"spec": {"taints": [{"key": "t", "effect": "PreferNoSchedule"}]}})")));
  EXPECT_EQ(points(s, parse_one("Pod p"), "m", "SCORE-TAINTS"), 300);
  EXPECT_EQ(points(s, parse_one("Pod p"), "n", "SCORE-TAINTS"), 0);
}

TEST(Rule, PreferencesAreScaledByTheGreatest_SCORE_NODE_AFFINITY) {
  Script s("Node m ssd=yes; Node n gpus=yes");
  const Input pod = patched("Pod p", json::parse(R"({"spec": {"affinity": {"nodeAffinity": {
      "preferredDuringSchedulingIgnoredDuringExecution": [
        {"weight": 40, "preference": {"matchExpressions": [{"key": "ssd", "operator": "Exists"}]}},
        {"weight": 10, "preference": {"matchExpressions": [{"key": "gpus", "operator": "Exists"}]}}]}}}})"));
  EXPECT_EQ(points(s, pod, "m", "SCORE-NODE-AFFINITY"), 200);
  EXPECT_EQ(points(s, pod, "n", "SCORE-NODE-AFFINITY"), 50);
}

}  // namespace
}  // namespace ecache::lockstep
