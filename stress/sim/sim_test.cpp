// The shipping core and the real rules on fibers, judged by the model. spec/simulation.md explains it.
// ECACHE_RUNS says how many seeds to run, and ECACHE_SEED from which.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "stress/sim/fibers.hpp"
#include "stress/sim/search.hpp"

namespace ecache::sim {
namespace {

constexpr std::uint64_t kRuns = 20'000;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return text == nullptr || *text == 0 ? otherwise : std::stoull(text);
}

// Runs the seeds. For the first that fails, it prints a shrunk story and returns the fault.
std::string simulate(std::uint64_t first, std::uint64_t runs, const Player& play) {
  Reached reached;
  const auto failure = first_failure(first, runs, [&](std::uint64_t seed) {
    std::string fault = play(plan_of(seed), seed, {.reached = &reached}).fault;
    const std::uint64_t done = seed - first + 1;
    if (!fault.empty() || (done % 100'000 != 0 && done != runs)) return fault;
    std::printf("%lu runs passed, from seed %lu\n", done, first);
    std::fflush(stdout);
    if (done != runs) return fault;
    for (const auto& [what, times] : reached) {
      std::printf("%10zu  %s\n", times, std::string(what).c_str());
      if (times == 0 && runs >= kRuns) fault = "no run reached " + std::string(what);
    }
    return fault;
  });
  if (!failure) return "";

  const std::uint64_t seed = failure->seed;
  const auto alone = first_failure(seed, 1, [&](std::uint64_t) { return play(plan_of(seed), seed, {}).fault; });
  if (alone != failure) return "seed " + std::to_string(seed) + " fails only after others: " + failure->fault;
  std::printf("Seed %lu fails, and again when it runs alone: %s\n", seed, failure->fault.c_str());

  Plan plan = plan_of(seed);
  const std::size_t acts = plan.acts.size();
  const std::uint64_t interleaving = shrink(plan, seed, play);
  std::printf("Shrunk from %zu acts to %zu:\n", acts, plan.acts.size());
  first_failure(interleaving, 1, [&](std::uint64_t) { return play(plan, interleaving, {.tells = true}).fault; });
  std::printf("\nReplay: ci/test sim 1 %lu\n", seed);
  return failure->fault;
}

// PROMISE-LINEAR PROMISE-COMMIT PROMISE-WAKE ORD-PUBLISH ORD-PIN ORD-LEASE ORD-FRESH ORD-QUEUE ORD-SLEEP
// COMMIT-POD COMMIT-KEY COMMIT-NODE COMMIT-TALLY COMMIT-ASSUME COMMIT-WHAT-IF PREEMPT-COMMIT
TEST(Simulation, AgreesWithTheModel) {
  EXPECT_EQ(simulate(setting("ECACHE_SEED", 1), setting("ECACHE_RUNS", kRuns), run), "");
}

// The runs come in opposite orders, so that they meet other addresses, and other values that were made at first use.
TEST(SimulationSelfTest, ASeedFixesItsRun) {
  const auto digest = [](bool backwards) {
    return first_failure(0, 1,
                         [&](std::uint64_t) {
                           std::uint64_t sum = 0;
                           for (std::uint64_t i = 0; i < 1000; ++i) {
                             const std::uint64_t seed = backwards ? 999 - i : i;
                             sum += run(plan_of(seed), seed).digest;
                           }
                           return "digest " + std::to_string(sum);
                         })
        ->fault;
  };
  const std::string forwards = digest(false);
  EXPECT_TRUE(forwards.starts_with("digest")) << forwards;
  EXPECT_EQ(forwards, digest(true));
}

// The engine gets a node's deletion, while the model is told that the node stays.
Finding run_with_a_hidden_deletion(const Plan& plan, std::uint64_t seed, const Watch& watch) {
  Plan doctored = plan;
  for (Act& act : doctored.acts) {
    if (act.kind != Act::Kind::kSend || !act.item->deleted || !act.item->key.starts_with("Node/")) continue;
    stress::Item item = *act.item;
    item.deleted = false;
    act.item = std::make_shared<const stress::Item>(item);
  }
  return run(doctored, seed, watch);
}

TEST(SimulationSelfTest, ShrinksAFaultAndTellsItTheSameWayTwice) {
  const auto report = [] {
    testing::internal::CaptureStdout();
    const std::string fault = simulate(1, 1000, run_with_a_hidden_deletion);
    return testing::internal::GetCapturedStdout() + fault;
  };
  const std::string first = report();
  for (const char* part : {"acts to 2:", "put Node/", "FAULT: at tick", "Replay: ci/test sim 1 "}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, first);
  }
  EXPECT_EQ(first, report());
}

TEST(SimulationSelfTest, SurvivesACrash) {
  const auto crash = [](std::uint64_t seed) { return seed == 7 && std::raise(SIGTERM) == 0 ? "survived" : ""; };
  EXPECT_EQ(first_failure(1, 10, crash), Failure(7, "a crash, with signal 15"));
}

// The sleeper tests its condition before it has the lock, so the signal may fall in between.
TEST(SimulationSelfTest, FibersSeeALostWakeUp) {
  std::map<std::string, int> ends;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Fibers fibers(seed, 4);
    FiberSync::mutex mutex;
    const FiberSync::condition_variable condition;
    bool ready = false;
    fibers.spawn("sleeper", [&] {
      if (ready) return;
      std::unique_lock lock(mutex);
      condition.wait(lock);
    });
    fibers.spawn("waker", [&] {
      const std::lock_guard lock(mutex);
      ready = true;
      condition.notify_one();
    });
    fibers.run();
    ++ends[fibers.deadlock()];
  }
  EXPECT_GT(ends[""], 0);
  EXPECT_GT(ends["sleeper waits for a signal"], 0);
  EXPECT_EQ(ends.size(), 2U);
}

}  // namespace
}  // namespace ecache::sim
