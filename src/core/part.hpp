// One rule's part in one class. Both kinds of rule offer the ranking the same few operations on a block of nodes.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "core/tally.hpp"

namespace ecache {

// The figures of the whole cluster that a tally rule's term may use. Each is computed when asked for.
template <class Sums>
struct Totals {
  const Sums& sums;
  const std::vector<const Sums*>& all_terms;
  const PerNode<std::uint8_t>& feasible;
  std::size_t cluster_size;

  std::size_t nodes() const { return cluster_size; }
  int domains() const { return sums.domains(); }
  auto least() const { return sums.least(); }
  int feasible_domains() const { return sums.domains_among(feasible); }  // For scores only.
  bool all_terms_empty() const {
    return std::ranges::all_of(all_terms, [](const Sums* term) { return term->most() == 0; });
  }
};

template <class State, class R>
class Part {
 public:
  using Rule = R;
  using Key = std::optional<typename Rule::Key>;

  Part(const Key& key, auto& tables) : table_(key ? &tables.template need<Results<State, Rule>>(*key) : nullptr) {}

  bool applies() const { return table_ != nullptr; }
  const auto& key() const { return table_->key(); }
  bool refigure(const State& /*state*/, const PerNode<std::uint8_t>& /*feasible*/) { return false; }
  void rescore(std::size_t /*block*/) {}
  const auto& refusals(std::size_t b) const { return table_->values()[b]; }
  const auto& raw(std::size_t b) const { return table_->values()[b]; }
  std::size_t bytes() const { return 0; }

  // What could make this filter accept a node that it refuses.
  void wakes(Reads& reads) const { reads.push_back({State::helps(ReadsOf<&Rule::refuses>{})}); }

  // The node passed this filter `then`. Does it `now` (COMMIT-NODE)?
  static bool still_passes(const Key& key, Slot node, const State& /*then*/, const State& now) {
    return !key || !Rule::refuses(*key, now.template view<ViewOf<&Rule::refuses>>(node));
  }

 private:
  const Results<State, Rule>* table_;
};

template <class State, TallyRule R>
class Part<State, R> {
  using Sums = ecache::Sums<State, typename R::Tally>;
  using Figure = decltype(R::figure(std::declval<typename R::Key>()[0], std::declval<Totals<Sums>>()));

 public:
  using Rule = R;
  using Key = typename Rule::Key;  // A vector of terms, each with a tally and a topology.
  static constexpr int kLeftOut = std::numeric_limits<int>::min();

  Part(const Key& terms, auto& tables) : terms_(terms), figures_(terms.size()) {
    for (const auto& term : terms) {
      const auto& counts = tables.template need<typename Sums::Counts>(term.tally);
      const auto& domains = tables.template need<typename Sums::Domains>(term.topology);
      sums_.push_back(&tables.template need<Sums>({&counts, &domains}));
    }
  }

  bool applies() const { return !terms_.empty(); }
  const Key& key() const { return terms_; }
  const Block<int>& raw(std::size_t b) const { return raw_[b]; }
  std::size_t bytes() const { return bytes_of(raw_, terms_); }

  // Returns whether a figure moved, which can change the answer on any node (INV-FIGURE).
  bool refigure(const State& state, const PerNode<std::uint8_t>& feasible) {
    if constexpr (requires { Rule::kWeight; }) raw_.resize(state.blocks());
    bool moved = false;
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const Figure figure = Rule::figure(terms_[t], Totals<Sums>{*sums_[t], sums_, feasible, state.nodes()});
      moved |= Figure(figures_[t]) != figure;
      figures_[t] = figure;
    }
    return moved;
  }

  // A node is refused for the reason of the first term that refuses it.
  Block<std::uint8_t> refusals(std::size_t b) const {
    Block<std::uint8_t> codes{};
    each_term(b, [&](std::size_t i, Figure figure, auto place) {
      const std::uint8_t code = Rule::refuses(figure, place);
      codes[i] = codes[i] != 0 ? codes[i] : code;
    });
    return codes;
  }

  // A node's raw score is made from the sum over the terms.
  void rescore(std::size_t b) {
    Block<decltype(Rule::score(Figure{}, {}))> sums{};
    each_term(b, [&](std::size_t i, Figure figure, auto place) { sums[i] += Rule::score(figure, place); });
    Block<int> raw;
    for (std::size_t i = 0; i < kBlock; ++i) {
      const bool ranked = !std::isnan(sums[i]);
      const int score = Rule::raw(terms_, ranked ? sums[i] : 0);
      raw[i] = ranked ? score : kLeftOut;
    }
    raw_[b] = raw;
  }

  void wakes(Reads& reads) const {
    Mask useless = 0;
    if constexpr (requires { typename Rule::Narrow; }) {
      useless = State::reads(typename Rule::Narrow{}) & ~State::helps(typename Rule::Narrow{});
    }
    for (const auto& term : terms_) {
      for (const Read& read : Sums::reads(term)) reads.push_back({read.facets & ~useless, read.topic});
    }
  }

  // A change on any node can spoil the chosen one, so it passes only if no tally moved (COMMIT-TALLY). The caller holds
  // the writers' lock, and so tries again rather than look through many changes.
  static bool still_passes(const Key& terms, Slot /*node*/, const State& then, const State& now) {
    constexpr Revision kMostChanges = 256;
    if (terms.empty()) return true;
    bool same = now.revision() - then.revision() <= kMostChanges && now.journal().remembers(then.revision());
    for (auto term = terms.begin(); same && term != terms.end(); ++term) {
      const Reads reads = Sums::reads(*term);
      now.journal().each_since(then.revision(), [&](const Change& change) {
        same = same && (!hit(reads, change) || Sums::same(*term, change.node, then, now));
      });
    }
    return same;
  }

 private:
  void each_term(std::size_t b, const auto& visit) const {
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const Figure figure = figures_[t];
      sums_[t]->each_place(b, [&](std::size_t i, auto place) { visit(i, figure, place); });
    }
  }

  const Key& terms_;
  std::vector<const Sums*> sums_;
  std::vector<Figure> figures_;
  PerNode<int> raw_;
};

}  // namespace ecache
