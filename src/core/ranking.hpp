// A class's answer: which nodes fit, and which is the best. Each of its rules gives it a table, of reasons or of
// points. It combines those a block at a time, and keeps the best node of each block.
//
// A few answers depend on the whole cluster: the emptiest domain, or the range that a raw score is scaled by. Such a
// number is a figure. When a figure moves, every block of the table that uses it is stale (INV-FIGURE).
//
// Invariant: each block was worked out with the figures as they now are.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/containers/name_order.hpp"
#include "core/tally.hpp"

namespace ecache::core {

using Reasons = std::uint64_t;  // A bit for each reason that a filter has to refuse a node.
inline constexpr Reasons kAllReasons = ~Reasons{0};

// What could end a refusal: a change that hits one of `reads`. If that is a change to a node, `helps` then looks at the
// node, and says whether it really could (QUEUE-WAKE): a local filter now passes it, or a tally's count there is new.
// It asks only the filter that gave the hint. If it asked the others too, one of them could keep the class parked, and
// nothing would be watching for that refusal to end. So a class may still be woken in vain.
struct WakeHint {
  Reads reads;
  std::function<bool(const State&, Slot)> helps = [](const State& /*state*/, Slot /*node*/) { return true; };
};

// A rule's table has a byte for each node if that is enough.
using Values = std::variant<const PerNode<std::uint8_t>*, const PerNode<std::int64_t>*>;

struct Question;  // About a node with some pods added or taken off: see what_if.hpp.

// A filter and a score, for one class. binding/ makes these from the rules.
struct Filter {
  std::string_view name;
  bool joins_previous;
  Values reasons{};
  std::function<std::string(int bit)> text{};
  std::function<std::vector<WakeHint>()> wake_hints{};
  std::function<Reasons(Question&)> ask{};
  const std::vector<const Tally*>* tallies = &kEmpty<std::vector<const Tally*>>;

  Reasons reasons_at(Slot node) const {
    return std::visit([&](const auto* of) -> Reasons { return (*of)(node); }, reasons);
  }

  // Takes out of a block's `nodes` those that it refuses for one of `which` reasons. Returns the reasons that it found.
  Reasons remove_refused(std::size_t b, Reasons which, Block<std::uint8_t>& nodes) const {
    return std::visit([&](const auto* of) { return remove_with_reasons((*of)[b], which, nodes); }, reasons);
  }
  // The same in every block.
  Reasons remove_refused(Reasons which, NodeSet& nodes) const {
    Reasons found = 0;
    for (std::size_t b = 0; b < nodes.size(); ++b) found |= remove_refused(b, which, nodes[b]);
    return found;
  }
};

struct Score {
  std::string_view name;
  int weight;
  Values points;
};

// A table that one class makes from other tables, with no look at the nodes themselves: a tally rule's results, a
// score's points once they are scaled, or the feasible nodes.
template <class Value>
class Combined : public Table {
 public:
  PerNode<Value> values;

  std::size_t bytes() const override { return 500 + bytes_of(values); }  // With a guess at its other members.

  // A block that comes out as it was is not stamped, so a change that makes no difference goes no further.
  void store(std::size_t b, const Block<Value>& block, const State& state) {
    if (overwrite(values[b], block)) stamp(b, state);
  }

 private:
  // Each returns whether a figure has moved. A range is known to have moved only once the blocks are combined.
  virtual bool update_figures(const State& /*state*/) { return false; }
  virtual bool combine(const Blocks& blocks, const State& state) = 0;

  void redo(const State& state) override {
    values.resize(state.blocks());
    Blocks stale = stale_blocks(state);
    if (stale.empty()) return;
    if (update_figures(state)) stale = numbers_below(state.blocks());
    const bool range_moved = combine(stale, state);
    if (range_moved && stale.size() < state.blocks()) combine(numbers_below(state.blocks()), state);
  }
};

// 1 for each node that no filter refuses.
struct Feasible : Combined<std::uint8_t> {
  std::vector<Filter> filters;  // Those that do not abstain, in the profile's order.

  bool combine(const Blocks& blocks, const State& state) override {
    vectorised([&, &present = state.values<Present>()] {
      for (const std::size_t b : blocks) {
        Block<std::uint8_t> nodes = present.block(b);
        for (const Filter& filter : filters) filter.remove_refused(b, kAllReasons, nodes);
        store(b, nodes, state);
      }
    });
    return false;
  }
};

class Ranking : public Table {
 public:
  explicit Ranking(const NameOrder& by_name) : order(add_input(by_name)) {}

  // The pod's own node, if that fits (NOMINATE-FIRST). Otherwise the highest-scoring, and the first by name of equals.
  std::optional<Slot> best() const {
    if (own_node && feasible->values(*own_node) != 0) return own_node;
    const auto best = std::ranges::min_element(best_);
    if (best == best_.end() || *best == Candidate{}) return std::nullopt;
    return order.nodes[best->rank];
  }

  // Before a node can fit, one must join, or some node's first refusal must end. So these are the hints of the filters
  // that refuse first, and of no others (QUEUE-WAKE).
  std::vector<WakeHint> wake_hints(const State& state) const {
    std::vector<WakeHint> hints{{{read_of<Present>(kGrew)}}};
    NodeSet left = state.present_nodes();
    for (const Filter& filter : feasible->filters) {
      if (filter.remove_refused(kAllReasons, left) != 0) append(hints, filter.wake_hints());
    }
    return hints;
  }

  template <class Total = int>
  Block<Total> totals(std::size_t b) const {
    Block<Total> totals{};
    for (const Score& score : scores)
      std::visit([&](const auto* of) { add_weighted((*of)[b], score.weight, totals); }, score.points);
    return totals;
  }

  // The filters, in the order in which they report. What they say with a node's nominees on it comes first.
  virtual std::vector<Filter> reporting_order() const = 0;

  std::size_t bytes() const override {
    std::size_t bytes = bytes_of(best_);
    for (const auto& table : own_tables) bytes += table->bytes();
    return bytes;
  }

  const NameOrder& order;  // It breaks ties, and stamps every block when a node joins or leaves.
  const Feasible* feasible = nullptr;
  // The combined tables, each after its inputs. No other class shares them, so they are not in the cache.
  std::vector<std::unique_ptr<Table>> own_tables;
  std::vector<Score> scores;     // Those that do not abstain, in the profile's order.
  std::optional<Slot> own_node;  // That the pod is nominated to, if it is present.

 protected:
  std::string_view nominated_;     // Its name.
  int max_score_ = kMaxScore;      // More, if the pod brings larger weights.
  bool totals_are_small_ = false;  // They fit in 16 bits, and so twice as many fit in a vector.

 private:
  void redo(const State& state) override {
    if (!nominated_.empty()) own_node = order.find(nominated_, state);
    for (const auto& table : own_tables) table->catch_up(state);
    best_.resize(state.blocks());
    vectorised([&, stale = stale_blocks(state)] {
      for (const std::size_t b : stale) {
        const auto best = [&](const auto& of) { return best_of(of, feasible->values[b], order.ranks[b], max_score_); };
        best_[b] = totals_are_small_ ? best(totals<std::int16_t>(b)) : best(totals(b));
        const bool out_of_range = -best_[b].negated_score > max_score_;  // best_of() counts a negative total as that.
        if (out_of_range) fatal("a feasible node's total score is not from 0 to 32767");
      }
    });
  }

  std::vector<Candidate> best_;  // By block.
};

}  // namespace ecache::core
