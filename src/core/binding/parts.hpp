// Makes a Filter or a Score of each rule, and a ranking of them all.
#pragma once

#include "core/binding/points.hpp"

namespace ecache::core {

// A tally filter's results. A node has the reasons of the first term that refuses it.
template <class Rule>
struct ReasonsOf final : Combined<std::uint8_t> {
  ReasonsOf(const auto& key, auto& tables) : terms(key, *this, tables) {}

  bool update_figures(const State& state) override { return terms.update_figures(state, kEmpty<NodeSet>); }

  bool combine(const Blocks& blocks, const State& state) override {
    vectorised([&] {
      for (const std::size_t b : blocks) {
        Block<std::uint8_t> reasons{};
        terms.each_place(b, [&](std::size_t i, const auto& figure, auto place) {
          const Reasons own = Rule::refuses(figure, place);
          if (own > 255) fatal(Rule::kName, " has a tally, and so at most eight reasons");
          reasons[i] = reasons[i] != 0 ? reasons[i] : own;
        });
        store(b, reasons, state);
      }
    });
    return false;
  }

  Terms<Rule> terms;
};

template <class Rule>
std::string text_of([[maybe_unused]] const typename Rule::Key& key, std::size_t bit) {
  if constexpr (requires { Rule::kReasons; }) {
    if (bit >= std::size(Rule::kReasons)) fatal(Rule::kName, " gave a reason that its kReasons lacks");
    return Rule::kReasons[bit];
  } else {
    return Rule::reason(key, bit);
  }
}

// Gives each read the direction that its facet has in the rule's Narrow, if it is there.
template <class Rule>
std::vector<WakeHint> narrowed(std::vector<WakeHint> hints, [[maybe_unused]] const typename Rule::Key& key) {
  if constexpr (lists<Rule>("narrows")) {
    if (!Rule::narrows(key)) return hints;
  }
  if constexpr (lists<Rule>("Narrow")) {
    for (WakeHint& hint : hints) narrow(hint.reads, reads_in(typename Rule::Narrow{}));
  }
  return hints;
}

// `tables` finds or makes each table that other classes may share. `its` is always one rule's key.
template <class Profile>
struct RankingOf final : Keyed<Ranking, ClassKey<Profile>> {
  RankingOf(const ClassKey<Profile>& own, auto& tables)
      : RankingOf::Keyed(own, tables.template need<NameOrderOf>({}, true)) {
    auto* nodes = new Feasible();
    own.keys->each_filter([&]<class Rule>(const auto& its) { add_filter<Rule>(its, *nodes, tables); });
    this->feasible = &this->add_input(keep(nodes));
    own.keys->each_score([&]<class Rule>(const auto& its) {
      this->scores.push_back({Rule::kName, Rule::kWeight, &this->add_input(points<Rule>(its, tables)).values});
    });
  }

  template <class Rule>
  void add_filter(const auto& its, Feasible& to, auto& tables) {
    Filter& filter = to.filters.emplace_back(Filter{Rule::kName, lists<Rule>("kJoinsPrevious")});
    filter.text = [&its](int bit) { return text_of<Rule>(its, bit); };
    if constexpr (TallyRule<Rule>) {
      const auto& table = to.add_input(keep(new ReasonsOf<Rule>(its, tables)));
      filter.reasons = &table.values;
      filter.wake_hints = [&] { return narrowed<Rule>(table.terms.wake_hints(), its); };
    } else {
      filter.reasons = &to.add_input(tables.template need<ResultsOf<Rule>>(its)).values;
      filter.wake_hints = [&its] {
        // A hint outlives the ranking, so it has its own copy of the key.
        const auto passes = [its](const State& now, Slot node) { return !call<&Rule::refuses>(its, now, node); };
        return narrowed<Rule>({{reads_of<Rule>(its), passes}}, its);
      };
    }
  }

  template <class Rule>
  const auto& points(const auto& its, auto& tables) {
    if constexpr (TallyRule<Rule>) {
      return keep(new PointsOf<Rule, Terms<Rule>>(its, *this->feasible, tables));
    } else if constexpr (Normalised<Rule>) {
      return keep(new PointsOf<Rule, Local<Rule>>(its, *this->feasible, tables));
    } else {
      return tables.template need<ResultsOf<Rule>>(its);
    }
  }

  const auto& keep(auto* table) {
    this->own_tables.emplace_back().reset(table);
    return *table;
  }
};

}  // namespace ecache::core
