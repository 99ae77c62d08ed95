// Runs ecache-conform as a porter would.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "proptests/conform/shell.hpp"

namespace ecache::conform {
namespace {

std::string port(const std::string& fault) { return " -- '" ECACHE_FAULTY_PORT "' " + fault; }

void expect_caught(const std::string& fault, const std::string& id, const std::string& options = "") {
  const Outcome outcome = conform(options + port(fault));
  ASSERT_EQ(outcome.status, 1) << outcome.output;
  EXPECT_LE(std::stoi(outcome.after("the last of ")), 10) << outcome.output;
  EXPECT_NE(outcome.after("Spec:").find(id), std::string::npos) << outcome.output;
  EXPECT_NE(outcome.after("Expected: "), outcome.after("Actual:   "));
  EXPECT_EQ(shell(outcome.after("Replay:")).output, outcome.output);
}

void expect_broken(const std::string& arguments, const std::string& words) {
  const Outcome outcome = conform(arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_NE(outcome.output.find(words), std::string::npos) << outcome.output;
}

TEST(Conform, PassesAFaultlessPort) {
  const Outcome outcome = conform(port("none"));
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_GT(std::stoi(outcome.after("Passed: ")), 3000);
}

TEST(Conform, CatchesAMissedNodeUpdate) { expect_caught("missed-node-update", "RULE-CORDON"); }
TEST(Conform, CatchesOneWayAntiAffinity) { expect_caught("one-way-anti-affinity", "RULE-REPELLED"); }
TEST(Conform, CatchesAKeyWithoutTheNamespace) { expect_caught("key-without-namespace", "RULE-BINDING"); }
TEST(Conform, CatchesAStaleTally) { expect_caught("stale-tally", "RULE-ANTI-AFFINITY"); }

TEST(Conform, CatchesFaultsInPreemption) {
  expect_caught("no-budgets --preempt", "PREEMPT-BUDGETS", "--rules preemption");
  expect_caught("no-nominations --preempt", "NOMINATE-", "--rules preemption");
  expect_caught("key-without-priority --preempt", "PREEMPT-VICTIMS", "--rules preemption");
  expect_caught("none", "PREEMPT-VICTIMS", "--rules preemption");
}

TEST(Conform, PreemptionIsCheckedOnlyIfAskedFor) {
  EXPECT_EQ(conform("--cases 20 --rules preemption" + port("none --preempt")).status, 0);
  EXPECT_EQ(conform("--cases 20" + port("no-nominations")).status, 0);
  EXPECT_EQ(conform("--cases 20" + port("none --preempt")).status, 0);
}

TEST(Conform, RulesLimitWhatIsChecked) {
  EXPECT_EQ(conform("--rules local,volumes,extras --cases 40" + port("one-way-anti-affinity")).status, 0);
  EXPECT_EQ(conform("--rules topology" + port("one-way-anti-affinity")).status, 1);
}

TEST(Conform, FitOnlyIgnoresScoresAndWordingAndNothingElse) {
  EXPECT_EQ(conform(port("own-scores")).status, 1);
  EXPECT_EQ(conform("--fit-only --cases 20" + port("own-scores")).status, 0);
  EXPECT_EQ(conform("--fit-only" + port("missed-node-update")).status, 1);
}

TEST(Conform, TheSavedStoryGivesTheWrongAnswerAgain) {
  const std::string file = testing::TempDir() + "conform-story-" + std::to_string(getpid());
  const Outcome outcome = conform("--save " + file + port("missed-node-update"));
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
  expect_broken("-- ./no-such-program", "cannot start");
}

}  // namespace
}  // namespace ecache::conform
