// Runs each scenario in every interleaving, or in every one within its bound, and then in random ones.
#include <gtest/gtest.h>

#include <cstdio>

#include "stress/relacy/scenarios.hpp"

namespace ecache::stress {
namespace {

constexpr unsigned kRandomExecutions = 2000;

class ScenarioExecution final : public kit::Execution {
 public:
  ScenarioExecution(const Scenario& scenario, std::set<std::string>& reached)
      : scenario_(scenario), reached_(reached), world_(scenario.options) {
    scenario.before(world_);
  }

  void thread(unsigned index) override { scenario_.threads[index](world_); }

  std::string finish() override {
    scenario_.after(world_);
    std::string fault = world_.finish();
    reached_.insert(world_.outcome());
    return fault;
  }

 private:
  const Scenario& scenario_;
  std::set<std::string>& reached_;
  World world_;
};

struct Search : kit::Explored {
  std::set<std::string> reached;
};

Search search(const Scenario& scenario, rl::scheduler_type_e type) {
  std::set<std::string> reached;
  const auto begin = [&] { return std::make_unique<ScenarioExecution>(scenario, reached); };
  const unsigned limit = type == rl::sched_random ? kRandomExecutions : scenario.bound;
  const kit::Explored explored = kit::explore({scenario.threads.size(), begin, type, limit});
  const std::string mode = type == rl::sched_bound  ? "bound " + std::to_string(scenario.bound)
                           : type == rl::sched_full ? "full"
                                                    : "random";
  std::printf("%-28s %zu threads  %-7s %7llu executions\n", scenario.name, scenario.threads.size(), mode.c_str(),
              static_cast<unsigned long long>(explored.executions));
  std::fflush(stdout);
  return {explored, reached};
}

class Relacy : public testing::TestWithParam<std::size_t> {};

TEST_P(Relacy, Holds) {
  const Scenario& tested = kScenarios[GetParam()];
  SCOPED_TRACE(std::string("replay: build/check/relacy_test --gtest_filter='*/") + tested.name + "'");
  const Search ordered = search(tested, tested.bound == kFull ? rl::sched_full : rl::sched_bound);
  ASSERT_EQ(ordered.result, rl::test_result_success) << ordered.log;
  EXPECT_EQ(ordered.reached, tested.outcomes);
  const Search random = search(tested, rl::sched_random);
  ASSERT_EQ(random.result, rl::test_result_success) << random.log;
  EXPECT_TRUE(std::ranges::includes(tested.outcomes, random.reached)) << testing::PrintToString(random.reached);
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

TEST(ToyRelacy, AgreesWithTheReference) {
  EXPECT_TRUE(kit::relacy<toy::Profile>(rc::gen::exec(toy::any_event), rc::gen::exec(toy::any_pod), {.count = 6}));
}

TEST(RelacySelfTest, FindsARuleWithHiddenState) {
  const toy::Planting planting(toy::Planted::kStaleScore);
  const std::string fault = kit::run_under_relacy(toy::referenced<kit::RelacySync>(), {.count = 20});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, " got the ", fault);
}

}  // namespace
}  // namespace ecache::stress
