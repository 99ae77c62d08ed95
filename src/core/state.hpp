// The cluster at one revision: each facet's values, and when each of them last changed.
//
// That time is a stamp. Whoever computed something at revision r finds what to redo by looking for stamps above r:
// first the facet's own, then those of its blocks of nodes, then those of single nodes. So a writer need not know who
// has read what it changes, and a reader may be any distance behind.
//
// Invariants:
// - A value never changes without its stamps rising to a new revision.
// - A copy is cheap, and is not affected by edits to the original.
//
// A state may also be a layer over another, for what_if.hpp. It then has only what was edited in it, and no stamps.
#pragma once

#include <vector>

#include "core/binding/facets.hpp"
#include "core/containers/stamps.hpp"

namespace ecache::core {

// Topics come and go without end, so they share a fixed number of stamps, one for each bucket (PROMISE-BOUNDED).
inline Topic bucket_of(Topic topic) { return topic == kAnyTopic ? kAnyTopic : 1 + (topic >> 1U) % (128 * kBlock - 1); }

class State {
 public:
  State() = default;
  // A layer, for filters that have these reads.
  State(const State& under, const Reads& wanted) : nodes(under.nodes), under_(&under) {
    for (const Read& read : wanted) at_growing(facets_, read.facet).wanted = true;
  }
  bool is_layer() const { return under_ != nullptr; }
  bool wants(const Read& read) const { return !is_layer() || facet(read).wanted; }
  // A facet shows its own values only if it was edited in this round, so the next round sees through to `under`.
  void drop_edits() { ++round_; }

  template <class F>
  [[gnu::always_inline]] const StorageOf<F>& values() const {
    const Read read = read_of<F>();
    const State& source = is_layer() && facet(read).edited_in != round_ ? *under_ : *this;
    return source.facet(read).values.template as<StorageOf<F>>();
  }
  template <class F>
  decltype(auto) get(const typename F::Key& key) const {
    return values<F>()[key];
  }
  bool present(Slot node) const { return get<Present>(node) != 0; }
  NodeSet present_nodes() const { return values<Present>().first_blocks(blocks()); }
  std::size_t blocks() const { return (slots + kBlock - 1) / kBlock; }

  // When what is read last changed, in each block.
  const Stamps& stamps(const Read& read) const {
    const Facet& of = facet(read);
    return read.per_node && read.topic != kAnyTopic ? of.by_topic[bucket_of(read.topic)] : of.blocks;
  }

  // When each cell of one block last changed, on whatever topic.
  const Stamps& cell_stamps(const Read& read, std::size_t b) const {
    const std::vector<Stamps>& cells = *facet(read).cells;
    return b < cells.size() ? cells[b] : kEmpty<Stamps>;
  }

  // Whether any read's facet has moved in its direction, and has changed on its topic. Those may have been two
  // different changes, so it may say yes when it need not. It never says a wrong no.
  bool changed_since(Revision since, const Reads& reads) const {
    return std::ranges::any_of(reads, [&](const Read& read) {
      return facet(read).moved[read.direction] > since && stamps(read).latest() > since;
    });
  }

  // Whether a node facet has changed on this node, or a cluster facet has changed at all.
  bool changed_on(Slot node, Revision since, const Reads& reads) const {
    return std::ranges::any_of(reads, [&](const Read& read) {
      if (!read.per_node) return stamps(read).latest() > since;
      return cell_stamps(read, node / kBlock).of(node % kBlock) > since;
    });
  }

  // Appends the cells that have changed. A node facet has a cell for each node, and a cluster facet for each bucket.
  void append_changed(const Read& read, Revision since, std::vector<Slot>& cells) const {
    stamps(read).each_newer(since, [&](std::size_t b) {
      cell_stamps(read, b).each_newer(since, [&](std::size_t i) { cells.push_back(b * kBlock + i); });
    });
  }

  // For the editor, which then calls record() if it has changed anything.
  template <class F>
  StorageOf<F>& values_to_edit(const typename F::Key& key) {
    Facet& of = at_growing(facets_, read_of<F>().facet);
    auto& values = of.values.template edit_as<StorageOf<F>>();
    if (is_layer() && std::exchange(of.edited_in, round_) != round_) values.lay_over(under_->values<F>(), key);
    return values;
  }

  void record(const Change& change) {
    ++revision;
    Facet& of = at_growing(facets_, change.facet);
    const Slot cell = change.per_node ? change.node : bucket_of(change.topic);
    const auto stamp_block = [&](Stamps& blocks) { blocks.stamp(cell / kBlock, revision); };
    at_growing(of.cells.edit(), cell / kBlock).stamp(cell % kBlock, revision);
    stamp_block(of.blocks);
    if (change.per_node && change.topic != kAnyTopic) of.by_topic.update(bucket_of(change.topic), stamp_block);
    of.moved[kChanged] = revision;
    if ((change.direction & kGrew) != 0) of.moved[kGrew] = revision;
    if ((change.direction & kShrank) != 0) of.moved[kShrank] = revision;
  }

  Revision revision = 0;
  Tick tick = 0;
  std::size_t nodes = 0;              // That are present.
  std::size_t slots = 0;              // Every node's slot is below this.
  Preempt preempt = Preempt::kNever;  // The option, since keys depend on it.

 private:
  struct Facet {
    AnyCow values;
    Cow<std::vector<Stamps>> cells;  // By block.
    Stamps blocks;
    Map<Topic, Stamps> by_topic;
    std::array<Revision, 4> moved{};  // By direction.
    std::uint64_t edited_in = 0;      // In a layer.
    bool wanted = false;              // In a layer.
  };

  const Facet& facet(const Read& read) const {
    return read.facet < facets_.size() ? facets_[read.facet] : kEmpty<Facet>;
  }

  std::vector<Facet> facets_;  // By number.
  const State* under_ = nullptr;
  std::uint64_t round_ = 1;
};

}  // namespace ecache::core
