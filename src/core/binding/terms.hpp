// A tally rule's terms, for one class: the tally and the figure of each, and what each sees of a node.
#pragma once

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
  int domains() const { return tally.domains.count_among(tally.domains.members, tally.ineligible.values); }
  int occupied_domains() const { return tally.sums.size(); }
  int feasible_domains() const { return tally.domains.count_among(feasible, tally.ineligible.values); }
  bool all_terms_empty() const { return std::ranges::all_of(all_terms, &Sparse::empty, &Tally::sums); }
  Count least() const {
    if (occupied_domains() < domains()) return 0;
    if (tally.sums.empty()) return std::numeric_limits<Count>::max();
    return std::ranges::min(tally.sums, {}, &SparseEntry::value).value;
  }
};

// The sum over each node's domain. It is the same for every rule, so it is compiled once.
template <class Count>
[[gnu::noinline]] Block<Count> sums_in_block(const Tally& tally, const std::vector<Count>& by_domain, std::size_t b) {
  return vectorised([&] {
    Block<Count> sums{};
    if (by_domain.empty()) tally.sums.copy_to(sums, b * kBlock);
    look_up(by_domain, tally.domains.numbers[b], sums);
    return sums;
  });
}

template <class Rule, class Kind = typename Rule::Tally, class Count = ResultOf<Kind>>
struct Terms {
  using Figure = decltype(Rule::figure(std::declval<typename Rule::Key>()[0], std::declval<Totals<Count>>()));

  // The tallies become inputs of `user`. They are always kept, as they are dear to make and small to keep.
  Terms(const auto& terms, Table& user, auto& tables) : key(terms), sums(terms.size()) {
    for (const auto& term : terms)
      tallies.push_back(&user.add_input(tables.template need<TallyOf<Kind>>({term.tally, term.topology}, true)));
  }

  // A figure that has no == is always taken to have moved.
  bool update_figures(const State& state, const NodeSet& feasible) {
    const std::vector<Figure> before = std::exchange(figures, {});
    for (std::size_t t = 0; t < key.size(); ++t) {
      const Domains& domains = tallies[t]->domains;
      sums[t].assign(domains.each_alone() ? 0 : domains.limit(), 0);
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
      const Block<Count> sum = sums_in_block(tally, sums[t], b);
      const Block<std::uint8_t> labelled = tally.domains.labelled[b], ineligible = tally.ineligible.values[b];
      if (size_of(labelled) == kBlock &&
          size_of(ineligible) == 0) {  // As in most blocks, and then it is twice as fast.
        for (std::size_t i = 0; i < kBlock; ++i) visit(i, figure, Place<Count>{true, true, sum[i]});
        continue;
      }
      for (std::size_t i = 0; i < kBlock; ++i)
        visit(i, figure, Place<Count>{labelled[i] != 0, ineligible[i] == 0, sum[i]});
    }
  }

  // A change to what a count reads can help only if the node's count is no longer what it is now.
  std::vector<WakeHint> wake_hints() const {
    std::vector<WakeHint> hints{{tally_reads<Rule>(key, false)}};
    for (std::size_t t = 0; t < key.size(); ++t) {
      const auto differs = [own = key[t].tally, counts = tallies[t]->counts](const State& now, Slot node) {
        return count_on<Kind>(own, now, node) != counts.get(node);
      };
      hints.push_back({reads_of<Kind>(key[t].tally), differs});
    }
    return hints;
  }

  const typename Rule::Key& key;
  std::vector<const Tally*> tallies;
  std::vector<Figure> figures;
  std::vector<std::vector<Count>> sums;  // By term and domain, unless each node is alone.
};

}  // namespace ecache::core
