// kube-scheduler's default preemption: a pod may evict those of lower priority.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "rules/filters/anti_affinity.hpp"
#include "rules/filters/attach.hpp"
#include "rules/filters/exclusive.hpp"
#include "rules/filters/ports.hpp"
#include "rules/filters/resources.hpp"
#include "rules/filters/spread.hpp"
#include "rules/priorities.hpp"

namespace ecache::kube {

struct DefaultPreemption {
  static constexpr std::array kOptional{"protect", "is_leaving", "only_helps", "resolvable"};

  struct Key {
    // The highest priority that it may evict, of those that placed pods have. Its own would split classes for nothing.
    std::int64_t up_to;
    bool any_budgets, has_claims;
    Compute request;
    Interned<Amounts> other_requests;

    bool operator==(const Key&) const = default;
  };

  static std::optional<Key> key(const Pod& pod, View<PriorityTree, AnyBudgets> cluster) {
    if (!pod.preempts || pod.hold) return std::nullopt;
    const std::optional<std::int32_t> lower = highest_below(pod.priority, cluster);
    // A nominated pod tries even so, and loses its nomination when it finds no victims.
    if (!lower && pod.nominated.empty()) return std::nullopt;
    return Key{.up_to = lower ? *lower : INT64_MIN,
               .any_budgets = !cluster.get<AnyBudgets>({}).empty(),
               .has_claims = static_cast<bool>(pod.claims),
               .request = pod.request,
               .other_requests = pod.other_requests};
  }

  static bool may_evict(const Key& key, const Pod& victim) { return victim.priority <= key.up_to; }
  static bool is_leaving(const Pod& victim) { return victim.preempted; }
  // A victim may hold one of the pod's own disks, which then no longer comes free of the node's limit (RULE-ATTACH).
  static bool only_helps(const Key& key) { return !key.has_claims; }

  // PREEMPT-NODE: each field breaks the ties of those before it.
  struct Cost {
    int protected_victims = 0;
    std::int32_t highest_priority = INT32_MIN;
    std::int64_t priorities = 0;  // Each is counted from the lowest there is, so that one more victim never costs less.
    int victims = 0;
    std::int64_t seniority = INT64_MIN;  // The earliest start among the victims of highest priority, negated.

    auto operator<=>(const Cost&) const = default;
  };

  static Cost cost(std::span<const Victim<Pod>> victims) {
    Cost cost;
    for (const auto& [pod, is_protected] : victims) {
      cost.protected_victims += is_protected ? 1 : 0;
      cost.priorities += std::int64_t{pod->priority} - INT32_MIN;
      ++cost.victims;
      if (std::pair(pod->priority, -pod->started) < std::pair(cost.highest_priority, cost.seniority)) continue;
      cost.highest_priority = pod->priority;
      cost.seniority = -pod->started;
    }
    return cost;
  }

  // PREEMPT-BUDGETS: the most important pods use up each budget first, whether or not they end as victims.
  static void protect(const Key& key, std::span<Victim<Pod>> candidates, View<Budgets> cluster) {
    if (!key.any_budgets) return;
    std::vector<const Budget*> used;
    for (auto& [pod, is_protected] : candidates) {
      for (const Budget* budget : budgets_of(*pod, cluster)) {
        used.push_back(budget);
        if (std::ranges::count(used, budget) > budget->allowed) is_protected = true;
      }
    }
  }

  // PREEMPT-RESOLVABLE
  static bool resolvable(const Key& key, std::string_view rule, std::uint64_t reasons,
                         View<Capacity, OtherCapacity> node) {
    if (rule == Resources::kName || rule == OtherResources::kName) return fits_if_empty(key, node);
    if (rule == Spread::kName) return reasons == Spread::kSkewed;
    return rule == HostPorts::kName || rule == Exclusive::kName || rule == AttachLimits::kName ||
           rule == AntiAffinity::kName || rule == Repelled::kName;
  }

 private:
  // The budgets that the pod's eviction would draw on.
  static std::vector<const Budget*> budgets_of(const Pod& pod, View<Budgets> cluster) {
    std::vector<const Budget*> found;
    const auto search = [&](Topic anchor) {
      for (const Interned<Budget>& budget : cluster.get<Budgets>(budget_anchor(pod.space, anchor))) {
        const bool covers = budget->space == pod.space && matches(budget->selector, *pod.labels);
        if (covers && !contains(budget->disrupted, pod.name) && !contains(found, &*budget)) found.push_back(&*budget);
      }
    };
    if (pod.labels) search(kAnyTopic);  // kube-scheduler takes a pod with no labels to have no budget.
    for (const Label& label : *pod.labels) search(label.topic());
    return found;
  }

  static bool fits_if_empty(const Key& key, View<Capacity, OtherCapacity> node) {
    const Compute capacity = node.get<Capacity>().compute;
    if (key.request.cpu > capacity.cpu || key.request.memory > capacity.memory) return false;
    return std::ranges::all_of(*key.other_requests, [&](const Amount& request) {
      return request.value <= amount_of(*node.get<OtherCapacity>(), request.resource);
    });
  }
};

}  // namespace ecache::kube
