// Numbers the domains of one topology, for all the tallies over it. A node keeps its number while it stays put.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/table.hpp"

namespace ecache {

template <class State, class Topology>
class Partition final : public Table<State> {
  using NodeView = ViewOf<&Topology::domain>;
  static_assert(NodeView::kOnlyNode, "a topology reads only the node");

 public:
  using Key = typename Topology::Key;
  static constexpr bool kVerdicts = false;
  static constexpr std::uint32_t kNone = 0;  // The domain of the nodes that are in none.

  explicit Partition(Key key) : Table<State>(State::reads(typename NodeView::Declaration{})), key_(std::move(key)) {}

  const Key& key() const { return key_; }
  std::uint32_t domain(Slot node) const { return domains_(node); }
  bool labelled(Slot node) const { return labelled_(node) != 0; }
  std::size_t limit() const { return sizes_.size(); }
  bool each_alone() const { return ids_.size() == members_; }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(domains_, labelled_) + 100 * sizes_.size(); }

  std::size_t catch_up(const State& state, Revision since) override {
    domains_.resize(state.blocks());
    labelled_.resize(state.blocks());
    for (const Slot node : this->stale_nodes(state, since)) {
      const Domain domain =
          state.present(node) ? Topology::domain(key_, state.template view<NodeView>(node)) : Domain{};
      const std::uint32_t now = domain.name ? ids_.acquire(std::string(*domain.name)) + 1 : kNone;
      const std::uint32_t old = std::exchange(domains_(node), now);
      labelled_(node) = domain.name && domain.labelled ? 1 : 0;
      sizes_.resize(ids_.limit() + 1);
      if (now != kNone) ++sizes_[now], ++members_;
      if (old != kNone) --sizes_[old], --members_;
      if (old != kNone && sizes_[old] == 0) ids_.release(old - 1);
    }
    return 0;
  }

 private:
  Key key_;
  Ids ids_;
  PerNode<std::uint32_t> domains_;
  PerNode<std::uint8_t> labelled_;
  std::vector<std::uint32_t> sizes_{0};  // Nodes by domain.
  std::size_t members_ = 0;
};

}  // namespace ecache
