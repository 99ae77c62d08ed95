// The points of a score that has tallies or is scaled by its range. They are made in two passes over the stale blocks:
// the raw scores with their range, and then the points.
#pragma once

#include <climits>
#include <cmath>

#include "core/binding/terms.hpp"

namespace ecache::core {

// A score's points for a raw score. A rule takes the range in ints or in doubles.
template <class Rule>
auto points_for(double raw, [[maybe_unused]] RangeOf<double> range) {
  if constexpr (requires { Rule::normalise(raw, Range()); }) {
    if (range.low < -INT_MAX || range.high > INT_MAX) fatal("a feasible node's raw score does not fit in an int");
    return Rule::normalise(raw, Range(range.low, range.high));
  } else if constexpr (Normalised<Rule>) {
    return Rule::normalise(raw, range);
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
  static inline const std::vector<const Tally*> tallies;
};

// `Source` is Terms or Local.
template <class Rule, class Source, class Value = Stored<decltype(points_for<Rule>(0, {}))>>
struct PointsOf final : Combined<Value> {
  PointsOf(const auto& key, const Feasible& of, auto& tables)
      : source(key, *this, tables), feasible(this->add_input(of).values), looks(source.tallies, &of) {}

  bool update_figures(const State& state) override { return source.update_figures(state, feasible); }
  std::size_t bytes() const override { return Combined<Value>::bytes() + bytes_of(ranges) + looks.bytes(); }

  bool combine(const Blocks& blocks, const State& state) override {
    if constexpr (TallyRule<Rule>) {
      if (looks.update(state)) {
        looks.store(points_by_look(), *this, state);
        ranges.clear();  // If there come to be too many looks, all blocks must be done node by node.
        return false;
      }
    }
    const RangeOf<double> before = whole;
    const bool ranges_were_known = !ranges.empty();
    ranges.resize(state.blocks());
    const auto raw = std::make_unique_for_overwrite<Block<double>[]>(blocks.size());
    vectorised([&] {
      for (std::size_t n = 0; n < blocks.size(); ++n) ranges[blocks[n]] = raw_scores(blocks[n], raw[n]);
      whole = std::accumulate(ranges.begin(), ranges.end(), RangeOf<double>(), joined);
      for (std::size_t n = 0; n < blocks.size(); ++n) this->store(blocks[n], scaled(raw[n], ranges[blocks[n]]), state);
    });
    return Normalised<Rule> && (whole != before || !ranges_were_known);
  }

  std::vector<std::int64_t> points_by_look() const {
    std::vector<double> raw(looks.size(), kUnranked);
    each_bit(looks.in_use(), 0, [&](std::size_t look) { raw[look] = 0; });
    add_terms(looks, raw);
    RangeOf<double> range;
    for (const double score : raw) range = joined(range, {score, score});
    std::vector<std::int64_t> points(raw.size());
    for (std::size_t look = 0; look < raw.size(); ++look) {
      if (!std::isnan(raw[look])) points[look] = static_cast<Value>(points_for<Rule>(raw[look], range));
    }
    return points;
  }

  // Makes the raw scores of a block's nodes, or of the looks. Each is 0 before, or else kUnranked.
  void add_terms(const auto& where, auto& __restrict raw) const {
    source.each_place(where, [&](std::size_t i, const auto& figure, auto at) { raw[i] += Rule::score(figure, at); });
    for (double& sum : raw) {
      const double score = Rule::raw(source.key, std::isnan(sum) ? 0 : sum);
      sum = std::isnan(sum) ? kUnranked : score;
    }
  }

  // Fills `raw`, and returns its range. A node that is not feasible is not ranked. Nothing that is added to kUnranked
  // makes it a number again.
  RangeOf<double> raw_scores(std::size_t b, Block<double>& __restrict raw) const {
    const Block<std::uint8_t> nodes = feasible[b];
    if constexpr (!TallyRule<Rule>) {
      // Often no node of the block differs, and then `raw` is not needed.
      const double first = source.values[b][0];
      if (all_equal(source.values[b])) return size_of(nodes) == 0 ? RangeOf<double>() : RangeOf<double>{first, first};
    }
    for (std::size_t i = 0; i < kBlock; ++i) raw[i] = nodes[i] != 0 ? 0 : kUnranked;
    if constexpr (TallyRule<Rule>) {
      add_terms(b, raw);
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
    if (own.low > own.high) return {};  // No node is ranked.
    // For a node that is not ranked, the rule is asked about the lowest score instead, and its answer is dropped.
    return ranked(raw, [low = own.low, all = whole](double of) { return points_for<Rule>(of > low ? of : low, all); });
  }

  // Points for the nodes that are ranked, and 0 for the rest.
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
  Looks looks;
  std::vector<RangeOf<double>> ranges;  // By block, so that only the stale blocks need a look.
  RangeOf<double> whole;
};

}  // namespace ecache::core
