// What is evaluated again, and what is kept, in exact numbers.
#include <gtest/gtest.h>

#include "core/containers/block.hpp"
#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

constexpr const char* kThreeNodes = "Node l zone=a; Node m zone=a; Node n zone=b";
// Cordon, Tolerance, Resources, LeastAllocated, Balanced and FewestTaints judge a pod that has nothing special.
constexpr std::size_t kPlainRules = 6, kScan = 3 * kPlainRules;

struct Cost {
  const char* change;
  std::size_t evaluations;
};

// The changes add up.
void expect_costs(Script& s, const char* pod, std::initializer_list<Cost> costs) {
  s.fits(pod);
  for (const auto& [change, evaluations] : costs) EXPECT_EQ(s.tell(change).cost(pod), evaluations) << change;
}

// INV-DIFF INV-NODE PROMISE-REUSE
TEST(Reuse, AChangeCostsOnlyTheRulesThatReadIt) {
  Script s(kThreeNodes);
  EXPECT_EQ(s.cost("Pod p"), kScan);
  expect_costs(s, "Pod p",
               {{"", 0},
                {"Node n zone=b heartbeat=1 note=x", 0},
                {"Node n zone=c gpu=1 image=other", 0},
                {"Node n cordoned", 1},
                {"Node n taint=t; Node n cordoned taint=u", 3},
                {"Node n cordoned taint=u cpu=8", 3},
                {"Node m zone=a pods=5", 3},
                {"Pod x on=m; Pod y on=m", 3},
                {"Pod x on=m app=web phase=Running", 0},
                {"-Pod x; Pod z on=l", 6},
                {"Pod waiting; Claim c; Namespace default team=red", 0},
                {"Node o", kPlainRules},
                {"-Node o", 0}});
}

TEST(Reuse, ClassesShareTheTablesOfEqualKeys_PROMISE_REUSE) {
  Script s(kThreeNodes);
  s.fits("Pod p");
  EXPECT_EQ(s.cost("Pod q cpu=2"), 3 * 3U);  // Only the rules that read requests.
  EXPECT_EQ(s.cost("Pod r port=80"), 3U);
}

// A pod on a node costs three plain rules. The fourth evaluation is the tally's. INV-TOPIC INV-DOMAIN
TEST(Reuse, ATallyRecountsOnlyForItsTopics) {
  Script s(kThreeNodes);
  expect_costs(s, "Pod p repels=web",
               {{"Pod x app=db on=l", 3},
                {"Pod x app=cache on=l", 0},
                {"Pod x app=web on=l", 1},
                {"Pod x app=web on=l phase=Running", 0},
                {"Pod x app=db on=l", 1},
                {"Pod y app=web on=m", 4},
                {"Node m zone=b", 0}});
}

TEST(Reuse, ATallyOfCarriersRecountsOnlyForItsTerm_INV_TOPIC) {
  Script s(kThreeNodes);
  expect_costs(s.tell("Pod x repels=web on=l"), "Pod p app=web",
               {{"Pod y app=web repels=db on=n", 3}, {"Pod z repels=web on=n", 4}, {"-Pod x", 4}});
}

TEST(Reuse, AnObjectCostsOnlyTheNodesThatReadIt_INV_OBJECT) {
  Script s(kThreeNodes);
  s.tell("CSINode m disks=1; CSINode n disks=1; Volume u; Volume v; Claim c bound=u; Claim d bound=v");
  expect_costs(s.tell("Pod x claim=d on=n"), "Pod p claim=c",
               {{"Volume v driver=other", 1}, {"Claim e; StorageClass other", 0}, {"-Claim d", 1}, {"-Volume v", 0}});
}

// INV-OBJECT
TEST(Reuse, OneObjectIsFoundAmongManyThatChanged) {
  for (const std::string volume : {"v", "w", "x", "y", "z"}) {
    Script s("Node n; CSINode n disks=1; Volume u; Claim c bound=u; Pod x claim=d on=n; Claim d bound=" + volume);
    EXPECT_EQ(s.fits("Pod p claim=c"), "n");
    EXPECT_EQ(s.tell("Volume v; Volume w; Volume x; Volume y; Volume z").fits("Pod p claim=c"), "") << volume;
  }
}

// Only the queue has a limit on what it can catch up with. INV-BEHIND
TEST(Reuse, ATableNeedsNoHistory_INV_BEHIND) {
  Script s(kThreeNodes, {.history = 1});
  for (int i = 0; i < 3; ++i) {
    expect_costs(s, "Pod p",
                 {{"Node m zone=a cordoned; Node n zone=b cordoned", 2}, {"Node m zone=a; Node n zone=b", 2}});
  }
}

// Nodes l and m share a block, and n has the next. INV-BEHIND
TEST(Reuse, ATableThatIsFarBehindRedoesWholeBlocks) {
  for (const auto& [changes, evaluations] : {std::pair(128, 1UL), {130, std::min(core::kBlock, 3UL)}}) {
    Script s(kThreeNodes);
    s.fits("Pod p");
    for (int i = 0; i < changes; i += 2) s.tell("Node m zone=a cordoned; Node m zone=a");
    EXPECT_EQ(s.cost("Pod p"), evaluations);  // The tables that do not read the cordon are still fresh.
  }
}

// The first pod of a class pays for the nodes that have a pod with the label, and for none of the others. INV-INDEX
TEST(Reuse, AFirstCountStartsFromTheIndex) {
  Script s(kThreeNodes);
  s.tell("Pod x app=web on=l; Pod y app=web on=l; Pod z app=db on=m").fits("Pod p repels=cache");
  EXPECT_EQ(s.cost("Pod p repels=web"), 1U);
  EXPECT_EQ(s.cost("Pod p repels=nothing"), 0U);
}

// INV-BEHIND
TEST(Reuse, AQueueThatFellBehindWakesAndRekeys) {
  Script s("Node n cpu=2; Volume v; Pod p cpu=3; Pod q claim=c", {.history = 1});
  EXPECT_EQ(s.attempts(), "p:refused q:refused");
  s.tell("Claim c bound=v; Node n cpu=4; Namespace a x=1; Namespace b x=1; Namespace c x=1");
  EXPECT_EQ(s.attempts(), "p:n q:n");
}

// INV-BEHIND QUEUE-WAKE
TEST(Reuse, AQueueThatFellBehindEndsItsWatches) {
  Script s("Node n taint=t; Pod p", {.history = 1});
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Node n cpu=0; Namespace a x=1; Namespace b x=1; Namespace c x=1").attempts(), "p:refused");
  EXPECT_EQ(s.tell("Node n cpu=0 taint=t").attempts(), "");
}

TEST(Admission, ALonePodsClassIsKeptWhenItIsSeenAgain_CACHE_ADMIT) {
  Script s(kThreeNodes);
  for (const std::size_t evaluations : {kScan, kScan, std::size_t{0}}) {
    const std::size_t before = s.engine().stats().evaluations;
    EXPECT_EQ(s.tell("Pod p cpu=9").attempts(), "p:refused");
    EXPECT_EQ(s.engine().stats().evaluations - before, evaluations);
    s.tell("-Pod p").drain();
  }
  EXPECT_EQ(s.engine().stats().hits, 1U);
}

// CACHE-ADMIT
TEST(Admission, ARulesResultsAreKeptWhenItsKeyIsSeenAgain) {
  Script s(kThreeNodes);
  EXPECT_EQ(s.tell("Pod p cpu=7; Pod q cpu=8; Pod r cpu=9").attempts(), "p:refused q:refused r:refused");
  EXPECT_EQ(s.engine().stats().evaluations, 2 * kScan + 3 * 3);  // The third runs only the rules that read requests.
}

// CACHE-ADMIT
TEST(Admission, AClassWithASecondPodIsKeptAtOnce) {
  Script s(kThreeNodes);
  EXPECT_EQ(s.tell("Pod p; Pod q").attempts(), "p:l q:m");
  EXPECT_EQ(s.engine().stats().evaluations, kScan + 3);
}

// CACHE-ADMIT
TEST(Admission, WithTheCacheOffOnlyTalliesAreKept) {
  Script s(kThreeNodes, {.cache = false});
  EXPECT_EQ(s.cost("Pod p repels=web"), kScan + 3);
  expect_costs(s, "Pod p repels=web", {{"", kScan}, {"", kScan}});
  EXPECT_EQ(s.tell("Pod p cpu=9; Pod q cpu=9").attempts(), "p:refused q:refused");
}

TEST(Eviction, TheLeastRecentlyUsedGoesFirst_CACHE_EVICT) {
  Script measured(kThreeNodes);
  for (const char* pod : {"Pod p port=1", "Pod p port=2"}) measured.fits(pod);
  const std::size_t two_classes = measured.engine().stats().bytes;

  Script s(kThreeNodes, {.budget = two_classes});
  for (const char* pod : {"Pod p port=1", "Pod p port=2", "Pod p port=1"}) s.fits(pod);
  EXPECT_EQ(s.engine().stats().evictions, 0U);
  s.fits("Pod p port=3");
  EXPECT_EQ(s.engine().stats().evictions, 2U);  // A ranking, and the table for port 2.
  EXPECT_EQ(s.engine().stats().bytes, two_classes);
  EXPECT_EQ(s.cost("Pod p port=1"), 0U);
  EXPECT_EQ(s.cost("Pod p port=2"), 3U);
}

}  // namespace
}  // namespace ecache::lockstep
