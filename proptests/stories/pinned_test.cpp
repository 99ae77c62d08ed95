// A pod that only one node could take goes straight to the commit.
#include <gtest/gtest.h>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

// Node m has the better score. COMMIT-ONLY
TEST(OnlyNode, APinnedPodIsPlacedWithNoEvaluation_COMMIT_ONLY) {
  Script s("Node m cpu=8; Node n; Pod p pinned=n; Pod q pinned=n; Pod r pinned=m");
  EXPECT_EQ(s.attempts(), "p:n q:n r:m");
  EXPECT_EQ(s.engine().stats().evaluations, 0U);
  EXPECT_EQ(s.engine().stats().bytes, 0U);
}

// COMMIT-ONLY
TEST(OnlyNode, APodPinnedToSeveralGoesToTheBest) {
  EXPECT_EQ(Script("Node l; Node m cpu=8; Node n; Pod p pinned=l pinned=m pinned=n").attempts(), "p:m");
}

// COMMIT-ONLY PROMISE-LINEAR
TEST(OnlyNode, ItIsDecidedInTheStateJustBeforeItsCommit) {
  Script s("Node n; Pod p pinned=n");
  const Tick last = s.engine().apply(parse_one("Namespace other").for_engine);
  const Script::Result result = s.drain().at(0);
  EXPECT_EQ(result.decided, last);
  EXPECT_EQ(result.committed, last + 1);
}

// COMMIT-ONLY COMMIT-ASSUME
TEST(OnlyNode, ItReservesItsVolume) {
  Script s("Node n; StorageClass local; Volume v; Claim c; Claim d; Pod p pinned=n claim=c; Pod q pinned=n claim=d");
  EXPECT_EQ(s.attempts(), "p:n q:refused");
}

// Pod p is pinned to node n, which does not take it until the event.
struct Closed {
  const char *name, *cluster, *reason, *event;
};

void PrintTo(const Closed& closed, std::ostream* out) { *out << closed.name; }

constexpr auto kClosed = std::to_array<Closed>({
    {"Full", "Node n; Pod x cpu=4 on=n; Pod p pinned=n", "1 Insufficient cpu", "-Pod x"},
    {"Tainted", "Node n taint=t; Pod p pinned=n", "1 node(s) had untolerated taint", "Node n"},
    {"Unknown", "Pod p pinned=n", "1 node(s) didn't satisfy plugin(s) [NodeAffinity]", "Node n"},
    {"KnownOnlyFromAPod", "Pod x on=n; Pod p pinned=n cpu=0", "1 node(s) didn't satisfy plugin(s) [NodeAffinity]",
     "Node n"},
    {"InARivalsZone", "Node n zone=a; Pod x app=db on=m; Pod p pinned=n repels=db",
     "1 node(s) didn't match pod anti-affinity rules", "-Pod x"},
    {"InARepellersZone", "Node n zone=a; Pod x repels=web on=m; Pod p pinned=n app=web",
     "1 node(s) didn't satisfy existing pods anti-affinity rules", "Node m zone=b"},
    {"InAZoneWithNoPartner", "Node n zone=a; Pod p pinned=n joins=db", "1 node(s) didn't match pod affinity rules",
     "Pod x app=db on=m"},
});

class OnlyNodeIs : public testing::TestWithParam<Closed> {};

// Script checks the whole message against the model's. COMMIT-ONLY COMMIT-TALLY PROMISE-WAKE
TEST_P(OnlyNodeIs, SoThePodWaits) {
  Script s("Node m zone=a");
  s.tell(GetParam().cluster);
  const Tick last = s.engine().apply(parse_one("Namespace other").for_engine);
  const std::vector<Script::Result> results = s.drain();
  ASSERT_EQ(results.size(), 1U);
  ASSERT_TRUE(results[0].refusal);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, GetParam().reason, kube::message(*results[0].pod, *results[0].refusal));
  EXPECT_EQ(results[0].decided, last);
  EXPECT_EQ(results[0].committed, 0U);
  EXPECT_EQ(s.tell(GetParam().event).attempts(), "p:n");
}

INSTANTIATE_TEST_SUITE_P(, OnlyNodeIs, testing::ValuesIn(kClosed), testing::PrintToStringParamName());

}  // namespace
}  // namespace ecache::lockstep
