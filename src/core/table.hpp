// A table holds something computed from the state, and catches up with a later state by redoing what changed.
// One thread at a time catches a table up; any number may read it in between. The cache sees to that.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/rule.hpp"

namespace ecache {

template <class State>
class Table {
 public:
  explicit Table(Mask facets) { follow({facets | State::template bits<Present>()}); }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table() = default;

  // The table is true for revision `since`, or is new if that is kNever. Returns how many evaluations it took.
  virtual std::size_t catch_up(const State& state, Revision since) = 0;
  virtual std::size_t bytes() const = 0;

  Mask facets() const { return facets_; }
  // When it last changed on nodes that the journal does not name.
  Revision widened() const { return widened_; }

 protected:
  void widen(const State& state) { widened_ = state.revision(); }

  void follow(const Read& read) {
    facets_ |= read.facets;
    if (read.topic == kAnyTopic) {
      whole_ |= read.facets;
    } else {
      topics_.push_back(read);
      marks_ |= mark_of(read.topic);
    }
  }
  void follow(const Table& input) {
    follow({input.whole_});
    for (const Read& read : input.topics_) follow(read);
  }

  bool follows(const Change& change) const {
    return (change.facets & whole_) != 0 || ((mark_of(change.topic) & marks_) != 0 && hit(topics_, change));
  }

  // Each node with a change since then that it follows, once (INV-NODE); all, if the journal has forgotten
  // (INV-BEHIND).
  const std::vector<Slot>& stale_nodes(const State& state, Revision since) {
    if (!state.journal().remembers(since)) {
      stale_.resize(state.slots());
      std::iota(stale_.begin(), stale_.end(), 0);
      return stale_;
    }
    if (stale_.size() > kBlock) stale_ = std::vector<Slot>();
    stale_.clear();
    seen_.resize(state.slots());
    state.journal().each_since(since, [&](const Change& change) {
      if (!follows(change) || change.node == kNoNode || seen_[change.node]) return;
      seen_[change.node] = true;
      stale_.push_back(change.node);
    });
    for (const Slot node : stale_) seen_[node] = false;
    return stale_;
  }

 private:
  Mask facets_ = 0, whole_ = 0;  // All that it follows, and that part which it follows on every topic.
  Reads topics_;
  std::uint64_t marks_ = 0;
  Revision widened_ = 0;
  std::vector<Slot> stale_;
  std::vector<bool> seen_;
};

// One local rule's results for one key, or one tally's counts, on every node.
template <class State, class Rule>
class Results final : public Table<State> {
  using NodeView = ViewOf<kJudge<Rule>>;
  using Result = std::invoke_result_t<decltype(kJudge<Rule>), typename Rule::Key, NodeView>;
  static constexpr Mask kFacets = State::reads(typename NodeView::Declaration{}) | State::template bits<Present>();
  static constexpr bool kNamesTopics = requires { &Rule::topics; };

 public:
  using Key = typename Rule::Key;
  using Value = std::conditional_t<std::is_same_v<Result, bool>, std::uint8_t, Result>;
  static constexpr bool kVerdicts = !requires { &Rule::count; };  // What a scheduler without a cache does not keep.
  static_assert(kVerdicts || NodeView::kOnlyNode, "a tally reads only the node");

  explicit Results(Key key) : Table<State>(kNamesTopics ? 0 : kFacets), key_(std::move(key)) {
    for (const Read& read : kNamesTopics ? reads(key_) : Reads()) this->follow(read);
  }

  // Of a topical facet, only the topics that the rule names, if it names any (INV-TOPIC).
  static Reads reads(const Key& key) {
    Reads reads;
    if constexpr (kNamesTopics) {
      for (const Topic topic : Rule::topics(key)) reads.push_back({kFacets & State::topical(), topic});
    }
    reads.push_back({reads.empty() ? kFacets : kFacets & ~State::topical()});
    return reads;
  }

  const Key& key() const { return key_; }
  const PerNode<Value>& values() const { return values_; }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(values_) + 96 * objects_.size(); }

  std::size_t catch_up(const State& state, Revision since) override {
    values_.resize(state.blocks());
    if constexpr (!NodeView::kOnlyNode) objects_.resize(state.slots());
    if (!state.journal().remembers(since)) return scan(state);
    std::size_t evaluations = 0;
    for (const Slot node : this->stale_nodes(state, since)) evaluations += evaluate(state, node);
    if constexpr (!NodeView::kOnlyNode) evaluations += follow_objects(state, since);
    return evaluations;
  }

 private:
  std::size_t evaluate(const State& state, Slot node) {
    Reads* log = NodeView::kOnlyNode ? nullptr : &objects_[node];
    if (log != nullptr) log->clear();
    if (!state.present(node)) return 0;
    values_(node) = kJudge<Rule>(key_, state.template view<NodeView>(node, log));
    return 1;
  }

  std::size_t scan(const State& state) {
    this->widen(state);
    if constexpr (NodeView::kOnlyNode) {
      const auto loops = [&] {
        const Key key = key_;  // Locals, so that the compiler knows that the results overwrite no input.
        for (std::size_t b = 0; b < values_.size(); ++b) {
          const NodeView first(state, b * kBlock);
          Block<Value> values;
          for (std::size_t i = 0; i < kBlock; ++i) values[i] = kJudge<Rule>(key, first + i);
          values_[b] = values;
        }
      };
      if constexpr (NodeView::kOnlyNumbers) vectorised(loops);
      if constexpr (!NodeView::kOnlyNumbers) loops();
    } else {
      for (Slot node = 0; node < state.slots(); ++node) evaluate(state, node);
    }
    return state.nodes();
  }

  // Evaluates the nodes whose result came from an object that changed (INV-OBJECT).
  std::size_t follow_objects(const State& state, Revision since) {
    std::vector<Change> changes;
    state.journal().each_since(since, [&](const Change& change) {
      if (change.node == kNoNode && (change.facets & this->facets()) != 0) changes.push_back(change);
    });
    if (changes.empty()) return 0;
    std::ranges::sort(changes, {}, &Change::topic);
    const auto changed = [&](const Read& read) {
      const auto named = std::ranges::equal_range(changes, read.topic, {}, &Change::topic);
      return read.topic == kAnyTopic || std::ranges::any_of(named, [&](const Change& c) { return read.hit_by(c); });
    };
    std::size_t evaluations = 0;
    for (Slot node = 0; node < objects_.size(); ++node) {
      if (std::ranges::any_of(objects_[node], changed)) evaluations += evaluate(state, node);
    }
    if (evaluations > 0) this->widen(state);
    return evaluations;
  }

  Key key_;
  PerNode<Value> values_;
  std::vector<Reads> objects_;  // By node: the objects that its result came from.
};

// Each node's position in the order of names, which breaks ties (INV-ORDER).
template <class State>
class Order final : public Table<State> {
 public:
  using Key = NoKey;
  static constexpr bool kVerdicts = false;

  explicit Order(Key /*none*/) : Table<State>(0) {}

  const Key& key() const { return kEmpty<Key>; }
  const std::vector<Slot>& by_name() const { return by_name_; }
  const Block<std::uint32_t>& positions(std::size_t b) const { return positions_[b]; }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(by_name_, positions_); }

  std::size_t catch_up(const State& state, Revision since) override {
    constexpr auto kOut = std::numeric_limits<std::uint32_t>::max();
    const auto name = [&](Slot node) -> const std::string& { return state.template get<Name>(node); };
    positions_.resize(state.blocks());
    std::vector<Slot> joined;
    for (const Slot node : this->stale_nodes(state, since)) {
      positions_(node) = kOut;
      if (state.present(node)) joined.push_back(node);
    }
    std::erase_if(by_name_, [&](Slot node) { return positions_(node) == kOut; });
    std::ranges::stable_sort(joined, {}, name);

    std::vector<Slot> merged;
    auto from = by_name_.begin();
    for (const Slot node : joined) {
      const auto to = std::ranges::lower_bound(from, by_name_.end(), name(node), {}, name);
      merged.insert(merged.end(), from, to);
      from = to;
      merged.push_back(node);
    }
    merged.insert(merged.end(), from, by_name_.end());
    by_name_ = std::move(merged);
    for (std::uint32_t position = 0; position < by_name_.size(); ++position) positions_(by_name_[position]) = position;
    this->widen(state);
    return 0;
  }

 private:
  std::vector<Slot> by_name_;
  PerNode<std::uint32_t> positions_;
};

}  // namespace ecache
