// An event that arrives during a call, tried at each moment at which another thread could get it in.
#include <gtest/gtest.h>

#include "proptests/lockstep/interrupt.hpp"
#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

using Outcomes = std::set<std::string>;

// Lockstep checks each run against the model. Returns how the runs ended.
Outcomes at_every_moment(const char* cluster, const char* event, const std::function<std::string(Script&, Race*)>& run,
                         const Options& options = {}) {
  Outcomes outcomes;
  for (Race race{parse_one(event), 0, true}; race.in_time; ++race.moment) {
    Script s(cluster, options);
    outcomes.insert(run(s, &race));
  }
  return outcomes;
}

std::string racing_attempts(Script& s, Race* race) {
  const std::string first = s.attempt(race), rest = s.attempts();
  return rest.empty() ? first : first + ' ' + rest;
}

auto asking_twice(const char* pod) {
  return [pod](Script& s, Race* race) {
    const std::string first = s.fits(pod, race);
    return first + '/' + s.fits(pod);
  };
}

// k/k 62921. PROMISE-LINEAR
TEST(Race, AStaleAnswerIsNotStored_PROMISE_LINEAR) {
  EXPECT_EQ(at_every_moment("Node n; Pod x cpu=4 on=n", "-Pod x", asking_twice("Pod p")), (Outcomes{"n/n", "/n"}));
}

// COMMIT-WHAT-IF. A pod that may not be a victim lands on the node.
TEST(Race, NobodyIsEvictedForAPodThatThenDoesNotFit_COMMIT_WHAT_IF) {
  EXPECT_EQ(at_every_moment("Node n cpu=2; Pod x cpu=2 on=n; Pod p priority=9 cpu=2", "Pod y priority=9 on=n",
                            racing_attempts, {.preempt = Preempt::kEvict}),
            (Outcomes{"p:conflict p:refused", "p:n,evicts=x", "p:refused"}));
}

// k/k 67260. PROMISE-LINEAR
TEST(Race, AStaleAnswerAboutAVolumeIsNotStored) {
  EXPECT_EQ(
      at_every_moment("Node m; Node n; Volume v on=m; Claim c bound=v", "Volume v on=n", asking_twice("Pod p claim=c")),
      (Outcomes{"n/n", "m/n"}));
}

// The Service gives the pod a key for a score. PROMISE-LINEAR INV-REKEY
TEST(Race, AnOldKeyIsNotUsedInANewState) {
  const auto first_scores_less = [](Script& s, Race* race) {
    const auto scores = s.verdict(parse_one("Pod p app=web"), race).verdict.scores;
    return std::string(scores.at("m") + 50 < scores.at("n") ? "spread" : "not spread");
  };
  EXPECT_EQ(at_every_moment("Node m; Node n; Pod x app=web cpu=0 on=m; Pod y app=web cpu=0 on=m",
                            "Service s selects=web", first_scores_less),
            (Outcomes{"spread", "not spread"}));
}

// k/k 73078. QUEUE-PARK
TEST(Race, AnEventJustBeforeParkingIsNotLost) {
  EXPECT_EQ(at_every_moment("Node n taint=t; Pod p", "Node n", racing_attempts), (Outcomes{"p:n", "p:refused p:n"}));
  EXPECT_EQ(at_every_moment("Node n taint=t; Pod p", "Pod x on=n", racing_attempts), Outcomes{"p:refused"});
  EXPECT_EQ(at_every_moment("Node n zone=a; Pod p joins=db", "Pod x app=web on=n", racing_attempts),
            Outcomes{"p:refused"});
}

// This wake hint is for growth alone, which has a stamp of its own. QUEUE-PARK
TEST(Race, ANodeThatJoinsJustBeforeParkingIsNotLost) {
  EXPECT_EQ(at_every_moment("Pod p", "Node n", racing_attempts), (Outcomes{"p:n", "p:refused p:n"}));
}

// QUEUE-PARK INV-BEHIND
TEST(Race, AChangeThatTheQueueHasDroppedIsNotLost) {
  Script s("Node n taint=t; Pod p", {.history = 1});
  s.engine().work(Until::kIdle, [&](const Script::Result& result) {
    if (result.refusal) s.tell("Node n; Namespace a x=1; Namespace b x=1; Namespace c x=1");
  });
  EXPECT_TRUE(s.engine().pending().empty());
}

// k/k 73216. PROMISE-WAKE
TEST(Race, AClaimThatBindsDuringTheAttemptIsSeen_PROMISE_WAKE) {
  EXPECT_EQ(at_every_moment("Node n; Volume v; Claim c; Pod p claim=c", "Claim c bound=v", racing_attempts),
            (Outcomes{"p:n", "p:conflict p:n", "p:refused p:n"}));
}

// Pod p would go to node m. If the event comes between the decision and the commit, this is what follows.
struct Conflict {
  const char *name, *cluster, *event, *attempts;
};

void PrintTo(const Conflict& conflict, std::ostream* out) { *out << conflict.name; }

constexpr auto kConflicts = std::to_array<Conflict>({
    {"PodDeleted", "Pod p", "-Pod p", "p:conflict"},
    {"PodEdited", "Pod p", "Pod p cpu=5", "p:conflict p:refused"},
    {"PodBoundByAnother", "Pod p", "Pod p on=n", "p:conflict"},
    // k/k 138316
    {"PodReplaced", "Pod p", "Pod p uid=new", "p:conflict p:m"},
    {"KeyGainsARepeller", "Pod p app=web", "Pod x repels=web on=l", "p:conflict p:n"},
    {"KeyLosesItsClaim", "Volume v; Claim c bound=v; Pod p claim=c", "-Claim c", "p:conflict p:refused"},
    // k/k 66106
    {"VolumeTaken", "StorageClass local; Volume u on=m; Volume v on=n; Claim c; Pod p claim=c", "Volume u on=m for=d",
     "p:conflict p:n"},
    {"NodeDeleted", "Pod p", "-Node m", "p:conflict p:n"},
    {"NodeCordoned", "Pod p", "Node m zone=a cordoned", "p:conflict p:n"},
    {"NodeFilled", "Pod p", "Pod x cpu=4 on=m", "p:conflict p:n"},
    // COMMIT-ONLY
    {"PinnedPodDeleted", "Pod p pinned=m", "-Pod p", "p:conflict"},
    {"PinnedPodGainsARepeller", "Pod p pinned=m app=web", "Pod x repels=web on=l", "p:conflict p:refused"},
    {"RivalOnAnotherNode", "Pod p repels=db", "Pod x app=db on=l", "p:conflict p:n"},
    {"RivalOfASecondTerm", "Pod p repels=web repels=db", "Pod x app=db on=l", "p:conflict p:n"},
    {"RivalsNodeJoinsTheZone", "Node k zone=c; Pod x app=db on=k; Pod p repels=db", "Node k zone=a", "p:conflict p:n"},
    {"PartnersNodeDeleted", "Pod x app=db on=l; Pod p joins=db", "-Node l", "p:conflict p:refused"},
    {"EmptyZoneAppears", "Pod x app=w on=m; Pod y app=w on=n; Pod p app=w spreads=w", "Node o zone=c",
     "p:conflict p:o"},
    {"EmptyZoneBecomesEligible", "Node o zone=c taint=t; Pod x app=w on=m; Pod y app=w on=n; Pod p app=w spreads=w",
     "Node o zone=c", "p:conflict p:o"},
});

constexpr std::string_view kZones = "Node l zone=a cordoned; Node m zone=a; Node n zone=b;";

class Commit : public testing::TestWithParam<Conflict> {};

// COMMIT-POD COMMIT-KEY COMMIT-NODE COMMIT-TALLY PROMISE-COMMIT
TEST_P(Commit, HasAConflict_COMMIT_POD) {
  const std::string cluster = std::string(kZones) + GetParam().cluster;
  for (const Options& options : {Options{}, Options{.history = 1}}) {
    EXPECT_TRUE(
        at_every_moment(cluster.c_str(), GetParam().event, racing_attempts, options).contains(GetParam().attempts));
  }
}

INSTANTIATE_TEST_SUITE_P(When, Commit, testing::ValuesIn(kConflicts), testing::PrintToStringParamName());

// COMMIT-KEY COMMIT-NODE COMMIT-TALLY
TEST(Race, AHarmlessEventIsNoConflict_COMMIT_KEY) {
  const std::string cluster = std::string(kZones) + "Pod p repels=db";
  for (const char* event :
       {"Pod x app=web on=l", "Pod x cpu=0 on=n", "Node m zone=a cpu=8", "Claim c", "Pod p repels=db"})
    EXPECT_EQ(at_every_moment(cluster.c_str(), event, racing_attempts), Outcomes{"p:m"}) << event;
}

// QUEUE-PASS
TEST(Race, AClassWithTwoConflictsLetsOthersGoFirst) {
  const auto edited_twice = [](Script& s, Race* race) {
    const std::string first = s.attempt(race);
    Race again{parse_one("Pod p app=b"), race->moment};
    return first + ' ' + racing_attempts(s, &again);
  };
  EXPECT_TRUE(at_every_moment("Node n; Pod p; Pod q cpu=2", "Pod p app=a", edited_twice)
                  .contains("p:conflict p:conflict q:n p:n"));
}

// Runs an attempt with many events at one moment. The model is left behind.
Outcomes with_burst(const char* cluster, const std::string& events) {
  Outcomes outcomes;
  for (int moment = 0;; ++moment) {
    Script s(cluster);
    std::optional<Script::Result> result;
    if (!interrupt(moment, [&] { result = s.engine().step(); }, [&] { s.tell(events); })) return outcomes;
    const bool early = result->committed < s.engine().forget("", "") - 1;
    if (!result->placed() || !early) outcomes.insert(result->placed() ? result->node : "conflict");
  }
}

// The new node takes the number of the old one. COMMIT-NODE
TEST(Race, ANodeReplacedByAnotherIsNotBoundTo_COMMIT_NODE) {
  EXPECT_EQ(with_burst("Node m; Pod p", "-Node m; Node n"), (Outcomes{"n", "conflict"}));
}

TEST(Race, ATallyConflictsOnlyWithWhatItReads_COMMIT_TALLY) {
  std::string events;
  for (int i = 0; i < 300; ++i) events += "Claim c" + std::to_string(i) + ';';
  EXPECT_EQ(with_burst("Node m zone=a; Pod p repels=db", events), Outcomes{"m"});
  EXPECT_EQ(with_burst("Node m zone=a; Pod p repels=db", "Node m zone=a disk=ssd"), (Outcomes{"m", "conflict"}));
  EXPECT_EQ(with_burst("Node m zone=a; Pod p", "Node m zone=a disk=ssd"), Outcomes{"m"});
}

// INV-DIFF
TEST(Race, EventsThatChangeNothingAreNotCounted) {
  EXPECT_EQ(with_burst("Service s selects=web; Node m zone=a; Pod p repels=db", "Service s selects=web; Node m zone=a"),
            Outcomes{"m"});
}

}  // namespace
}  // namespace ecache::lockstep
