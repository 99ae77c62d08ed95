// Plays spec/tour.md. The events, and the numbers that they must give, are read from the page.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

using Row = std::vector<std::string>;
using Rows = std::vector<Row>;  // The first is the heading.

// The cells of a line of a Markdown table, without their emphasis.
Row cells_in(std::string line) {
  std::erase(line, '*');
  std::erase(line, '`');
  Row cells;
  std::istringstream stream(line.substr(1));
  for (std::string cell; std::getline(stream >> std::ws, cell, '|');) {
    cells.push_back(cell.substr(0, cell.find_last_not_of(' ') + 1));
  }
  return cells;
}

std::vector<Rows> tables_in_tour() {
  std::vector<Rows> tables;
  std::ifstream page(ECACHE_SOURCE_DIR "/spec/tour.md");
  bool in_table = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with('|') && !in_table) tables.emplace_back();
    in_table = line.starts_with('|');
    if (in_table && !line.starts_with("|-")) tables.back().push_back(cells_in(line));
  }
  return tables;
}

class Tour : public testing::Test {
 protected:
  void set_up(const Rows& table) {
    for (const Row& row : table) tell(row.at(0));
  }

  // Each row has an event or none, the attempt that follows it, and what that cost.
  void play(const Rows& table) {
    for (const Row& row : table) {
      tell(row.at(0));
      const std::size_t before = counted_.engine().stats().evaluations;
      const std::string attempt = counted_.attempt();
      EXPECT_EQ(attempt.empty() ? "none" : attempt, row.at(1));
      EXPECT_EQ(std::to_string(counted_.engine().stats().evaluations - before), row.at(2)) << row.at(1);
      asked_.attempt();
    }
  }

  // Each row begins with a rule that does not abstain.
  void check_rules(const Rows& table) {
    Row rules;
    for (const Row& row : table) rules.push_back(row.at(0));
    const Verdict verdict = next_verdict();
    EXPECT_EQ(rules, Row(verdict.rules.begin(), verdict.rules.end()));
  }

  // There is a row for each rule, and a column for each node. The last row has the totals.
  void check_cells(const Row& heading, Rows table) {
    const Verdict verdict = next_verdict();
    const std::map<std::string, int> totals(verdict.scores.begin(), verdict.scores.end());
    ASSERT_EQ(heading.size(), verdict.details.size() + 1);
    for (std::size_t column = 1; column < heading.size(); ++column) {
      const auto& [node, detail] = verdict.details[column - 1];
      Row real = detail.reasons;
      for (const auto& [rule, points] : detail.points) real.push_back(std::to_string(points));
      if (totals.contains(node)) real.push_back(std::to_string(totals.at(node)));

      Row shown;
      for (const Row& row : table) {
        if (row.at(column) != "passes" && row.at(column) != "unused") shown.push_back(row.at(column));
      }
      EXPECT_EQ(heading[column], node);
      EXPECT_EQ(shown, real) << node;
    }
    table.pop_back();
    check_rules(table);
  }

  Script counted_;

 private:
  void tell(const std::string& events) {
    counted_.tell(events);
    asked_.tell(events);
  }

  Verdict next_verdict() { return asked_.engine().verdict(*asked_.engine().pending().at(0).pod, Detail::kRules); }

  Script asked_;  // To ask for a verdict catches tables up, which would hide what the next attempt costs.
};

// PROMISE-REUSE QUEUE-PARK QUEUE-WAKE
TEST_F(Tour, ThreeReplicasOnThreeNodes) {
  Row played;
  for (const Rows& table : tables_in_tour()) {
    const Row& heading = table.front();
    const Rows body(table.begin() + 1, table.end());
    if (heading[0] == "Object") {
      set_up(body);
    } else if (heading[0] == "Rule") {
      check_rules(body);
    } else if (heading[0] == "Table") {
      check_cells(heading, body);
    } else if (heading[0] == "Event") {
      play(body);
    } else {
      continue;
    }
    played.push_back(heading[0]);
  }
  EXPECT_EQ(played, (Row{"Object", "Rule", "Table", "Event", "Table", "Event", "Event", "Event"}));
  EXPECT_TRUE(counted_.engine().pending().empty());
  EXPECT_EQ(counted_.engine().stats().classes, 1U);
}

// The row of the page that begins with these numbers of nodes and replicas.
Row cost_of(const std::string& nodes, const std::string& replicas, const std::string& cache) {
  kube::Engine engine({.cache = cache == "on"});
  for (int i = 0; i < std::stoi(nodes); ++i) engine.apply(parse_one(fmt::format("Node n{} cpu=4", i)).for_engine);
  for (int i = 0; i < std::stoi(replicas); ++i) engine.apply(parse_one(fmt::format("Pod p{} cpu=2", i)).for_engine);
  engine.work(Until::kIdle, [](const kube::Engine::Result& /*result*/) {});
  const Stats stats = engine.stats();
  return {nodes, replicas, cache, std::to_string(stats.attempts), std::to_string(stats.evaluations)};
}

TEST_F(Tour, TheCostOfNoCache_PROMISE_FAILURE) {
  const std::vector<Rows> tables = tables_in_tour();
  const auto costs = std::ranges::find(tables, "Nodes", [](const Rows& table) { return table[0][0]; });
  ASSERT_NE(costs, tables.end());
  ASSERT_EQ(costs->size(), 3U);
  for (Row row : {costs->at(1), costs->at(2)}) {
    for (std::string& cell : row) std::erase(cell, ',');
    EXPECT_EQ(row, cost_of(row.at(0), row.at(1), row.at(2)));
  }
}

}  // namespace
}  // namespace ecache::lockstep
