// The nodes that are present, sorted by name. A port may sort them all again, or compare names where scores are equal.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/table.hpp"

namespace ecache::core {

class NameOrder : public Table {
 public:
  std::vector<Slot> nodes;
  PerNode<std::uint32_t> ranks;  // Each node's index in `nodes`.

  using Table::Table;
  std::size_t bytes() const override { return bytes_of(nodes, ranks); }

  std::optional<Slot> find(std::string_view name, const State& state) const {
    const auto name_of = [&](Slot node) -> const std::string& { return state.get<Name>(node); };
    const auto found = std::ranges::lower_bound(nodes, name, {}, name_of);
    return found != nodes.end() && name_of(*found) == name ? std::optional(*found) : std::nullopt;
  }

 private:
  // A node that joins or leaves may change the rank of any other (INV-ORDER).
  void redo(const State& state) override {
    const auto name = [&](Slot node) -> const std::string& { return state.get<Name>(node); };
    const std::vector<Slot> changed = stale_nodes(state);
    const bool few = changed.size() <= kBlock;
    constexpr Slot kGone = ~Slot{0};
    ranks.resize(state.blocks());
    for (const Slot node : changed) {
      if (ranks(node) < nodes.size() && nodes[ranks(node)] == node) nodes[ranks(node)] = kGone;
    }
    std::erase(nodes, kGone);
    for (const Slot node : changed) {
      const auto place = few ? std::ranges::lower_bound(nodes, name(node), {}, name) : nodes.end();
      if (state.present(node)) nodes.insert(place, node);
    }
    if (!few && !std::ranges::is_sorted(nodes, {}, name)) std::ranges::sort(nodes, {}, name);
    for (std::uint32_t rank = 0; rank < nodes.size(); ++rank) ranks(nodes[rank]) = rank;
    stamps_.stamp_all(state.blocks(), state.revision);
  }
};

}  // namespace ecache::core
