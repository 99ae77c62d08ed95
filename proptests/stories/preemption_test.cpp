// Nominations and preemption, each rule of spec/preemption.md by itself. The model checks every answer too.
#include <gtest/gtest.h>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

constexpr Options kEvicting{.preempt = Preempt::kEvict};
constexpr Options kNominating{.preempt = Preempt::kNominate};

std::string victims(const char* cluster, const char* pod) { return Script(cluster, kEvicting).preempts(pod); }

TEST(Nominations, KeepRoomFromEqualAndLowerPriorities_NOMINATE_ROOM) {
  Script s("Node n; Pod high priority=10 cpu=4 nominated=n gate=g");
  EXPECT_EQ(s.fits("Pod p priority=9"), "");
  EXPECT_EQ(s.fits("Pod p priority=10"), "");
  EXPECT_EQ(s.fits("Pod p priority=11"), "n");
  EXPECT_EQ(s.tell("Pod low priority=1 cpu=4 nominated=n gate=g; -Pod high").fits("Pod p priority=9"), "n");
}

// NOMINATE-ROOM
TEST(Nominations, ALowerNomineeBesideAHigherOneTakesNoRoom) {
  Script s("Node n; Pod high priority=10 nominated=n gate=g; Pod low priority=1 cpu=4 nominated=n gate=g");
  EXPECT_EQ(s.fits("Pod p priority=5"), "n");
}

// NOMINATE-ROOM
TEST(Nominations, ANomineeCountsOnItsOwnNodeAndIsNoPartner) {
  Script s("Node m zone=a; Node n zone=a; Pod high priority=10 app=web nominated=n gate=g");
  EXPECT_EQ(s.fits("Pod p repels=web"), "m");
  EXPECT_EQ(s.fits("Pod p joins=web"), "");
}

// NOMINATE-ROOM
TEST(Nominations, ANomineeRepelsOnlyIfKubeSchedulerWouldRunTheRule) {
  Script s("Node m zone=b; Node n zone=a; Pod high priority=10 repels=web nominated=n gate=g");
  EXPECT_EQ(s.fits("Pod p app=web"), "m n");
  EXPECT_EQ(s.fits("Pod p app=web repels=db"), "m");
  EXPECT_EQ(s.tell("Pod x repels=web on=m").fits("Pod p app=web"), "");
}

// NOMINATE-ROOM PROMISE-WAKE
TEST(Nominations, RoomThatIsNoLongerKeptWakesAClassThatItHelps) {
  Script s("Node m cordoned; Node n; Pod a cpu=4 nominated=n gate=g; Pod b nominated=m gate=g");
  s.attempts();
  EXPECT_EQ(s.tell("Pod p").attempts(), "p:refused");
  EXPECT_EQ(s.tell("-Pod a").attempts(), "p:n");
}

// NOMINATE-ROOM
TEST(Nominations, ANodeThatComesBackHasNoneOfItsOldNominees) {
  Script s("Node m cpu=1; Node n cpu=1; Pod x nominated=n gate=g; Pod y nominated=m gate=g");
  s.fits("Pod p");
  s.tell("-Pod x; -Node n").fits("Pod p");
  EXPECT_EQ(s.tell("Node n cpu=1 taint=t").verdict(parse_one("Pod p")).refused_by.at("n"), "RULE-TAINTS");
}

TEST(Nominations, APodTakesItsOwnNodeOverABetterOne_NOMINATE_FIRST) {
  EXPECT_EQ(Script("Node m cpu=64; Node n; Pod p cpu=3 nominated=n").attempts(), "p:n");
  EXPECT_EQ(Script("Node m cpu=64; Node n cordoned; Pod p nominated=n").attempts(), "p:m");
}

// PREEMPT-VICTIMS PREEMPT-NODE
TEST(Preemption, ThePagesExample) {
  Script s(
      "Node a; Pod db priority=20 cpu=3 on=a; Pod log priority=1 on=a; Node b; Pod web priority=5 cpu=2 on=b; "
      "Pod job-1 priority=1 on=b; Pod job-2 priority=1 on=b; Node c; Pod api priority=5 cpu=4 on=c",
      kEvicting);
  EXPECT_EQ(s.preempts("Pod p priority=10 cpu=2"), "b: job-1 job-2");
  EXPECT_EQ(s.preempts("Pod p priority=10 cpu=2 policy=Never"), "");
}

TEST(Preemption, ASmallPodIsReprievedAfterALargerOneIsNot_PREEMPT_VICTIMS) {
  const char* cluster = "Node n; Pod big priority=2 cpu=3 on=n; Pod small priority=1 on=n";
  EXPECT_EQ(victims(cluster, "Pod p priority=9 cpu=2"), "n: big");
  EXPECT_EQ(victims("Node n cpu=2; Pod a started=2021 on=n; Pod b started=2020 on=n", "Pod p priority=9"), "n: a");
  EXPECT_EQ(victims("Node n cpu=2; Pod a on=n; Pod b on=n", "Pod p priority=9"), "n: b");
}

// PREEMPT-VICTIMS. With every lower pod off, the partner is gone too.
TEST(Preemption, APodThatNeedsALowerPodDoesNotPreemptBesideIt) {
  const char* cluster = "Node n cpu=2 zone=a; Pod db priority=2 app=db on=n; Pod x priority=1 on=n";
  EXPECT_EQ(victims(cluster, "Pod p priority=9 joins=db"), "");
  EXPECT_EQ(victims(cluster, "Pod p priority=2 joins=db"), "n: x");
}

// PREEMPT-VICTIMS
TEST(Preemption, TheHolderOfAPortOrOfAClaimIsTheVictim) {
  EXPECT_EQ(victims("Node n; Pod a port=80 priority=1 on=n; Pod b on=n", "Pod p priority=9 port=80"), "n: a");
  EXPECT_EQ(victims("Node m; Node n; Volume v; Claim c bound=v access=ReadWriteOncePod; Pod a on=m; Pod b claim=c on=n",
                    "Pod p priority=9 claim=c"),
            "n: b");
}

TEST(Preemption, EachStepBreaksTheTiesOfTheOneBefore_PREEMPT_NODE) {
  const auto node_for = [](const std::string& pods) {
    return Script("Node m cpu=2; Node n cpu=2; " + pods, kEvicting).preempts("Pod p priority=9 cpu=2").substr(0, 1);
  };
  EXPECT_EQ(node_for("Pod a priority=2 cpu=2 on=m; Pod b priority=1 on=n; Pod c priority=1 on=n"), "n");
  EXPECT_EQ(node_for("Pod a priority=-2 on=m; Pod b priority=-2 on=m; Pod c priority=-2 cpu=2 on=n"), "n");
  EXPECT_EQ(node_for("Pod a started=2020 cpu=2 on=m; Pod b started=2021 cpu=2 on=n"), "n");
  EXPECT_EQ(node_for("Pod a cpu=2 on=n; Pod b cpu=2 on=m"), "m");
}

// PREEMPT-BUDGETS INV-WHAT-IF
TEST(Preemption, ABudgetTurnsItAwayUntilItsStatusChanges_PREEMPT_BUDGETS) {
  Script s("Node m cpu=1; Node n cpu=1; Pod a app=web on=m; Pod b priority=1 on=n; Budget w selects=web", kEvicting);
  EXPECT_EQ(s.preempts("Pod p priority=9"), "n: b");
  EXPECT_EQ(s.tell("Budget w selects=web allows=1").preempts("Pod p priority=9"), "m: a");
  EXPECT_EQ(s.tell("Budget w selects=web disrupted=a").preempts("Pod p priority=9"), "m: a");
  EXPECT_EQ(s.tell("Budget w selects=web; -Node n").preempts("Pod p priority=9"), "m: a");
}

// PREEMPT-WAIT PREEMPT-RESOLVABLE PREEMPT-WAKE
TEST(Preemption, ANomineeWaitsForItsVictimUnlessItCouldNeverFitThere_PREEMPT_WAIT) {
  for (const char* event : {"Node n cpu=2 taint=t", "Node n cpu=1", "-Node n"}) {
    Script s("Node m cpu=2; Node n cpu=2; Pod x cpu=2 leaving on=n; Pod y cpu=2 on=m", kEvicting);
    EXPECT_EQ(s.tell("Pod p priority=9 cpu=2 nominated=n").attempts(), "p:refused");
    EXPECT_EQ(s.tell("Pod z cpu=0 on=m").attempts(), "");
    EXPECT_EQ(s.tell(event).attempts(), "p:m,evicts=y") << event;
  }
}

// PREEMPT-WAKE PROMISE-FAILURE
TEST(Preemption, AClassThatCannotSleepsUntilItCould) {
  Script s("Node a; Pod db priority=20 cpu=3 on=a; Pod log priority=1 on=a", kEvicting);
  EXPECT_EQ(s.tell("Pod p priority=10 cpu=2; Pod q priority=10 cpu=2").attempts(), "p:refused");
  EXPECT_EQ(s.tell("Pod tiny priority=1 cpu=0 on=a; -Pod tiny; Node a rack=r").attempts(), "");
  EXPECT_EQ(s.tell("Pod db priority=20 cpu=2 on=a").attempts(), "p:a,evicts=log q:refused");
}

// PREEMPT-WAKE. The first refusal is for CPU, and an eviction would end it. The second is what must be watched.
TEST(Preemption, TheEndOfALaterRefusalWakesIt_PREEMPT_WAKE) {
  Script s("Node m cordoned zone=a; Node n cpu=1 zone=a; Pod x on=n; Pod rival priority=9 app=web on=m", kEvicting);
  EXPECT_EQ(s.tell("Pod p priority=9 repels=web").attempts(), "p:refused");
  EXPECT_EQ(s.tell("Pod rival priority=9 app=db on=m").attempts(), "p:n,evicts=x");
}

// INV-WHAT-IF PROMISE-REUSE
TEST(Preemption, VictimsAreChosenAgainOnlyWhereSomethingChanged) {
  Script s("Node a cpu=1; Node b cpu=1; Node c cpu=1; Pod x on=a; Pod y on=b; Pod z on=c", kEvicting);
  s.cost("Pod p priority=9");
  EXPECT_EQ(s.cost("Pod q priority=9"), 0);
  EXPECT_EQ(s.tell("Pod x started=2020 on=a").cost("Pod q priority=9"), 1);
  EXPECT_EQ(s.preempts("Pod q priority=9"), "b: y");
}

TEST(Preemption, VictimsThatATallyCountsFollowItsSums_INV_WHAT_IF) {
  Script s("Node m cordoned zone=a; Node n zone=a; Pod x app=web on=n; Pod y app=web priority=9 on=m", kEvicting);
  EXPECT_EQ(s.preempts("Pod p priority=9 repels=web"), "");
  EXPECT_EQ(s.tell("Pod y app=db priority=9 on=m").preempts("Pod p priority=9 repels=web"), "n: x");
}

TEST(Preemption, PrioritySplitsAClassOnlyWhereItMatters_PREEMPT_KEYS) {
  const auto classes = [](const Options& options) {
    Script s("Node n; Pod x on=n; Pod y priority=100 on=n", options);
    std::vector<kube::PodPtr> pods;
    for (const char* priority : {"10", "20", "100", "101", "500", "0"})
      pods.push_back(std::get<kube::PodPtr>(parse_one(std::string("Pod p priority=") + priority).for_engine.value));
    return s.engine().classes(pods);
  };
  EXPECT_EQ(classes(kEvicting), (std::vector<std::size_t>{0, 0, 0, 1, 1, 2}));
  EXPECT_EQ(classes({}), std::vector<std::size_t>(6, 0));
}

TEST(Preemption, ANominationOutbidsLowerOnesAndHoldsUntilTheVictimGoes_PREEMPT_COMMIT) {
  Script s("Node n; Pod x cpu=4 leaving on=n; Pod low priority=3 cpu=4 nominated=n", kNominating);
  EXPECT_EQ(s.attempts(), "low:refused");
  EXPECT_EQ(s.tell("Pod p priority=9 cpu=4").attempt(), "p:nominated=n,evicts=x,outbids=low");
  s.follow_up().attempts();
  EXPECT_EQ(s.tell("-Pod x").attempt(), "p:n");
}

// PREEMPT-COMMIT
TEST(Preemption, ANomineeWithNoVictimsLosesItsRoom) {
  EXPECT_EQ(Script("Node n cpu=1; Pod x priority=9 on=n; Pod p nominated=n", kEvicting).attempts(),
            "p:refused,outbids=p");
}

}  // namespace
}  // namespace ecache::lockstep
