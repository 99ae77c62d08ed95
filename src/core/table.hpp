// A table has a value for each node, computed from facets and from other tables: its inputs. All that the cache keeps
// is tables, and there is one way in which they go stale. A table is true for a revision. It catches up by redoing
// what its facets and inputs have stamped since, and it stamps what it redid, for the tables that use it in turn.
//
// Invariants:
// - A table's inputs have caught up before it does, and with the same state.
// - A table never goes back to an earlier revision.
// - One thread at a time catches a table up, and any number may read it in between. The cache sees to that.
#pragma once

#include <algorithm>
#include <vector>

#include "core/binding/view.hpp"
#include "core/containers/watchers.hpp"
#include "core/state.hpp"

namespace ecache::core {

class Table {
 public:
  // Every table reads Present: it grows with the cluster, and works out nothing for an absent node.
  explicit Table(Reads reads = {}) : reads_(std::move(reads)) {
    reads_.push_back(read_of<Present>());
    widen(reads_);
  }
  virtual ~Table() = default;

  bool is_stale(const State& state) const { return changed_since(revision_, state); }

  // Returns how many evaluations it took.
  std::size_t catch_up(const State& state) {
    assert(revision_ <= state.revision);
    redo(state);
    assert(std::ranges::none_of(inputs_, [&](const Table* input) { return input->is_stale(state); }));
    revision_ = state.revision;
    return std::exchange(evaluations_, 0);
  }

  const Stamps& stamps() const { return stamps_; }
  virtual std::size_t bytes() const = 0;

  // While the table is being made. Returns the same.
  const auto& add_input(const auto& input) {
    inputs_.push_back(&input);
    return input;
  }

 protected:
  // Redoes the stale nodes or blocks. Whatever may now differ, it stamps in stamps_.
  virtual void redo(const State& state) = 0;

  // These nodes, and those on which a facet that it reads has changed, each once (INV-NODE).
  std::vector<Slot> stale_nodes(const State& state, std::vector<Slot> nodes = {}) const {
    if (revision_ == 0) return numbers_below(state.slots);
    for (const Read& read : reads_) {
      if (read.per_node) state.append_changed(read, revision_, nodes);
    }
    sort_unique(nodes);
    return nodes;
  }

  // The blocks in which a facet that it reads has changed, or an input has.
  Blocks stale_blocks(const State& state) const {
    if (revision_ == 0) return numbers_below(state.blocks());
    NewerBlocks stale(revision_, state.blocks());
    for (const Read& read : reads_) stale.add(read.per_node ? state.stamps(read) : kEmpty<Stamps>);
    for (const Table* input : inputs_) stale.add(input->stamps_);
    return stale.list();
  }

  // The users of a new table are new too, and will do every block whatever its stamp.
  void stamp(std::size_t b, const State& state) {
    if (revision_ != 0) stamps_.stamp(b, state.revision);
  }

  bool has_changed(const Table& input) const { return input.stamps_.latest() > revision_; }

  Reads reads_;
  Revision revision_ = 0;  // A new table is true for the empty cluster.
  Stamps stamps_;
  std::size_t evaluations_ = 0;  // redo() counts them here.

 private:
  // It looks at the inputs' reads and not at their contents, so it may be asked while another thread catches them up.
  bool changed_since(Revision since, const State& state) const {
    const auto changed = [&](const Table* input) { return input->changed_since(since, state); };
    return state.changed_since(since, reads_) || std::ranges::any_of(inputs_, changed);
  }

  std::vector<const Table*> inputs_;
};

// The results of one rule, for one key. A result comes from its node's facets, and from objects that the rule looks up.
template <class Value>
class Results : public Table {
 public:
  PerNode<Value> values;

  using Table::Table;
  std::size_t bytes() const override { return bytes_of(values, watches_) + looked_up_.bytes(); }

 protected:
  // Runs the rule on a node, and notes each object that it looked up.
  virtual Value evaluate(const State& state, Slot node, Reads& objects) = 0;

  void redo_nodes(const State& state, const std::vector<Slot>& nodes) {
    values.resize(state.blocks());
    Reads objects;
    for (const Slot node : nodes) {
      objects.clear();
      const bool present = state.present(node);
      values(node) = present ? evaluate(state, node, objects) : Value();
      evaluations_ += present ? 1 : 0;
      stamp(node / kBlock, state);
      for (Read& object : objects) object.topic = bucket_of(object.topic);
      if (node < watches_.size() || !objects.empty()) at_growing(watches_, node) = looked_up_.watch(node, objects);
    }
  }

  // Each node watches the objects that its result came from, by their buckets (INV-OBJECT).
  std::vector<Slot> nodes_whose_objects_changed(const State& state) {
    std::vector<Slot> nodes;
    const auto take = [&](Slot node) {
      nodes.push_back(node);
      watches_[node].reset();
    };
    for (const Read& read : reads_) {
      std::vector<Topic> buckets;
      if (!read.per_node) state.append_changed(read, revision_, buckets);
      for (const Topic bucket : buckets) looked_up_.each_hit({read.facet, false, kChanged, bucket}, take);
    }
    return nodes;
  }

 private:
  Watchers<Slot> looked_up_;
  std::vector<Watchers<Slot>::Watch> watches_;  // By node.
};

}  // namespace ecache::core
