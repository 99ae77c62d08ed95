// Runs each scenario in every interleaving, or in every one within its bound, and then in random ones.
#include <gtest/gtest.h>

#include <cstdio>
#include <iostream>
#include <sstream>

#include "stress/relacy/scenarios.hpp"

namespace ecache::stress {
namespace {

constexpr int kRandomExecutions = 2000;

// Relacy makes the suite itself, and passes it nothing.
const Scenario* scenario;
std::set<std::string> reached;
std::string fault;

template <int Threads>
struct Suite : rl::test_suite<Suite<Threads>, Threads> {
  PlainHeap heap;
  World world{scenario->options};

  void before() { scenario->before(world); }
  void thread(unsigned index) { scenario->threads[index](world); }
  void after() {
    scenario->after(world);
    fault = world.finish();
    RL_ASSERT(fault.empty());
    reached.insert(world.outcome());
  }
};

struct Search {
  rl::test_result_e result;
  std::string log;  // Of a failure: each step that led to it.
};

Search search(const Scenario& searched, rl::scheduler_type_e type) {
  scenario = &searched;
  reached.clear();
  fault.clear();
  rl::ostringstream log, progress;
  rl::test_params params;
  params.search_type = type;
  params.context_bound = searched.bound;
  params.iteration_count = kRandomExecutions;
  params.output_stream = &log;
  params.progress_stream = &progress;
  searched.threads.size() == 2 ? rl::simulate<Suite<2>>(params) : rl::simulate<Suite<3>>(params);
  const std::string mode = type == rl::sched_bound  ? "bound " + std::to_string(searched.bound)
                           : type == rl::sched_full ? "full"
                                                    : "random";
  std::printf("%-28s %zu threads  %-7s %7llu executions\n", searched.name, searched.threads.size(), mode.c_str(),
              static_cast<unsigned long long>(params.stop_iteration));
  std::fflush(stdout);
  return {params.test_result, std::string(log.str()) + fault};
}

class Relacy : public testing::TestWithParam<std::size_t> {};

TEST_P(Relacy, Holds) {
  const Scenario& tested = kScenarios[GetParam()];
  SCOPED_TRACE(std::string("replay: build/check/relacy_test --gtest_filter='*/") + tested.name + "'");
  const Search ordered = search(tested, tested.bound == kFull ? rl::sched_full : rl::sched_bound);
  ASSERT_EQ(ordered.result, rl::test_result_success) << ordered.log;
  EXPECT_EQ(reached, tested.outcomes);
  const Search random = search(tested, rl::sched_random);
  ASSERT_EQ(random.result, rl::test_result_success) << random.log;
  EXPECT_TRUE(std::ranges::includes(tested.outcomes, reached)) << testing::PrintToString(reached);
}

INSTANTIATE_TEST_SUITE_P(, Relacy, testing::Range(std::size_t{0}, kScenarios.size()),
                         [](const auto& test) { return kScenarios[test.param].name; });

// The scheduler's locks order the two writes in some executions, and not in others.
TEST(RelacySelfTest, ReportsAPlantedRace) {
  const Act racy = [](World& w) { w.stats(), ++w.unguarded.write(), w.stats(); };
  const Scenario planted{.name = "PlantedRace", .before = seat_and_pod, .threads = {racy, racy}, .outcomes = {}};
  EXPECT_EQ(search(planted, rl::sched_full).result, rl::test_result_data_race);
  EXPECT_EQ(search(planted, rl::sched_random).result, rl::test_result_data_race);
}

}  // namespace
}  // namespace ecache::stress
