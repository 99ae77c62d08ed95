// Cached answers that a change must end. "k/k N" is an issue or pull request of kubernetes/kubernetes.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "core/containers/block.hpp"
#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

// k/k 58780. INV-NODE
TEST(Invalidation, ACordonAloneIsSeen_INV_NODE) {
  Script s("Node n");
  EXPECT_EQ(s.fits("Pod p"), "n");
  EXPECT_EQ(s.tell("Node n cordoned").fits("Pod p"), "");
  EXPECT_EQ(s.tell("Node n").fits("Pod p"), "n");
}

// k/k 67680. INV-DOMAIN
TEST(Invalidation, ABindingClosesItsWholeZone_INV_DOMAIN) {
  Script s("Node l zone=1; Node m zone=1; Node n zone=2");
  EXPECT_EQ(s.fits("Pod a app=a repels=b"), "l m n");
  EXPECT_EQ(s.tell("Pod b app=b repels=a on=l").fits("Pod a app=a repels=b"), "n");
}

// INV-DOMAIN
TEST(Invalidation, ANodeThatCeasesToBeEligibleLeavesItsZonesSum) {
  Script s("Node l zone=a; Node m zone=a; Node n zone=b; Pod x app=w on=l");
  EXPECT_EQ(s.fits("Pod p app=w spreads=w"), "n");
  EXPECT_EQ(s.tell("Node l zone=a taint=t").fits("Pod p app=w spreads=w"), "m n");
}

// Nodes l and m share a block, and n has the next. INV-DOMAIN
TEST(Invalidation, ABindingClosesItsZoneInEveryBlock) {
  Script s("Node l zone=1; Node m zone=2; Node n zone=1");
  EXPECT_EQ(s.fits("Pod p repels=x"), "l m n");
  EXPECT_EQ(s.tell("Pod x app=x on=l").fits("Pod p repels=x"), "m");
}

// A label takes no room, so only the tally can tell the ranking of it. INV-DOMAIN
TEST(Invalidation, ANewLabelClosesAZoneOfOneNode) {
  Script s("Node m zone=1; Node n zone=2; Pod x on=m");
  EXPECT_EQ(s.fits("Pod p repels=x"), "m n");
  EXPECT_EQ(s.tell("Pod x app=x on=m").fits("Pod p repels=x"), "n");
}

// The review of k/k 127470. INV-DOMAIN
TEST(Invalidation, ANodeThatLeavesAZoneOpensIt) {
  for (const auto& [change, open] : {std::pair("Node m", "m n"), {"-Node m", "n"}, {"Node m zone=2", "n"}}) {
    Script s("Node m zone=1; Node n zone=1; Pod x app=x on=m");
    EXPECT_EQ(s.fits("Pod p repels=x"), "");
    EXPECT_EQ(s.tell(change).fits("Pod p repels=x"), open);
  }
}

// Many sums change in one catching up, in a filter and in a score. INV-DOMAIN INV-FIGURE
TEST(Invalidation, ManyZonesCloseAtOnce) {
  Script s("Node spare; Node other; Service s selects=web; Pod y app=web on=spare");
  for (int i = 0; i < 30; ++i) s.tell(fmt::format("Node m{0} zone={0}; Node n{0} zone={0}", i));
  s.fits("Pod p app=web repels=x");
  for (int i = 0; i < 30; ++i) s.tell(fmt::format("Pod x{0} app=x on=m{0}", i));
  EXPECT_EQ(s.fits("Pod p app=web repels=x"), "other spare");
}

// k/k 56163. INV-REKEY
TEST(Invalidation, AStorageClassComesAndGoes) {
  Script s("Node n; Claim c; Claim d; Pod p claim=c");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("StorageClass local driver=csi").attempts(), "p:n");
  EXPECT_EQ(s.tell("-StorageClass local; Pod q claim=d").attempts(), "q:refused");
}

// volcano-sh/volcano 1593. PROMISE-EXACT
TEST(Invalidation, ACachedRefusalKeepsItsReason_PROMISE_EXACT) {
  Script s("Node n taint=t");
  for (const char* pod : {"Pod p", "Pod q"})
    EXPECT_EQ(s.verdict(parse_one(pod)).verdict.message,
              "0/1 nodes are available: 1 node(s) had untolerated taint(s).");
  EXPECT_EQ(s.engine().stats().hits, 1U);
}

// From the source of the 2018 cache. INV-NODE
TEST(Invalidation, AnotherSchedulersPodIsSeen) {
  Script s("Node n cpu=1");
  EXPECT_EQ(s.fits("Pod p"), "n");
  EXPECT_EQ(s.tell("Pod theirs on=n").fits("Pod p"), "");
}

// From the source of the 2018 cache. COMMIT-ASSUME
TEST(Invalidation, AFailedBindIsSeen) {
  Script s("Node n cpu=1; Pod p");
  EXPECT_EQ(s.attempts(), "p:n");
  EXPECT_EQ(s.fits("Pod q"), "");
  s.forget("default/p");
  EXPECT_EQ(s.fits("Pod q"), "n");
}

// k/k 63262. INV-NODE
TEST(Invalidation, ANodeComesBackWithAnotherSize) {
  Script s("Node n cpu=1");
  EXPECT_EQ(s.fits("Pod p cpu=2"), "");
  EXPECT_EQ(s.tell("-Node n; Node n cpu=2").fits("Pod p cpu=2"), "n");
}

// Each such node takes a number, so the tables must grow although nothing that they read has changed. INV-NODE
TEST(Invalidation, PodsArriveBeforeTheirNodes) {
  Script s("Node n");
  for (std::size_t i = 0; i <= 2 * core::kBlock; ++i) {
    EXPECT_EQ(s.tell(fmt::format("Pod x{0} on=absent{0}", i)).fits("Pod p"), "n");
    EXPECT_EQ(s.fits("Pod p cpu=9"), "");
  }
}

// The image's share of the nodes moves, and with it the score of a node that did not change. INV-FIGURE
TEST(Invalidation, AFigureReachesEveryBlock_INV_FIGURE) {
  Script s("Node a image=big; Node b; Node c; Node d; Node e");
  const auto score = [&] { return s.verdict(parse_one("Pod p image=big")).verdict.scores.at("a"); };
  const auto before = score();
  s.tell("Node e image=big");
  EXPECT_GT(score(), before);
  EXPECT_EQ(s.tell("Pod p image=big").attempts(), "p:a");  // It ties with e, if its block was scored again.
}

// The emptiest zone gets a pod, which opens the zones of another block. INV-FIGURE
TEST(Invalidation, AFiltersFigureReachesEveryBlock) {
  Script s("Node l zone=1; Node m zone=2; Node n zone=3; Pod x app=w on=l; Pod y app=w on=m");
  EXPECT_EQ(s.fits("Pod p app=w spreads=w"), "n");
  EXPECT_EQ(s.tell("Pod z app=w on=n").fits("Pod p app=w spreads=w"), "l m n");
}

// The highest raw score doubles on n, which halves the points of l, in another block. INV-FIGURE
TEST(Invalidation, ARangeThatMovesReachesEveryBlock) {
  Script s("Node l zone=1; Node m zone=2; Node n zone=3; Pod x joins=web on=l");
  s.fits("Pod p app=web");
  EXPECT_EQ(s.tell("Pod y joins=web on=n; Pod z joins=web on=n; Pod p app=web").attempts(), "p:n");
}

// The table redoes whole blocks, and must still tell the ranking. INV-BEHIND
TEST(Invalidation, AChangeLongAgoIsSeen) {
  Script s("Node m; Node n");
  EXPECT_EQ(s.fits("Pod p"), "m n");
  s.tell("Node m cordoned");
  for (int i = 0; i < 300; ++i) s.tell(fmt::format("Namespace other team={}", i));
  EXPECT_EQ(s.fits("Pod p"), "n");
}

// More groups than a byte can number. Each zone has one node, then two, and then one again. INV-DOMAIN
TEST(Invalidation, SumsHoldOverManyDomains) {
  constexpr int kZones = 260;
  Script s("Service web selects=web; Pod x app=web on=a7; Pod y app=web on=a259");
  const auto fitting = [&](std::string_view pod) { return std::ssize(s.verdict(parse_one(pod)).verdict.scores); };
  for (const auto& [event, nodes_a_zone] :
       {std::pair("Node a{0} zone={0}", 1), {"Node b{0} zone={0}", 2}, {"-Node b{0}", 1}}) {
    for (int zone = 0; zone < kZones; ++zone) s.tell(fmt::format(fmt::runtime(event), zone));
    EXPECT_EQ(fitting("Pod p joins=web"), 2 * nodes_a_zone);
    EXPECT_EQ(fitting("Pod p repels=web"), (kZones - 2) * nodes_a_zone);
    EXPECT_EQ(fitting("Pod p app=web spreads=web"), (kZones - 2) * nodes_a_zone);
    EXPECT_EQ(fitting("Pod p app=web"), kZones * nodes_a_zone);  // For its default spreading scores.
  }
}

// With too many looks the rule is asked block by block, so the tally must stamp the zone's other node. INV-DOMAIN
TEST(Invalidation, ANewSumReachesEveryBlockAmongManyZones) {
  Script s;
  for (const char* event : {"Node a{0} zone={0}", "Node b{0} zone={0}"}) {
    for (int zone = 0; zone < 40; ++zone) s.tell(fmt::format(fmt::runtime(event), zone));
  }
  const auto fitting = [&] { return s.verdict(parse_one("Pod p repels=web")).verdict.scores.size(); };
  EXPECT_EQ(fitting(), 80U);
  s.tell("Pod x app=web on=a0");
  EXPECT_EQ(fitting(), 78U);
}

// Ten zones and four counts on a host make more looks than are told apart. Then the pods go, and there are few again.
// The model checks each score.
TEST(Invalidation, ScoresHoldAsNodesCeaseToLookAlike_INV_LOOKS) {
  constexpr int kZones = 10, kHosts = 4;
  Script s("Service web selects=web");
  for (int n = 0; n < kZones * kHosts; ++n) s.tell(fmt::format("Node n{} zone={}", n, n / kHosts));
  std::vector<std::string> pods;
  for (int n = 0; n < kZones * kHosts; ++n) {
    for (int i = 0; i < n % kHosts; ++i) pods.push_back(fmt::format("Pod x{0}-{1} app=web cpu=0 on=n{0}", n, i));
  }
  const auto fitting_after = [&](const std::string& event) {
    return s.tell(event).verdict(parse_one("Pod p app=web")).verdict.scores.size();
  };
  for (const std::string& pod : pods) EXPECT_EQ(fitting_after(pod), 40U);
  EXPECT_EQ(fitting_after("Pod big cpu=4 on=n0"), 39U);
  for (const std::string& pod : pods) s.tell("-" + pod);
  EXPECT_EQ(fitting_after("Node n0 zone=1"), 39U);
  EXPECT_EQ(fitting_after(pods[0]), 39U);
}

// A node that comes to fit brings the look that is one too many, and changes no sum. INV-LOOKS
TEST(Invalidation, TheRangeIsWholeOnceThereAreTooManyLooks) {
  Script s(
      "Pod x joins=web on=n5; Pod y joins=web on=n5; Pod z joins=web on=n32; Pod big cpu=4 on=n32; Node twin zone=0");
  for (int n = 0; n <= 32; ++n) s.tell(fmt::format("Node n{0} zone={0}", n));
  EXPECT_EQ(s.verdict(parse_one("Pod p app=web")).verdict.scores.size(), 33U);
  const auto scores = s.tell("-Pod big").verdict(parse_one("Pod p app=web")).verdict.scores;
  EXPECT_LT(scores.at("n32"), scores.at("n5"));
}

TEST(Invalidation, TiesGoToTheFirstNameAsNodesComeAndGo_INV_ORDER) {
  Script s("Node n9; Node n8; Node n7");
  s.fits("Pod p");
  for (const auto& [change, first] :
       {std::pair("", "p:n7"), {"Node n10", "p:n10"}, {"-Node n10; Node z", "p:n7"}, {"-Node n7; Node n88", "p:n8"}}) {
    EXPECT_EQ(s.tell(change).tell("-Pod p; Pod p").attempts(), first);
  }
}

// INV-DIFF INV-NODE INV-TOPIC INV-OBJECT COMMIT-ASSUME
TEST(Invalidation, ARareEditIsSeen) {
  struct Case {
    const char *cluster, *pod, *before, *event, *after;
  };
  for (const auto& [cluster, pod, before, event, after] : std::initializer_list<Case>{
           {"Node n gpu=1", "Pod p gpu=1", "n", "Node n", ""},
           {"Node m; Node n; Pod x cpu=4", "Pod p", "n", "Pod x cpu=4 on=n", "m"},
           {"Node n zone=a; Pod x on=n", "Pod p repels=db", "n", "Pod x uid=new app=db on=n", ""},
           {"Node m zone=a; Node n zone=b; Pod x repels=web on=m; Pod y on=n", "Pod p app=web", "n",
            "Pod y repels=web on=n", ""},
           {"Node n; CSINode n disks=1; Volume u; Volume v; Claim c bound=u; Claim d bound=v; Pod x on=n",
            "Pod p claim=c", "n", "Pod x claim=d on=n", ""},
           {"Node n; StorageClass local; Volume v; Claim c; Claim d; Pod x claim=c", "Pod p claim=d", "",
            "Claim c bound=u", "n"},
           {"Node n; StorageClass local; Volume v; Claim c", "Pod p claim=c", "n", "Claim c block", ""},
       }) {
    Script s(cluster);
    s.drain();
    EXPECT_EQ(s.fits(pod), before) << event;
    EXPECT_EQ(s.tell(event).fits(pod), after) << event;
  }
}

// Each node has a pool of its own, whose selector also names the zone that all share. INV-OBJECT
TEST(Invalidation, APoolConcernsOnlyItsOwnNode) {
  Script s("StorageClass local driver=csi; CSIDriver csi tracks-capacity; Claim c size=2");
  for (int i = 0; i < 20; ++i) {
    s.tell(fmt::format("Node n{0} zone=a topology.topolvm.io/node=n{0}; Pool x{0} size=1 in-zone=a lvm=n{0}", i));
  }
  EXPECT_EQ(s.fits("Pod p claim=c"), "");
  EXPECT_EQ(s.tell("Pool x7 size=2 in-zone=a lvm=n7").cost("Pod p claim=c"), 1U);
  EXPECT_EQ(s.fits("Pod p claim=c"), "n7");
  EXPECT_EQ(s.tell("Pool x7 size=2 in-zone=a lvm=n7 note=same").cost("Pod p claim=c"), 0U);
  EXPECT_EQ(s.tell("Pool x7 size=1 in-zone=a lvm=n7").fits("Pod p claim=c"), "");
}

// A tally groups the nodes in another way while each has a zone to itself. INV-DOMAIN INV-FIGURE
TEST(Invalidation, ZonesMergeAndPart) {
  Script s("Node n0 zone=0; Node n1 zone=1; Node n2 zone=2; Pod x app=x on=n0");
  std::minstd_rand random;  // NOLINT(cert-msc*): the same walk every time.
  std::set<std::string> answers;
  for (int i = 0; i < 300; ++i) {
    const auto node = random() % 3, zone = random() % 4;
    answers.insert(s.tell(fmt::format("Node n{} zone={}", node, zone)).fits("Pod p repels=x"));
  }
  EXPECT_EQ(answers, (std::set<std::string>{"", "n1", "n2", "n1 n2"}));
}

}  // namespace
}  // namespace ecache::lockstep
