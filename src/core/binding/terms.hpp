// A tally rule's terms, for one class: the tally and the figure of each, and what each sees of a node.
#pragma once

#include <climits>

#include "core/binding/layer.hpp"
#include "core/binding/looks.hpp"
#include "core/binding/tables.hpp"
#include "core/ranking.hpp"

namespace ecache::core {

inline int eligible_domains(const Tally& tally) {
  return tally.domains.count_among(tally.domains.members, tally.ineligible.values);
}

// What a term's figure may be made of. They range over the domains that have an eligible node.
template <class Count>
struct Totals {
  const std::vector<const Tally*>& all_terms;
  const Tally& tally;
  const State& state;
  const NodeSet& feasible;  // For scores only.

  std::size_t nodes() const { return state.nodes; }
  int domains() const { return eligible_domains(tally); }
  int occupied_domains() const { return tally.sums.size(); }
  int feasible_domains() const { return tally.domains.count_among(feasible, tally.ineligible.values); }
  bool all_terms_empty() const { return std::ranges::all_of(all_terms, &Sparse::empty, &Tally::sums); }
  bool were_all_empty() const { return all_terms_empty(); }
  Count least() const {
    if (occupied_domains() < domains()) return 0;
    if (tally.sums.empty()) return std::numeric_limits<Count>::max();
    return std::ranges::min(tally.sums, {}, &SparseEntry::value).value;
  }
};

inline Summary summary_of(const Tally& tally) {
  const int domains = eligible_domains(tally);
  std::vector<std::int64_t> sums(std::min<std::size_t>(domains - tally.sums.size(), 2), 0);
  std::ranges::transform(tally.sums, std::back_inserter(sums), &SparseEntry::value);
  sums.insert(sums.end(), 2, INT_MAX);
  std::ranges::partial_sort(sums, sums.begin() + 2);
  return {domains, sums[0], sums[1]};
}

// The same totals in a what-if, where one domain's sum has gone from `before` to `after`.
template <class Count>
struct TotalsIf {
  const Totals<Count>& were;
  Question& question;
  std::int64_t before, after;
  bool all_empty;

  std::size_t nodes() const { return were.nodes(); }
  int domains() const { return summary().domains; }
  int occupied_domains() const { return were.occupied_domains() + (after != 0 ? 1 : 0) - (before != 0 ? 1 : 0); }
  bool all_terms_empty() const { return all_empty; }
  bool were_all_empty() const { return were.all_terms_empty(); }
  Count least() const {
    if (before == after) return summary().least;
    return std::min(after, before == summary().least ? summary().second : summary().least);
  }

  const Summary& summary() const {
    const auto [entry, is_new] = question.summaries.try_emplace(&were.tally);
    if (is_new) entry->second = summary_of(were.tally);
    return entry->second;
  }
};

// The sum over each node's domain. It is the same for every rule, so it is compiled once.
template <class Count>
[[gnu::noinline]] Block<Count> sums_in_block(const Tally& tally, const std::vector<Count>& by_domain, std::size_t b) {
  Block<Count> sums{};
  if (tally.domains.each_alone()) {
    for (const auto& [node, sum] : tally.sums.in_block(b)) sums[node % kBlock] = sum;
  } else {
    std::ranges::transform(tally.domains.numbers[b], sums.begin(), [&](std::size_t at) { return by_domain[at]; });
  }
  return sums;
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
      for (const auto& [domain, sum] : domains.each_alone() ? kEmpty<Sparse> : tallies[t]->sums) sums[t][domain] = sum;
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
      for (std::size_t i = 0; i < kBlock; ++i)
        visit(i, figure, Place<Count>{labelled[i] != 0, ineligible[i] == 0, sum[i]});
    }
  }

  // The same for each look.
  void each_place(const Looks& looks, const auto& visit) const {
    for (std::size_t t = 0; t < tallies.size(); ++t) {
      for (std::size_t look = 0; look < looks.size(); ++look) visit(look, figures[t], looks.place<Count>(t, look));
    }
  }

  // A filter's reasons in a what-if. The node's counts are taken again, and its domains' sums move with them.
  Reasons ask(Question& question) const {
    const Slot node = question.node;
    std::vector<std::pair<std::int64_t, std::int64_t>> moves;  // By term: the sum before and after.
    bool all_empty = true;
    for (std::size_t t = 0; t < key.size(); ++t) {
      const Tally& tally = *tallies[t];
      const bool adds = tally.domains.members(node) != 0 && tally.ineligible.values(node) == 0;
      const std::int64_t more = adds ? count_on<Kind>(key[t].tally, question.state, node) - tally.counts.get(node) : 0;
      question.moved_a_count = question.moved_a_count || more != 0;
      if (question.sums == Sums::kIgnored) continue;
      const std::int64_t before = tally.sums.get(tally.domains.each_alone() ? node : tally.domains.numbers(node));
      moves.emplace_back(before, before + more);
      all_empty = all_empty && before + more == 0 && tally.sums.size() == (before != 0 ? 1 : 0);
    }
    for (std::size_t t = 0; t < moves.size(); ++t) {
      const Tally& tally = *tallies[t];
      const auto [before, after] = moves[t];
      const Totals<Count> were{tallies, tally, question.state, kEmpty<NodeSet>};
      const Place<Count> place{tally.domains.labelled(node) != 0, tally.ineligible.values(node) == 0,
                               static_cast<Count>(after)};
      const Reasons own =
          Rule::refuses(Rule::figure(key[t], TotalsIf<Count>{were, question, before, after, all_empty}), place);
      if (own != 0) return own;
    }
    return 0;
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
