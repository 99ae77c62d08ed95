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
  struct Entry : core::Lru<Entry>::Hook {
    std::unique_ptr<core::Table> table;
    std::vector<std::shared_ptr<Entry>> inputs;
  };

 public:
  using Kept = core::Lru<Entry>;

  Tables(Kept& kept, const State& state, bool user_is_kept = false)
      : kept_(kept), state_(state), user_is_kept_(user_is_kept) {}

  template <class T>
  const T& need(const typename T::Key& key, bool always_keep = false) {
    const std::size_t hash = hash_of(key);
    auto entry = kept_.find(hash, [&](const Entry& other) { return core::is_table<T>(*other.table, key); });
    if (!entry) {
      Tables inputs(kept_, state_, always_keep || user_is_kept_);
      entry = std::make_shared<Entry>();
      entry->hash = hash;
      entry->table = std::make_unique<T>(key, inputs);
      entry->inputs = std::move(inputs.found_);
      if (inputs.user_is_kept_) kept_.add(entry);
    }
    catch_up(*entry);
    found_.push_back(entry);
    return static_cast<const T&>(*entry->table);
  }

 private:
  void catch_up(Entry& entry) {
    if (!entry.table->is_stale(state_)) return;
    for (const auto& input : entry.inputs) catch_up(*input);
    entry.table->catch_up(state_);
  }

  Kept& kept_;
  const State& state_;
  bool user_is_kept_;
  std::vector<std::shared_ptr<Entry>> found_;  // Those that are not kept last as long as this does.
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
    bool were_all_empty() const { return empty; }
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
    core::ReasonsOf<Rule> table(key, tables);
    table.catch_up(state);
    return [reasons = std::move(table.values)](Slot node) -> Reasons { return reasons(node); };
  } else {
    return [&key, refuses = OnNodes<&Rule::refuses>(state)](Slot node) -> Reasons { return refuses(key, node); };
  }
}

}  // namespace ecache::bench
