// Each of our filters as a predicate: a function of one node.
#pragma once

#include <memory>
#include <vector>

#include "core/binding/parts.hpp"
#include "core/containers/lru.hpp"
#include "rules/profile.hpp"
#include "stress/bench/baseline.hpp"

namespace ecache::bench {

using core::State;

// Gives rules their tables, up to date with one state. It keeps what the core keeps with its cache off.
class Tables {
 public:
  struct Entry : core::Lru::Item {
    std::unique_ptr<core::Table> table;
    const core::Table* address = nullptr;  // The same, for add_rules().
  };

  void begin(const State& state) {
    state_ = &state;
    found.clear();
  }

  template <class T>
  const T& need(const typename T::Key& key, bool always_keep) {
    const std::size_t hash = hash_of(key);
    auto entry = kept_.find<Entry>(hash, [&](const Entry& other) { return core::is_table<T>(*other.table, key); });
    if (!entry) {
      entry = std::make_shared<Entry>();
      entry->hash = hash;
      entry->table = std::make_unique<T>(key);
      entry->address = entry->table.get();
      if (always_keep) kept_.add(entry);
    }
    if (entry->table->is_stale(*state_)) entry->table->catch_up(*state_);
    found.push_back(entry);
    return static_cast<const T&>(*entry->table);
  }

  std::vector<std::shared_ptr<Entry>> found;  // Since begin().

 private:
  const State* state_ = nullptr;
  core::Lru kept_;
};

// One of a rule's functions, on any node. The facets are found once a block, as in the core, and not once a node.
template <auto Function>
class OnNodes {
 public:
  explicit OnNodes(const State& state) {
    firsts_.reserve(state.blocks());
    for (std::size_t b = 0; b < state.blocks(); ++b) firsts_.emplace_back(state, b * core::kBlock);
  }

  auto operator()(const auto& key, Slot node) const {
    return Function(key, firsts_[node / core::kBlock] + node % core::kBlock);
  }

 private:
  std::vector<core::ViewOf<Function>> firsts_;
};

using Evaluate = std::function<Reasons(Slot)>;

// The pod affinity filters ask only whether a domain has a matching pod, so a walk may stop at the first.
template <class Rule>
Evaluate walking(const typename Rule::Key& terms, const State& state) {
  // Walks the cluster until it meets a pod that the term would count, on a node that is `wanted`.
  const auto any_pod = [&state, count = OnNodes<&kube::PodTally::count>(state)](const auto& term, const auto& wanted) {
    for (Slot node = 0; node < state.slots; ++node) {
      if (count(term.tally, node) > 0 && wanted(node)) return true;
    }
    return false;
  };
  struct Walked {
    bool empty;
    bool all_terms_empty() const { return empty; }
  };
  const Walked totals{
      std::ranges::none_of(terms, [&](const auto& term) { return any_pod(term, [](Slot /*node*/) { return true; }); })};
  return [&terms, any_pod, totals, domain = OnNodes<&kube::ByLabel::domain>(state)](Slot node) -> Reasons {
    for (const auto& term : terms) {
      const Domain here = domain(term.topology, node);
      const int sum = any_pod(term, [&](Slot other) { return domain(term.topology, other) == here; }) ? 1 : 0;
      if (const Reasons reasons = Rule::refuses(Rule::figure(term, totals), {here.name.has_value(), true, sum})) {
        return reasons;
      }
    }
    return 0;
  };
}

template <class Rule>
Evaluate predicate(const typename Rule::Key& key, const State& state, Tables& tables, bool tallies) {
  if constexpr (core::TallyRule<Rule>) {
    if constexpr (std::is_same_v<typename Rule::Tally, kube::PodTally>) {
      if (!tallies) return walking<Rule>(key, state);
    }
    // From tallies, a vector pass over all nodes costs less than a few dozen look-ups, so a miss only reads its result.
    core::Bound<Rule> rule(key, tables);
    rule.update_figures(state, {});
    core::PerNode<std::uint8_t> reasons(state.blocks());
    core::vectorised([&] {
      for (std::size_t b = 0; b < reasons.size(); ++b) reasons[b] = rule.reasons()[b];
    });
    return [reasons = std::move(reasons)](Slot node) -> Reasons { return reasons(node); };
  } else {
    return [&key, refuses = OnNodes<&Rule::refuses>(state)](Slot node) -> Reasons { return refuses(key, node); };
  }
}

}  // namespace ecache::bench
