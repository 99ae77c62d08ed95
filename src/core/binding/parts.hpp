// Makes a Filter or a Scorer of each rule: a loop over a block, around the rule's function of one node.
#pragma once

#include <cmath>

#include "core/binding/tables.hpp"
#include "core/ranking.hpp"

namespace ecache::core {

// What a term's figure may be made of. They range over the domains that have an eligible node.
template <class Count>
struct Totals {
  const std::vector<const Tally*>& all_terms;
  const Tally& tally;
  const State& state;
  const NodeSet& feasible;  // For scores only.

  std::size_t nodes() const { return state.nodes; }
  int domains() const { return tally.eligible_domains; }
  int occupied_domains() const { return tally.sums.size(); }
  int feasible_domains() const { return tally.domains->groups.count_among(feasible, tally.ineligible->values); }
  bool all_terms_empty() const {
    return std::ranges::all_of(all_terms, [](auto* of) { return of->sums.empty(); });
  }
  Count least() const {
    if (domains() == 0) return std::numeric_limits<Count>::max();
    return occupied_domains() < domains() ? 0 : std::ranges::min(tally.sums, {}, &SparseEntry::value).value;
  }
};

// A local rule's key, and its table.
template <class Rule>
struct Bound {
  Bound(const auto& own, auto& tables) : key(own), values(tables.template need<ResultsOf<Rule>>(own, false).values) {}

  static bool update_figures(const State& /*state*/, const NodeSet& /*feasible*/) { return false; }
  const auto& reasons() const { return values; }
  auto raw_scores(std::size_t b) const {
    Block<std::conditional_t<sizeof(ValueOf<Rule>) < sizeof(int), ValueOf<Rule>, int>> raw;
    for (std::size_t i = 0; i < kBlock; ++i) raw[i] = as_int(values[b][i]);
    return raw;
  }
  Reads reads() const { return reads_of<Rule>(key); }

  const typename Rule::Key& key;
  const PerNode<ValueOf<Rule>>& values;
};

// A tally rule's terms, with the tally and the figure of each.
template <TallyRule Rule>
struct Bound<Rule> {
  using Count = ResultOf<typename Rule::Tally>;
  using Figure = decltype(Rule::figure(std::declval<typename Rule::Key>()[0], std::declval<Totals<Count>>()));

  Bound(const auto& terms, auto& tables) : key(terms), sums(terms.size()) {
    for (const auto& term : terms)
      tallies.push_back(&need_tally<typename Rule::Tally>(term.tally, term.topology, tables));
  }

  // A figure that has no == is always taken to have moved.
  bool update_figures(const State& state, const NodeSet& feasible) {
    const std::vector<Figure> before = std::exchange(figures, {});
    for (std::size_t t = 0; t < key.size(); ++t) {
      const Groups& groups = tallies[t]->domains->groups;
      sums[t].assign(groups.each_alone() ? 0 : groups.limit(), 0);
      tallies[t]->sums.copy_to(sums[t], 0);
      figures.push_back(Rule::figure(key[t], Totals<Count>{tallies, *tallies[t], state, feasible}));
    }
    if constexpr (std::equality_comparable<Figure>) return figures != before;
    return true;
  }

  // Shows each term each node of the block.
  void each_place(std::size_t b, const auto& visit) const {
    for (std::size_t t = 0; t < tallies.size(); ++t) {
      const Tally& tally = *tallies[t];
      const Figure figure = figures[t];
      Block<Count> sum{};
      if (sums[t].empty()) tally.sums.copy_to(sum, b * kBlock);
      look_up(sums[t], tally.domains->groups.numbers[b], sum);
      const Block<std::uint8_t>&labelled = tally.domains->labelled[b], &ineligible = tally.ineligible->values[b];
      for (std::size_t i = 0; i < kBlock; ++i)
        visit(i, figure, Place<Count>{labelled[i] != 0, ineligible[i] == 0, sum[i]});
    }
  }

  // The reasons in a block. A node has those of the first term that refuses it.
  const Bound& reasons() const { return *this; }
  auto operator[](std::size_t b) const {
    using Bits = Stored<decltype(Rule::refuses(figures[0], Place<Count>{}))>;
    Block<Bits> reasons{};
    each_place(b, [&](std::size_t i, const Figure& figure, Place<Count> place) {
      const Bits own = Rule::refuses(figure, place);
      reasons[i] = reasons[i] != 0 ? reasons[i] : own;
    });
    return reasons;
  }

  Block<int> raw_scores(std::size_t b) const {
    Block<double> all{};
    each_place(b, [&](std::size_t i, const Figure& figure, Place<Count> at) { all[i] += Rule::score(figure, at); });
    Block<int> raw;
    for (std::size_t i = 0; i < kBlock; ++i) {
      const int score = as_int(Rule::raw(key, std::isnan(all[i]) ? 0 : all[i]));
      raw[i] = std::isnan(all[i]) ? kNoScore : score;
    }
    return raw;
  }

  Reads reads() const { return tally_reads<Rule>(key); }

  const typename Rule::Key& key;
  std::vector<const Tally*> tallies;
  std::vector<Figure> figures;
  std::vector<std::vector<Count>> sums;  // By term and domain, unless each node is alone.
};

// reasons[b] gives the reasons in a block.
[[gnu::noinline]] Reasons remove_in_blocks(const auto& reasons, const Blocks& blocks, Reasons which, NodeSet& nodes) {
  Reasons found = 0;
  vectorised([&] {
    for (const std::size_t b : blocks) found |= remove_with_reasons(reasons[b], which, nodes[b]);
  });
  return found;
}

template <class Rule>
struct FilterOf final : Filter {
  FilterOf(const auto& key, auto& tables) : Filter(Rule::kName, lists<Rule>("kJoinsPrevious")), rule(key, tables) {}

  bool update_figures(const State& state) override { return rule.update_figures(state, kEmpty<NodeSet>); }

  Reasons remove_refused(const Blocks& blocks, Reasons which, NodeSet& nodes) const override {
    const Reasons found = remove_in_blocks(rule.reasons(), blocks, which, nodes);
    if constexpr (requires { Rule::kReasons; }) {
      if (std::bit_width(found) > std::size(Rule::kReasons)) fatal(name, " gave a reason that its kReasons lacks");
    }
    return found;
  }

  std::string reason(int bit) const override {
    if constexpr (requires { Rule::kReasons; }) return Rule::kReasons[bit];
    if constexpr (!requires { Rule::kReasons; }) return Rule::reason(rule.key, bit);
  }

  Reads wake_hints() const override {
    if constexpr (lists<Rule>("narrows")) {
      if (!Rule::narrows(rule.key)) return rule.reads();
    }
    if constexpr (lists<Rule>("Narrow")) return narrowed(rule.reads(), reads_in(typename Rule::Narrow{}));
    return rule.reads();
  }

  Bound<Rule> rule;
};

template <class Rule>
struct ScorerOf final : Scorer {
  ScorerOf(const auto& key, auto& tables) : Scorer(Rule::kName), rule(key, tables) {}

  bool update_figures(const State& state, const NodeSet& fit) override { return rule.update_figures(state, fit); }

  void add_points(const Blocks& blocks, const NodeSet& fit, ScoreRange& scale, PerNode<int>& totals) const override {
    vectorised([&] {
      if constexpr (Normalised<Rule>) {
        const auto raw = std::make_unique_for_overwrite<Block<int>[]>(blocks.size());
        for (std::size_t n = 0; n < blocks.size(); ++n) std::ranges::copy(rule.raw_scores(blocks[n]), raw[n].begin());
        scale.update(blocks, raw.get(), fit);
        for (std::size_t n = 0; n < blocks.size(); ++n) add_normalised(raw[n], scale.whole, totals[n]);
      } else {
        for (std::size_t n = 0; n < blocks.size(); ++n)
          add_weighted(rule.raw_scores(blocks[n]), Rule::kWeight, totals[n], std::identity());
      }
    });
  }

  // A node that is not feasible may lie outside the range, and the rule is not asked about such a score.
  static void add_normalised(const Block<int>& raw, Range whole, Block<int>& totals) {
    const auto points = [whole](int score) {
      return Rule::normalise(std::min(std::max(score, whole.low), whole.high), whole);
    };
    if (whole.low < whole.high) add_weighted(raw, Rule::kWeight, totals, points);
    if (whole.low == whole.high) add_weighted(raw, Rule::kWeight, totals, [same = points(0)](int) { return same; });
  }

  Bound<Rule> rule;
};

// Gives a ranking the class's rules. `tables` finds or makes each table that they need.
void add_rules(Ranking& to, const auto& keys, auto& tables) {
  to.order = &tables.template need<Keyed<NameOrder, NoKey>>({}, true);
  keys.each_filter([&]<class R>(auto& key) { to.filters.emplace_back().reset(new FilterOf<R>(key, tables)); });
  keys.each_score([&]<class R>(auto& key) { to.scorers.emplace_back().reset(new ScorerOf<R>(key, tables)); });
  for (const auto& input : tables.found) to.inputs.push_back(input->address);
}

}  // namespace ecache::core
