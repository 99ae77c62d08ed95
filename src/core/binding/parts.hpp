// Makes a Filter or a Score of each rule, and a ranking of them all.
#pragma once

#include "core/binding/points.hpp"
#include "core/what_if.hpp"

namespace ecache::core {

// A tally filter's results. A node has the reasons of the first term that refuses it.
template <class Rule>
struct ReasonsOf final : Combined<std::uint8_t> {
  ReasonsOf(const auto& key, auto& tables) : terms(key, *this, tables) {}

  bool update_figures(const State& state) override { return terms.update_figures(state, kEmpty<NodeSet>); }

  bool combine(const Blocks& blocks, const State& state) override {
    if (looks.update(state)) {
      looks.store(judged(looks, std::vector<std::int64_t>(looks.size())), *this, state);
      return false;
    }
    vectorised([&] {
      for (const std::size_t b : blocks) store(b, judged(b, Block<std::uint8_t>{}), state);
    });
    return false;
  }

  // Fills in the reasons of a block's nodes, or of the looks.
  auto judged(const auto& where, const auto& none) const {
    auto reasons = none;
    terms.each_place(where, [&](std::size_t i, const auto& figure, auto place) {
      const Reasons own = Rule::refuses(figure, place);
      if (own > 255) fatal(Rule::kName, " has a tally, and so at most eight reasons");
      reasons[i] = reasons[i] != 0 ? reasons[i] : own;
    });
    return reasons;
  }

  std::size_t bytes() const override { return Combined::bytes() + looks.bytes(); }

  Terms<Rule> terms;
  Looks looks{terms.tallies, nullptr};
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

// Whether the total is sure to be from 0 to 32767, whatever the points.
inline bool fit_in_16_bits(const std::vector<Score>& scores) {
  std::int64_t most = 0;
  for (const Score& score : scores) {
    if (score.weight < 0 || !std::holds_alternative<const PerNode<std::uint8_t>*>(score.points)) return false;
    most += std::int64_t{score.weight} * UINT8_MAX;
  }
  return most <= INT16_MAX;
}

// `tables` finds or makes each table that other classes may share. `its` is always one rule's key.
template <class Profile>
struct RankingOf final : Keyed<Ranking, ClassKey<Profile>> {
  RankingOf(const ClassKey<Profile>& own, auto& tables)
      : RankingOf::Keyed(own, tables.template need<NameOrderOf>({}, true)) {
    auto* nodes = new Feasible();
    own.keys->each_filter([&]<class Rule>(const auto& its) { add_filter<Rule>(its, *nodes, tables); });
    if (own.keys->nomination) add_nominees(*own.keys, *nodes);
    this->feasible = &this->add_input(keep(nodes));
    own.keys->each_score([&]<class Rule>(const auto& its) {
      const int weight = own.keys->template weight<Rule>(Rule::kWeight);
      this->scores.push_back({Rule::kName, weight, &this->add_input(points<Rule>(its, tables)).values});
    });
    for (const int weight : own.keys->weights) this->max_score_ += 100 * weight;
    // best_of() compares each total with max_score_ + 1, so that must fit as well.
    this->totals_are_small_ = this->max_score_ < UINT16_MAX && fit_in_16_bits(this->scores);
  }

  // To the feasible nodes, the nominees are one more filter. It is the last, so its wake hints count only if they
  // alone refuse some node. It never reports, since the filters that it stands for do.
  void add_nominees(const Keys<Profile>& keys, Feasible& to) {
    this->nominated_ = keys.nomination->own_node;
    nominees = &to.add_input(keep(new NomineeRefusals<Profile>(keys, to.filters)));
    Filter& filter = to.filters.emplace_back(Filter{"NominatedPods", false, &nominees->values});
    filter.wake_hints = [this] { return nominee_hints(); };
    filter.ask = [](Question& /*question*/) { return Reasons{0}; };
  }

  std::vector<Filter> reporting_order() const override {
    if (nominees == nullptr) return this->feasible->filters;
    std::vector<Filter> all;
    for (const Filter& filter : this->feasible->filters) {
      const auto found = nominees->reasons.find(&filter);
      if (found == nominees->reasons.end()) continue;
      Filter& copy = all.emplace_back(filter);
      copy.reasons = &found->second;
      // If the filter that it joins has refused no node, there is none to join.
      copy.joins_previous = filter.joins_previous && nominees->reasons.contains(&filter - 1);
    }
    append(all, this->feasible->filters);
    return all;
  }

  // A refusal with nominees ends as the same filter's would without them, or when that node's nominees change
  // (NOMINATE-ROOM).
  std::vector<WakeHint> nominee_hints() const {
    std::vector<WakeHint> hints;
    for (const auto& [filter, reasons] : nominees->reasons) append(hints, filter->wake_hints());
    const auto refused = [were = nominees->values](const State& /*now*/, Slot node) {
      return node / kBlock < were.size() && were(node) != 0;
    };
    hints.push_back({nominees->read_by_move, refused});
    hints.back().reads.push_back(read_of<Nominees>());
    return hints;
  }

  const NomineeRefusals<Profile>* nominees = nullptr;

  template <class Rule>
  void add_filter(const auto& its, Feasible& to, auto& tables) {
    Filter& filter = to.filters.emplace_back(Filter{Rule::kName, lists<Rule>("kJoinsPrevious") && !to.filters.empty()});
    filter.text = [&its](int bit) { return text_of<Rule>(its, bit); };
    if constexpr (TallyRule<Rule>) {
      const auto& table = to.add_input(keep(new ReasonsOf<Rule>(its, tables)));
      filter.reasons = &table.values;
      filter.wake_hints = [&] { return narrowed<Rule>(table.terms.wake_hints(), its); };
      filter.ask = [&](Question& question) { return table.terms.ask(question); };
      filter.tallies = &table.terms.tallies;
    } else {
      filter.reasons = &to.add_input(tables.template need<ResultsOf<Rule>>(its)).values;
      filter.ask = [&its](Question& of) -> Reasons { return call<&Rule::refuses>(its, of.state, of.node, of.objects); };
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
