// Makes a Filter or a Score of each rule, and a ranking of them all.
#pragma once

#include <climits>
#include <cmath>

#include "core/binding/terms.hpp"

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
          const std::uint8_t own = Rule::refuses(figure, place);
          reasons[i] = reasons[i] != 0 ? reasons[i] : own;
        });
        store(b, reasons, state);
      }
    });
    return false;
  }

  Terms<Rule> terms;
};

// A score's points for a raw score. A rule that does not take the range in doubles gets it in ints.
template <class Rule>
auto points_for(double raw, [[maybe_unused]] RangeOf<double> range) {
  if constexpr (requires { Rule::normalise(raw, range); }) {
    return Rule::normalise(raw, range);
  } else if constexpr (Normalised<Rule>) {
    if (range.low < -INT_MAX || range.high > INT_MAX) fatal("a feasible node's raw score does not fit in an int");
    return Rule::normalise(raw, Range(range.low, range.high));
  } else {
    return static_cast<decltype(Rule::raw({}, 0))>(raw);
  }
}

// A local score's results, in the form of a tally rule's terms.
template <class Rule>
struct Local {
  Local(const auto& key, Table& user, auto& tables)
      : values(user.add_input(tables.template need<ResultsOf<Rule>>(key)).values) {}
  static bool update_figures(const State& /*state*/, const NodeSet& /*feasible*/) { return false; }
  const PerNode<ValueOf<Rule>>& values;
};

// The points of a score that has tallies, or is scaled by its range.
template <class Rule, class Source, class Value = Stored<decltype(points_for<Rule>(0, {}))>>
struct PointsOf final : Combined<Value> {
  PointsOf(const auto& key, const Feasible& of, auto& tables)
      : source(key, *this, tables), feasible(this->add_input(of).values) {}

  bool update_figures(const State& state) override { return source.update_figures(state, feasible); }

  bool combine(const Blocks& blocks, const State& state) override {
    ranges.resize(state.blocks());
    const RangeOf<double> before = whole;
    const auto raw = std::make_unique_for_overwrite<Block<double>[]>(blocks.size());
    vectorised([&] {
      for (std::size_t n = 0; n < blocks.size(); ++n) ranges[blocks[n]] = raw_scores(blocks[n], raw[n]);
      whole = std::accumulate(ranges.begin(), ranges.end(), RangeOf<double>(), joined);
      for (std::size_t n = 0; n < blocks.size(); ++n) this->store(blocks[n], scaled(raw[n], ranges[blocks[n]]), state);
    });
    return Normalised<Rule> && whole != before;
  }

  // A node that is not feasible is not ranked. Nothing that is added to kUnranked makes it a number again.
  RangeOf<double> raw_scores(std::size_t b, Block<double>& __restrict raw) const {
    const Block<std::uint8_t> nodes = feasible[b];
    if constexpr (!TallyRule<Rule>) {
      const double first = source.values[b][0];
      if (all_equal(source.values[b])) return size_of(nodes) == 0 ? RangeOf<double>() : RangeOf<double>{first, first};
    }
    for (std::size_t i = 0; i < kBlock; ++i) raw[i] = nodes[i] != 0 ? 0 : kUnranked;
    if constexpr (TallyRule<Rule>) {
      source.each_place(b,
                        [&](std::size_t i, const auto& figure, auto place) { raw[i] += Rule::score(figure, place); });
      for (double& sum : raw) {
        const double score = Rule::raw(source.key, std::isnan(sum) ? 0 : sum);
        sum = std::isnan(sum) ? kUnranked : score;
      }
    } else {
      for (std::size_t i = 0; i < kBlock; ++i) raw[i] += source.values[b][i];
    }
    return range_of(raw);
  }

  // Where a block's scores are all the same, the rule is asked once.
  Block<Value> scaled(const Block<double>& raw, RangeOf<double> own) const {
    if (own.low == own.high) {
      Block<Value> same;
      same.fill(points_for<Rule>(own.low, whole));
      return TallyRule<Rule> ? ranked(raw, [&](double /*score*/) { return same[0]; }) : same;
    }
    if (own.low > own.high) return {};
    return ranked(
        raw, [own, range = whole](double score) { return points_for<Rule>(score > own.low ? score : own.low, range); });
  }

  static Block<Value> ranked(const Block<double>& raw, const auto& points_of) {
    Block<Value> points;
    for (std::size_t i = 0; i < kBlock; ++i) {
      const Value value = points_of(raw[i]);
      points[i] = std::isnan(raw[i]) ? 0 : value;
    }
    return points;
  }

  Source source;
  const NodeSet& feasible;
  std::vector<RangeOf<double>> ranges;  // By block, so that only the stale blocks need a look.
  RangeOf<double> whole;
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
    Filter filter{
        Rule::kName, lists<Rule>("kJoinsPrevious"), {}, [&its](int bit) { return text_of<Rule>(its, bit); }, {}};
    if constexpr (TallyRule<Rule>) {
      const auto& table = to.add_input(keep(new ReasonsOf<Rule>(its, tables)));
      filter.reasons = &table.values;
      filter.wake_hints = [&] { return narrowed<Rule>(table.terms.wake_hints(), its); };
    } else {
      filter.reasons = &to.add_input(tables.template need<ResultsOf<Rule>>(its)).values;
      filter.wake_hints = [&its] {
        const auto passes = [its](const State& now, Slot node) { return !call<&Rule::refuses>(its, now, node); };
        return narrowed<Rule>({{reads_of<Rule>(its), passes}}, its);
      };
    }
    to.filters.push_back(std::move(filter));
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
