// Each of our filters as a predicate: a function of one node.
#pragma once

#include <map>
#include <memory>
#include <typeindex>

#include "core/tally_part.hpp"
#include "rules/profile.hpp"
#include "stress/bench/baseline.hpp"

namespace ecache::bench {

using Cluster = StateOf<kube::Profile>;

// Gives parts and rankings their tables in one state. Like the core with its cache off, it keeps all but verdicts.
class Tables {
 public:
  void begin(const Cluster& state) {
    state_ = &state;
    needed_.clear();
    verdicts_.clear();
  }

  template <class T>
  const T& need(const typename T::Key& key) {
    std::vector<Held>& bucket = T::kVerdicts ? verdicts_ : kept_[{typeid(T), hash_of(key)}];
    auto held = T::kVerdicts ? bucket.end() : std::ranges::find_if(bucket, [&](const Held& other) {
      return static_cast<const T&>(*other.table).key() == key;
    });
    if (held == bucket.end()) held = bucket.insert(held, {std::make_unique<T>(key), kNever});
    const Revision since = std::exchange(held->revision, state_->revision());
    if (state_->changed_since(since, held->table->facets())) held->table->catch_up(*state_, since);
    needed_.push_back(held->table.get());
    return static_cast<const T&>(*held->table);
  }

  const std::vector<const Table<Cluster>*>& needed() const { return needed_; }

 private:
  struct Held {
    std::unique_ptr<Table<Cluster>> table;
    Revision revision;
  };

  const Cluster* state_ = nullptr;
  std::map<std::pair<std::type_index, std::size_t>, std::vector<Held>> kept_;
  std::vector<Held> verdicts_;
  std::vector<const Table<Cluster>*> needed_;
};

using Evaluate = std::function<Reasons(Slot)>;

// Walks the cluster until it meets a pod that the tally would count, on a node that is `wanted`.
bool any_pod(const kube::PodTally::Key& tally, const Cluster& state, const auto& wanted) {
  for (Slot node = 0; node < state.slots(); ++node) {
    if (kube::PodTally::count(tally, state.view<ViewOf<&kube::PodTally::count>>(node)) > 0 && wanted(node)) return true;
  }
  return false;
}

// The pod affinity filters ask only whether a domain has a matching pod, so a walk may stop at the first.
template <class Rule>
Evaluate walking(const typename Rule::Key& terms, const Cluster& state) {
  struct Walked {
    bool empty;
    bool all_terms_empty() const { return empty; }
  };
  const Walked totals{std::ranges::none_of(
      terms, [&](const auto& term) { return any_pod(term.tally, state, [](Slot /*node*/) { return true; }); })};
  return [&terms, &state, totals](Slot node) -> Reasons {
    for (const auto& term : terms) {
      const auto domain = [&](Slot of) {
        return kube::ByLabel::domain(term.topology, state.view<ViewOf<&kube::ByLabel::domain>>(of));
      };
      const Domain here = domain(node);
      const int sum = any_pod(term.tally, state, [&](Slot other) { return domain(other) == here; }) ? 1 : 0;
      if (const Reasons reasons = Rule::refuses(Rule::figure(term, totals), {here.name.has_value(), true, sum})) {
        return reasons;
      }
    }
    return 0;
  };
}

// Empty if the rule abstains.
template <class Rule>
Evaluate predicate(const auto& key, const Cluster& state, Tables& tables, bool tallies) {
  if constexpr (TallyRule<Rule>) {
    if (key.empty()) return {};
    if constexpr (std::is_same_v<typename Rule::Tally, kube::PodTally>) {
      if (!tallies) return walking<Rule>(key, state);
    }
    // From tallies, a vector pass over all nodes costs less than a few dozen look-ups, so a miss only reads its result.
    Part<Cluster, Rule> part(key, tables);
    part.update(state, {}, {});
    PerNode<std::uint8_t> reasons;
    reasons.resize(state.blocks());
    vectorised([&] {
      for (std::size_t b = 0; b < reasons.size(); ++b) reasons[b] = part.refusals(b);
    });
    return [reasons = std::move(reasons)](Slot node) -> Reasons { return reasons(node); };
  } else {
    if (!key) return {};
    return [&](Slot node) -> Reasons { return Rule::refuses(*key, state.view<ViewOf<&Rule::refuses>>(node)); };
  }
}

}  // namespace ecache::bench
