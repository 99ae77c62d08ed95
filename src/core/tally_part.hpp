// A tally rule's part in one class: its answer for each group of nodes that look alike to it.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/part.hpp"
#include "core/tally.hpp"

namespace ecache {

// The figures of the whole cluster that a term may use. They range over the domains that have a counted node.
template <class Tally>
struct Totals {
  using Count = typename Tally::Count;

  const Tally& tally;
  std::size_t term;
  std::span<const int> feasible;  // Nodes by group. For scores only.
  std::size_t cluster_size;

  std::size_t nodes() const { return cluster_size; }
  int domains() const { return domains_among(tally.sizes()); }
  int feasible_domains() const { return domains_among(feasible); }

  Count least() const {
    Count least = std::numeric_limits<Count>::max();
    tally.each_domain(term, tally.sizes(), [&](Count sum, int /*domains*/) { least = std::min(least, sum); });
    return least;
  }

  bool all_terms_empty() const {
    bool empty = true;
    for (std::size_t t = 0; t < tally.key().size(); ++t) {
      tally.each_domain(t, tally.sizes(), [&](Count sum, int /*domains*/) { empty &= sum == 0; });
    }
    return empty;
  }

  int domains_among(std::span<const int> among) const {
    int found = 0;
    tally.each_domain(term, among, [&](Count /*sum*/, int domains) { found += domains; });
    return found;
  }
};

template <class State, TallyRule R>
class Part<State, R> {
  using Kind = typename R::Tally;
  using Groups = Tally<State, Kind>;
  static constexpr bool kScores = requires { R::kWeight; };

 public:
  using Rule = R;
  using Key = typename Rule::Key;  // A vector of terms, each with a tally and a topology.

  Part(const Key& terms, auto& tables) : terms_(terms) {
    typename Groups::Key inputs;
    for (const auto& term : terms) {
      const auto& counts = tables.template need<typename Groups::Counts>(term.tally);
      inputs.emplace_back(&counts, &tables.template need<typename Groups::Domains>(term.topology));
    }
    if (applies()) tally_ = &tables.template need<Groups>(inputs);
  }

  bool applies() const { return !terms_.empty(); }
  const Key& key() const { return terms_; }
  std::size_t bytes() const { return bytes_of(terms_, answers_, members_); }

  // A change on one node can move a sum or a figure, and with it the answer for a whole group (INV-FIGURE).
  bool update(const State& state, const PerNode<std::uint8_t>& feasible, Blocks /*stale*/) {
    answers_.resize(tally_->groups());
    if constexpr (kScores) return rescore(state, feasible);
    if constexpr (!kScores) return refilter(state);
  }

  void add_points(std::size_t b, Block<Score>& totals) const {
    const Block<Score> points = tally_->expand(b, answers_);
    for (std::size_t i = 0; i < kBlock; ++i) totals[i] += points[i];
  }

  Block<std::uint8_t> refusals(std::size_t b) const { return tally_->expand(b, answers_); }

  void wakes(Reads& wakes) const {
    const Mask useless = narrowed_away<State, Rule>(terms_);
    for (const auto& term : terms_) {
      for (const Read& read : reads_of(term)) wakes.push_back({read.facets & ~useless, read.topic});
    }
  }

  // A change on any node can spoil the chosen one, so it passes only if no tally moved (COMMIT-TALLY). The caller holds
  // the writers' lock, and so tries again rather than look through many changes.
  static bool still_passes(const Key& terms, Slot /*node*/, const State& then, const State& now) {
    constexpr Revision kMostChanges = 256;
    if (terms.empty()) return true;
    bool same = now.revision() - then.revision() <= kMostChanges && now.journal().remembers(then.revision());
    for (auto term = terms.begin(); same && term != terms.end(); ++term) {
      const Reads reads = reads_of(*term);
      now.journal().each_since(then.revision(), [&](const Change& change) {
        same = same && (!hit(reads, change) || share(*term, change.node, then) == share(*term, change.node, now));
      });
    }
    return same;
  }

 private:
  static constexpr auto kDomain = &Kind::Topology::domain;

  static Reads reads_of(const auto& term) {
    Reads reads = Groups::Counts::reads(term.tally);
    reads.push_back({State::reads(ReadsOf<kDomain>{})});
    return reads;
  }

  // What the node adds, and to which domain.
  static auto share(const auto& term, Slot node, const State& state) {
    return std::tuple(state.present(node), Kind::count(term.tally, state.template view<ViewOf<&Kind::count>>(node)),
                      kDomain(term.topology, state.template view<ViewOf<kDomain>>(node)));
  }

  // Shows each term, with its figure, each group that has one of these nodes.
  void each_place(const State& state, std::span<const int> nodes, const auto& visit) const {
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const auto figure = Rule::figure(terms_[t], Totals<Groups>{*tally_, t, nodes, state.nodes()});
      for (std::size_t group = 0; group < nodes.size(); ++group) {
        if (nodes[group] > 0) visit(group, figure, tally_->place(group, t));
      }
    }
  }

  // Takes the new answer of each group that has one of these nodes, and returns whether any differs.
  bool answer(std::span<const int> nodes, const auto& answer_for) {
    bool moved = false;
    for (std::size_t group = 0; group < nodes.size(); ++group) {
      if (nodes[group] == 0) continue;
      const auto now = answer_for(group);
      moved |= std::exchange(answers_[group], now) != now;
    }
    return moved;
  }

  // A node is refused for the reason of the first term that refuses it.
  bool refilter(const State& state) {
    std::vector<std::uint8_t> reasons(answers_.size());
    each_place(state, tally_->sizes(), [&](std::size_t group, const auto& figure, auto place) {
      if (reasons[group] == 0) reasons[group] = Rule::refuses(figure, place);
    });
    return answer(tally_->sizes(), [&](std::size_t group) { return reasons[group]; });
  }

  // A node's raw score is made from the sum over the terms.
  bool rescore(const State& state, const PerNode<std::uint8_t>& feasible) {
    tally_->count_by_group(feasible, members_);
    std::vector<double> raw(answers_.size());
    each_place(state, members_,
               [&](std::size_t group, const auto& figure, auto place) { raw[group] += Rule::score(figure, place); });
    Range range;
    for (std::size_t group = 0; group < raw.size(); ++group) {
      if (members_[group] == 0 || std::isnan(raw[group])) continue;
      const int score = Rule::raw(terms_, raw[group]);
      raw[group] = score;
      range = {std::min(range.low, score), std::max(range.high, score)};
    }
    return answer(members_, [&](std::size_t group) -> Score {
      if (std::isnan(raw[group])) return 0;
      if constexpr (Normalised<Rule>) return Rule::kWeight * Rule::normalise(static_cast<int>(raw[group]), range);
      return Rule::kWeight * static_cast<int>(raw[group]);
    });
  }

  const Key& terms_;
  const Groups* tally_ = nullptr;
  std::vector<std::conditional_t<kScores, Score, std::uint8_t>> answers_;  // By group: points, or reasons.
  std::vector<int> members_;                                               // By group: feasible nodes.
};

}  // namespace ecache
