// Which domain each node is in, for one topology. All tallies over that topology share it.
#pragma once

#include "core/containers/groups.hpp"
#include "core/rule.hpp"
#include "core/table.hpp"

namespace ecache::core {

class Domains : public Table {
 public:
  Groups groups;  // Each node's domain, as a number. It is 0 for a node that is in none.
  NodeSet labelled;

  using Table::Table;
  std::size_t bytes() const override { return groups.bytes() + bytes_of(labelled); }

 private:
  virtual Domain domain_of(const State& state, Slot node) const = 0;

  std::size_t redo(const State& state) override {
    labelled.resize(state.blocks());
    for (const Slot node : stale_nodes(state)) {
      const Domain domain = state.present(node) ? domain_of(state, node) : Domain{};
      groups.move(node, domain.name);
      labelled(node) = domain.name && domain.labelled ? 1 : 0;
      stamps_.stamp(node / kBlock, state.revision);
    }
    return 0;
  }
};

}  // namespace ecache::core
