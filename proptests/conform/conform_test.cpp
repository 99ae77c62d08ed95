// Runs ecache-conform as a porter would.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "proptests/conform/shell.hpp"

namespace ecache::conform {
namespace {

std::string port(const std::string& fault) { return " -- '" ECACHE_FAULTY_PORT "' " + fault; }

// Returns the report.
Outcome expect_caught(const std::string& fault, const std::string& id, const std::string& options = "") {
  const Outcome outcome = conform(options + port(fault));
  EXPECT_EQ(outcome.status, 1) << fault << outcome.output;
  if (outcome.status != 1) return outcome;
  EXPECT_LE(std::stoi(outcome.after("the last of ")), 12) << outcome.output;
  EXPECT_NE(outcome.after("Spec:").find(id), std::string::npos) << outcome.output;
  EXPECT_NE(outcome.after("Expected: "), outcome.after("Actual:   "));
  return outcome;
}

void expect_says(const Outcome& outcome, const std::string& words) {
  EXPECT_NE(outcome.output.find(words), std::string::npos) << words << " is not in:\n" << outcome.output;
}

void expect_broken(const std::string& arguments, const std::string& words) {
  const Outcome outcome = conform(arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_NE(outcome.output.find(words), std::string::npos) << outcome.output;
}

TEST(Conform, PassesAFaultlessPort) {
  const Outcome outcome = conform("--cases 8" + port("none"));
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_GT(std::stoi(outcome.after("Passed: ")), 500);
}

TEST(Conform, BlamesTheCacheForAMissedUpdateAndMarksTheField) {
  const Outcome outcome = expect_caught("misses:Node:unschedulable", "RULE-CORDON", "--rules local");
  expect_says(outcome, "At fault: the cache");
  EXPECT_NE(outcome.after("Changed:  ").find("spec.unschedulable: "), std::string::npos) << outcome.output;
  EXPECT_EQ(shell(outcome.after("Replay:")).output, outcome.output);
}

TEST(Conform, BlamesTheCacheForACarelessKeyAndMarksTheField) {
  const Outcome outcome = expect_caught("key-lacks:namespace", "RULE-");
  expect_says(outcome, "At fault: the cache");
  expect_says(outcome, "metadata.namespace: ");
}

TEST(Conform, BlamesTheRuleIfItIsWrongFromCold) {
  expect_says(expect_caught("one-way-anti-affinity", "RULE-REPELLED"), "At fault: a rule.");
}

TEST(Conform, PassesAFaultlessQueueAndSaysWhichCountsItChecked) {
  const Outcome counted = conform("--queue --cases 4" + port("none"));
  EXPECT_EQ(counted.status, 0) << counted.output;
  EXPECT_EQ(counted.output.find("not checked"), std::string::npos) << counted.output;
  const Outcome uncounted = conform("--queue --rules small --seed 3 --cases 1" + port("no-counts"));
  EXPECT_EQ(uncounted.status, 0) << uncounted.output;
  expect_says(uncounted, "evaluations was not checked. The count of attempts was not checked.");
}

TEST(Conform, CatchesEachKindOfBadSchedule) {
  const std::string options = "--queue --rules small";
  expect_says(expect_caught("sleeps:Pod:DELETED", "PROMISE-WAKE", options), "At fault: what the queue");
  expect_says(expect_caught("order-without-priority", "QUEUE-ORDER", options), "At fault: the queue or the commit");
  expect_says(expect_caught("last-among-equals", "PROMISE-COMMIT", options), "its best node is");
  expect_caught("commits-twice", "COMMIT-POD", options);
  expect_says(expect_caught("commit-keeps-cache", "", options + " --fit-only --any-order"), "Wrong answer");
}

TEST(Conform, TheQueueMayHaveAnotherDesign) {
  const std::string options = "--queue --rules small --seed 4 --cases 3 --shrink 0";
  EXPECT_EQ(conform(options + port("any-order")).status, 1);
  EXPECT_EQ(conform(options + " --any-order" + port("any-order")).status, 0);
  EXPECT_EQ(conform(options + " --any-order" + port("last-among-equals")).status, 1);
  EXPECT_EQ(conform(options + " --fit-only" + port("own-scores")).status, 0);
}

TEST(Conform, CatchesWastedWork) {
  const std::pair<const char*, const char*> faults[] = {
      {"never-hits", "more replicas"},     {"flushes-on-heartbeat", "Heartbeats cost"}, {"flushes-all", "to one node"},
      {"counts-nothing", "no evaluation"}, {"tries-each-replica", "fit nowhere"},       {"wakes-all", "a binding"}};
  for (const auto& [fault, words] : faults) {
    const Outcome outcome = conform("--queue --rules small --seed 3 --cases 1" + port(fault));
    EXPECT_EQ(outcome.status, 1) << fault;
    expect_says(outcome, words);
  }
}

TEST(Conform, AnotherProgramCanJudgeOurStories) {
  const std::string options = "--rules small --cases 3 --against \"'" ECACHE_FAULTY_PORT "' own-scores\"";
  EXPECT_EQ(conform(options + port("own-scores")).status, 0);
  const Outcome outcome = conform(options + port("none"));
  EXPECT_EQ(outcome.status, 1);
  expect_says(outcome, "At fault: a rule.");
  EXPECT_EQ(shell(outcome.after("Replay:")).output, outcome.output);
}

// A program that adds numbers up, and one that remembers its first total.
TEST(Conform, AnotherProgramCanJudgeEventsOfAnyFormat) {
  const std::string file = testing::TempDir() + "conform-events-" + std::to_string(getpid());
  const std::string right = R"( awk '$1 == "add" { n += $2 } $0 == "ask" { print n + 0 }')";
  const std::string stale = R"( awk '$1 == "add" && !asked { n += $2 } $0 == "ask" { asked = 1; print n + 0 }')";
  const std::string options = "--events " + file + R"( --against "awk '/^add/ { n += \$2 } /^ask/ { print n + 0 }'")";
  std::ofstream(file) << "\xEF\xBB\xBF"
                         "ask\r\n\r\nadd 1\r\nadd 2\r\nnote \x1b[2J\r\nask\r\nadd 3\r\nask";
  expect_says(conform(options + " --" + right), "Passed: 3 answers to the 7 events");
  const Outcome outcome = conform(options + " --" + stale);
  EXPECT_EQ(outcome.status, 1);
  expect_says(outcome, "Answer 2 is wrong, given these 3 events");
  EXPECT_EQ(shell(outcome.after("Replay:")).output, outcome.output);
  expect_says(conform(options + " --shrink 0 --" + stale), R"(note \x1b[2J)");
  expect_broken("--events " + file + " --against false -- cat", "the judge, given by --against, exited with status 1");
  expect_broken("--events " + file + " --against cat -- false", "the program exited with status 1");
  expect_broken("--events " + file + " --against true -- true", "neither program printed");
  EXPECT_EQ(std::remove(file.c_str()), 0);
  expect_broken(options + " -- cat", "cannot read the file");
}

TEST(Conform, CatchesFaultsInPreemption) {
  expect_caught("no-budgets --preempt", "PREEMPT-BUDGETS", "--rules preemption");
  expect_caught("no-nominations --preempt", "NOMINATE-", "--rules preemption");
  expect_caught("key-lacks:priority --preempt", "PREEMPT-VICTIMS", "--rules preemption");
  expect_caught("none", "PREEMPT-VICTIMS", "--rules preemption");
}

TEST(Conform, PreemptionIsCheckedOnlyIfAskedFor) {
  EXPECT_EQ(conform("--cases 10 --rules preemption" + port("none --preempt")).status, 0);
  EXPECT_EQ(conform("--cases 2" + port("no-nominations")).status, 0);
  EXPECT_EQ(conform("--cases 2" + port("none --preempt")).status, 0);
}

TEST(Conform, RulesLimitWhatIsChecked) {
  EXPECT_EQ(conform("--rules local,volumes,extras --cases 8" + port("one-way-anti-affinity")).status, 0);
  EXPECT_EQ(conform("--rules topology --shrink 0" + port("one-way-anti-affinity")).status, 1);
}

TEST(Conform, FitOnlyIgnoresScoresAndWordingAndNothingElse) {
  EXPECT_EQ(conform("--shrink 0" + port("own-scores")).status, 1);
  EXPECT_EQ(conform("--fit-only --cases 3" + port("own-scores")).status, 0);
  EXPECT_EQ(conform("--fit-only --rules local --shrink 0" + port("misses:Node:unschedulable")).status, 1);
}

TEST(Conform, TheSavedStoryGivesTheWrongAnswerAgain) {
  const std::string file = testing::TempDir() + "conform-story-" + std::to_string(getpid());
  const Outcome outcome = conform("--rules local --save " + file + port("misses:Node:unschedulable"));
  EXPECT_TRUE(shell(outcome.after("Or:")).output.ends_with(outcome.after("Actual:   ") + "\n")) << outcome.output;
  EXPECT_EQ(std::remove(file.c_str()), 0);
}

TEST(Conform, ExitsWith2WhereTheProgramMisbehaves) {
  expect_broken("--timeout 0.2 -- sleep 30", "did not finish");
  expect_broken("-- sh -c 'kill -TERM $$'", "signal 15");
  expect_broken("-- false", "status 1");
  expect_broken("-- true", "no answer");
  expect_broken("-- echo hello", "hello");
  expect_broken("-- cat", "in place of the answer");
  expect_broken("--rules preemption -- sh -c '\"$0\" none --preempt | sed s/victims/pods/' '" ECACHE_FAULTY_PORT "'",
                "in place of the answer");
  expect_broken("-- yes", "without end");
  expect_broken("-- sh -c '\"$0\"; echo more' '" ECACHE_FAULTY_PORT "'", "answers nothing");
}

TEST(Conform, ShrinksACrashAndShowsItsStandardErrorOnce) {
  const Outcome outcome = conform("-- sh -c 'echo trace >&2; ! grep -q hostPort'");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.after("given these "), "1 events:") << outcome.output;
  EXPECT_EQ(outcome.output.rfind("trace\n"), 0U) << outcome.output;
}

TEST(Conform, ExitsWith2OnBadUsage) {
  expect_broken("", "COMMAND");
  expect_broken("python3 port.py", "-- COMMAND");
  expect_broken("--rules magic -- true", "magic");
  expect_broken("--cases 0 -- true", "--cases");
  expect_broken("--rules small,topology -- true", "no other feature");
  expect_broken("--queue --rules preemption -- true", "preemption");
  expect_broken("--any-order -- true", "--queue");
  expect_broken("--events file -- true", "--against");
  expect_broken("-- ./no-such-program", "cannot start");
}

}  // namespace
}  // namespace ecache::conform
