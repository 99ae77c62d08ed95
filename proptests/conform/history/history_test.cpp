// Runs ecache-conform history on short histories that are written out here, and on real runs of our engine.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "proptests/conform/shell.hpp"

namespace ecache::conform::history {
namespace {

using Lines = std::vector<std::string>;

std::string timed(int called, int returned, const std::string& fields) {
  return R"({"call":)" + std::to_string(called) + R"(,"return":)" + std::to_string(returned) + "," + fields + "}";
}

std::string node(const std::string& name, int cpus, const std::string& zone = "x") {
  return R"("object":{"kind":"Node","metadata":{"name":")" + name + R"(","labels":{"zone":")" + zone +
         R"("}},"status":{"allocatable":{"pods":"110","cpu":")" + std::to_string(cpus) + R"("}}})";
}

// Of one CPU. Its uid is its name.
std::string pod(const std::string& name, const std::string& spec = "") {
  return R"("object":{"kind":"Pod","metadata":{"name":")" + name + R"(","uid":")" + name +
         R"(","labels":{"app":"web"}},"spec":{)" + spec + R"("containers":[{"resources":{"requests":{"cpu":"1"}}}]}})";
}

std::string added(const std::string& object) { return R"("type":"ADDED",)" + object; }
std::string deleted(const std::string& object) { return R"("type":"DELETED",)" + object; }
std::string forget(const std::string& name, const std::string& uid) {
  return R"("type":"FORGET","pod":"default/)" + name + R"(","uid":")" + uid + "\"";
}
std::string placed(const std::string& name, const std::string& on) {
  return R"("type":"PLACED","pod":"default/)" + name + R"(","node":")" + on + "\"";
}
// An empty node scores 400 with 1 CPU, 450 with 2, and 475 with 4.
std::string answered(const std::string& scores) {
  return R"("type":"ASK",)" + pod("q") + R"(,"answer":{"scores":{)" + scores + "}}";
}
constexpr const char* kIdle = R"("type":"IDLE")";

std::string scratch_file() { return testing::TempDir() + "conform-history-" + std::to_string(getpid()); }

Outcome judge(const Lines& lines, const std::string& options = "") {
  std::ofstream file(scratch_file());
  for (const std::string& line : lines) file << line << '\n';
  file.close();
  Outcome outcome = conform("history " + options + " " + scratch_file());
  EXPECT_EQ(std::remove(scratch_file().c_str()), 0);
  return outcome;
}

void expect_passed(const Lines& lines, const std::string& options = "") {
  const Outcome outcome = judge(lines, options);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

// The report begins with the promise, and names these lines first: the one that failed, and those it conflicts with.
void expect_conflict(const Lines& lines, const std::string& promise, const std::vector<int>& named) {
  const Outcome outcome = judge(lines);
  ASSERT_EQ(outcome.status, 1) << outcome.output;
  EXPECT_TRUE(outcome.output.starts_with(promise)) << outcome.output;
  EXPECT_EQ(outcome.output.find("  \n"), std::string::npos) << outcome.output;
  std::size_t at = 0;
  for (const int line : named) {
    at = outcome.output.find("  line ", at + 1);
    ASSERT_NE(at, std::string::npos) << outcome.output;
    EXPECT_EQ(std::stoi(outcome.output.substr(at + 7)), line) << outcome.output;
  }
}

void expect_refused(const Outcome& outcome, const std::string& words) {
  EXPECT_EQ(outcome.status, 2) << outcome.output;
  EXPECT_NE(outcome.output.find(words), std::string::npos) << outcome.output;
}

TEST(History, AnAnswerMayMissOnlyAWriteThatItOverlaps) {
  const auto stale = [](int called) -> Lines {
    return {timed(1, 2, added(node("a", 2))), timed(3, 5, added(node("a", 4))),
            timed(called, 9, answered(R"("a":450)"))};
  };
  expect_passed(stale(4));
  expect_passed(stale(5));
  expect_conflict(stale(6), "PROMISE-LINEAR", {3, 2});
}

TEST(History, AnAnswerCannotSeeALaterWrite) {
  expect_conflict(
      {timed(1, 2, added(node("a", 2))), timed(3, 4, answered(R"("a":475)")), timed(5, 6, added(node("a", 4)))},
      "PROMISE-LINEAR", {2});
}

TEST(History, AnAnswerIsOfOneState) {
  const auto torn = [](int second_write) -> Lines {
    return {timed(1, 2, added(node("a", 2))), timed(1, 2, added(node("b", 2))), timed(4, 6, added(node("a", 4))),
            timed(second_write, 8, added(node("b", 4))), timed(3, 9, answered(R"("a":450,"b":475)"))};
  };
  expect_passed(torn(5));  // The two writes may have taken effect in either order.
  expect_conflict(torn(7), "PROMISE-LINEAR", {5});
}

TEST(History, AWriteThatWasSeenStaysSeen) {
  expect_conflict({timed(1, 2, added(node("a", 2))), timed(3, 20, added(node("a", 4))),
                   timed(4, 5, answered(R"("a":475)")), timed(6, 7, answered(R"("a":450)"))},
                  "PROMISE-LINEAR", {4, 2, 3});
}

TEST(History, TwoPlacementsCannotTakeOneCpu) {
  const auto both = [](int cpus) -> Lines {
    return {timed(1, 2, added(node("a", cpus))), timed(1, 2, added(pod("p"))), timed(1, 2, added(pod("q"))),
            timed(3, 6, placed("p", "a")), timed(4, 7, placed("q", "a"))};
  };
  expect_passed(both(2));
  expect_conflict(both(1), "PROMISE-COMMIT", {5, 4});
}

TEST(History, APlacementOnAnotherNodeCanCloseAZone) {
  const std::string alone = R"("affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":)"
                            R"([{"topologyKey":"zone","labelSelector":{"matchLabels":{"app":"web"}}}]}},)";
  const auto with_zone = [&](const std::string& zone) -> Lines {
    return {timed(1, 2, added(node("a", 4))),
            timed(1, 2, added(node("b", 2, zone))),
            timed(1, 2, added(pod("p", alone))),
            timed(4, 5, added(pod("other", R"("nodeName":"b",)"))),
            timed(6, 7, R"("type":"ASK",)" + pod("q") + R"(,"answer":{"scores":{"a":475,"b":400}})"),
            timed(3, 9, placed("p", "a"))};
  };
  expect_passed(with_zone("y"));
  expect_conflict(with_zone("x"), "PROMISE-COMMIT", {6, 4});
}

TEST(History, TheTimeOfTheChoiceNarrowsAnAttempt) {
  const auto with = [](const std::string& chosen) -> Lines {
    return {timed(1, 2, added(node("a", 2))), timed(1, 2, added(pod("p"))), timed(5, 6, deleted(node("a", 2))),
            timed(3, 9, chosen + placed("p", "a"))};
  };
  expect_passed(with(""));
  expect_passed(with(R"("chosen":6,)"));
  expect_conflict(with(R"("chosen":7,)"), "PROMISE-COMMIT", {4, 3});
  expect_refused(judge(with(R"("chosen":10,)")), "outside its call");
}

TEST(History, APlacedPodWasPending) {
  const Lines start = {timed(1, 2, added(node("a", 4))), timed(1, 2, added(pod("p")))};
  expect_conflict({start[0], start[1], timed(3, 4, deleted(pod("p"))), timed(5, 6, placed("p", "a"))}, "PROMISE-COMMIT",
                  {4, 3});
  const auto twice = [&](const std::string& uid) -> Lines {
    return {start[0], start[1], timed(3, 4, placed("p", "a")), timed(5, 6, forget("p", uid)),
            timed(7, 8, placed("p", "a"))};
  };
  expect_passed(twice("p"));
  expect_conflict(twice("another"), "PROMISE-COMMIT", {5, 3});
}

TEST(History, TheNodeWasTheBestAtSomeMomentOfTheAttempt) {
  const auto chosen = [](int called) -> Lines {
    // The answer shows that the commit came after the better node.
    return {timed(1, 2, added(node("a", 2))), timed(1, 2, added(pod("p"))), timed(4, 5, added(node("b", 4))),
            timed(7, 8, answered(R"("a":450,"b":475)")), timed(called, 9, placed("p", "a"))};
  };
  expect_passed(chosen(3));
  expect_conflict(chosen(6), "PROMISE-COMMIT", {5, 3});
  expect_passed(chosen(6), "--fit-only");
}

TEST(History, NothingThatFitsWaitsWhileTheWorkersAreIdle) {
  const std::string holder = pod("holder", R"("nodeName":"a",)");
  Lines lines = {timed(1, 2, added(node("a", 1))), timed(1, 2, added(holder)),
                 timed(3, 4, added(pod("p"))),     timed(5, 6, kIdle),
                 timed(7, 8, deleted(holder)),     timed(9, 10, added(node("empty", 0)))};
  expect_passed(lines);
  lines.push_back(timed(7, 12, kIdle));
  expect_conflict(lines, "PROMISE-WAKE", {7, 5});
  lines.push_back(timed(1, 13, placed("p", "a")));  // By a worker that was asleep at 12.
  expect_conflict(lines, "PROMISE-WAKE", {7, 5});
  lines.back() = timed(1, 12, placed("p", "a"));
  expect_passed(lines);
}

TEST(History, FitOnlyIgnoresScoresAndNothingElse) {
  expect_passed({timed(1, 2, added(node("a", 2))), timed(3, 4, answered(R"("a":0.5)"))}, "--fit-only");
  EXPECT_EQ(judge({timed(1, 2, added(node("a", 2))), timed(3, 4, answered(""))}, "--fit-only").status, 1);
}

TEST(History, SaysWhereTheSearchGivesUp) {
  Lines lines;
  for (int i = 0; i < 30; ++i) lines.push_back(timed(1, 2, added(node("n" + std::to_string(i), 1))));
  expect_refused(judge(lines), "over 10000 orders");
}

TEST(History, ReadsAFileAsItIsSaved) {
  const Outcome outcome = judge({"\xEF\xBB\xBF" + timed(3, 4, answered(R"("a":450)")) + "\r", "\r",
                                 R"({"type":"START","workers":1})", timed(1, 3, added(node("a", 2))) + "\r"});
  EXPECT_EQ(outcome.output, "Passed: 1 writes, 1 answers (1 overlapped a write), 0 placements and 0 idle moments.\n");
}

TEST(History, NamesWhatIsWrongWithAFile) {
  const auto second = [](const std::string& line) { return judge({timed(1, 2, kIdle), line}); };
  expect_refused(second("{"), "line 2: is not one JSON object");
  expect_refused(second(R"({"type":"IDLE","call":1.5,"return":2})"), R"(line 2: needs an integer as "call")");
  expect_refused(second(timed(2, 1, kIdle)), "line 2: returns before its call");
  expect_refused(second(timed(1, 2, R"("type":"BIND")")), R"(unknown type "BIND")");
  expect_refused(second(timed(1, 2, R"("type":"ADDED")")), R"(needs a whole "object")");
  expect_refused(second(timed(1, 2, R"("type":"ASK",)" + pod("q"))), R"(needs an "answer")");
  expect_refused(second(std::string(100'000, '[')), "nested");
  expect_refused(judge({}), "has no calls");
  expect_refused(conform("history no-such-file"), "cannot read no-such-file");
  expect_refused(conform("history"), "one of FILE");
  expect_refused(conform("history --rules preemption --script"), "preemption");
  EXPECT_EQ(second(timed(3, 4, placed(R"(\u001b[2J)", "a"))).output.find('\x1b'), std::string::npos);
}

constexpr const char* kPlayer = "'" ECACHE_ENGINE_PLAYER "'";

TEST(History, OurEnginePassesOnThreads) {
  for (const std::string rules : {"small", "topology,volumes,extras,csi"}) {
    const Outcome outcome = conform("history --cases 3 --rules " + rules + " -- " + kPlayer);
    ASSERT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_GT(std::stoi(outcome.after("answers (")), 0) << outcome.output;
    EXPECT_GT(std::stoi(outcome.after("write), ")), 50) << outcome.output;
  }
}

TEST(History, AScriptIsPlayedAndJudgedInSteps) {
  const Outcome outcome = conform(std::string("history --rules small --seed 2 --script | ") + kPlayer +
                                  " | '" ECACHE_CONFORM "' history -");
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

TEST(History, CatchesAProgramThatLeavesCallsOut) {
  const auto without = [](const std::string& type) {
    return conform("history --rules small --save " + scratch_file() + " -- sh -c '\"$0\" | grep -v " + type + "' " +
                   kPlayer);
  };
  expect_refused(without("ASK"), "0 ASK");
  const Outcome outcome = without("PLACED");
  EXPECT_EQ(outcome.status, 1) << outcome.output;
  const Outcome again = conform("history " + scratch_file());
  EXPECT_EQ(again.status, 1);
  EXPECT_TRUE(outcome.output.starts_with(again.output)) << again.output;
  EXPECT_EQ(std::remove(scratch_file().c_str()), 0);
}

}  // namespace
}  // namespace ecache::conform::history
