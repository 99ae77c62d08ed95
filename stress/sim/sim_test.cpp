// The kit's simulation, on the toy and on Kubernetes' rules, and that it can fail. spec/simulation.md explains it.
#include <gtest/gtest.h>

#include <csignal>

#include "kit/simulation.hpp"
#include "stress/toy.hpp"
#ifdef ECACHE_KUBERNETES
#include "stress/kubernetes.hpp"
#include "stress/sim/zones.hpp"
#endif

namespace ecache::stress {
namespace {

using namespace kit;

constexpr Runs kWhole{.count = 20'000, .must_reach = Reach::kEverything};

// The runs come in opposite orders, so that they meet other addresses, and other values that were made at first use.
void expect_a_seed_to_fix_its_run(const Subject& subject) {
  const auto digest = [&](bool backwards) {
    const auto add_up = [&](std::uint64_t) {
      Plans plans(subject, kSeedsPerScript);
      std::uint64_t sum = 0;
      for (std::uint64_t i = 0; i < 1000; ++i) {
        const std::uint64_t seed = backwards ? 999 - i : i;
        sum += kit::Run(subject, plans.of(seed), seed).play().digest;
      }
      return "digest " + std::to_string(sum);
    };
    return first_failure(0, 1, add_up)->fault;
  };
  const std::string forwards = digest(false);
  EXPECT_TRUE(forwards.starts_with("digest")) << forwards;
  EXPECT_EQ(forwards, digest(true));
}

#ifdef ECACHE_KUBERNETES
Script any_script(std::uint64_t number, bool preempts, std::size_t length) {
  if (number % 4 == 3) return stress::script_of(zones_story());
  const generate::Features features{.volumes = number % 8 < 2, .preemption = preempts, .profiles = number % 3 == 0};
  generate::Story story = generate::story(features, number, length);
  if (features.profiles) story.insert(story.begin(), generate::configuration(number));
  return stress::script_of(story);
}

Subject simulated_kubernetes() {
  Subject subject = kubernetes();
  subject.engine = kubernetes_on_fibers;
  subject.script = any_script;
  return subject;
}

// PROMISE-LINEAR PROMISE-COMMIT PROMISE-WAKE ORD-PUBLISH ORD-PIN ORD-LEASE ORD-FRESH ORD-QUEUE ORD-SLEEP
// COMMIT-POD COMMIT-KEY COMMIT-NODE COMMIT-TALLY COMMIT-ASSUME COMMIT-WHAT-IF PREEMPT-COMMIT
TEST(Simulation, AgreesWithTheModel) { EXPECT_EQ(run_on_fibers(simulated_kubernetes(), as_set(kWhole)), ""); }

TEST(SimulationSelfTest, ASeedFixesItsRun) { expect_a_seed_to_fix_its_run(simulated_kubernetes()); }
#endif

TEST(ToySimulation, AgreesWithTheToyModel) { EXPECT_EQ(run_on_fibers(toy::modelled<FiberSync>(), as_set(kWhole)), ""); }

TEST(ToySimulation, AgreesWithTheReference) {
  EXPECT_TRUE(simulation<toy::Profile>(rc::gen::exec(toy::any_event), rc::gen::exec(toy::any_pod), {.count = 4000}));
}

TEST(SimulationSelfTest, ASeedFixesItsRunOnTheToy) { expect_a_seed_to_fix_its_run(toy::referenced<FiberSync>()); }

TEST(SimulationSelfTest, ShrinksAFaultAndTellsItTheSameWayTwice) {
  const toy::Planting planting(toy::Planted::kStaleScore);
  const auto report = [] {
    testing::internal::CaptureStdout();
    const std::string fault = run_on_fibers(toy::referenced<FiberSync>(), {.count = 1000});
    return testing::internal::GetCapturedStdout() + fault;
  };
  const std::string first = report();
  for (const char* part : {"put node ", "FAULT: at tick", "To replay it, set ECACHE_SEED="}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, first);
  }
  const std::size_t shrunk = first.find("Shrunk from ");
  ASSERT_NE(shrunk, std::string::npos) << first;
  EXPECT_LE(std::stoi(first.substr(first.find(" to ", shrunk) + 4)), 6) << first;
  EXPECT_EQ(first, report());
}

TEST(SimulationSelfTest, FailsIfItTestsNothing) {
  const auto with = [](const toy::Event& only) {
    const Subject subject = subject_of<toy::Profile, FiberSync>(rc::gen::just(only), rc::gen::exec(toy::any_pod));
    return run_on_fibers(subject, {.count = 200});
  };
  EXPECT_EQ(with({toy::Event::Kind::kNode, "a", 0}), "Untested: no run reached a binding");
  EXPECT_EQ(with({toy::Event::Kind::kExtra, "big"}), "Untested: no event makes a node present, or no pod is pending.");
}

TEST(SimulationSelfTest, SurvivesACrash) {
  const auto crash = [](std::uint64_t seed) { return seed == 7 && std::raise(SIGTERM) == 0 ? "survived" : ""; };
  EXPECT_EQ(first_failure(1, 10, crash), (Failure{7, "a crash, with signal 15"}));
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
}  // namespace ecache::stress
