// Whom a pod that fits nowhere would evict (spec/preemption.md).
#include <algorithm>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

// Times are in UTC, so they sort as text. A pod that has not started is the newest.
std::string_view start_time(const Pod* pod) { return pod->started.empty() ? "9999" : std::string_view(pod->started); }

auto importance(const Pod* pod) { return std::tuple(-pod->priority, start_time(pod), std::string_view(pod->id)); }

// PREEMPT-RESOLVABLE, for a node that refuses the pod.
bool is_resolvable(const Question& question, const Host& host) {
  const Refusal refusal = first_refusal(question, host.node, host.pods).value();
  if (refusal.rule == "RULE-RESOURCES") return !outgrows(question.pod, host.node);
  if (refusal.rule == "RULE-SPREAD") return !refusal.reasons.front().ends_with("(missing required label)");
  return Names{"RULE-PORTS", "RULE-EXCLUSIVE", "RULE-ATTACH", "RULE-ANTI-AFFINITY", "RULE-REPELLED"}.contains(
      refusal.rule);
}

bool covers(const Budget& budget, const Pod& pod) {
  return budget.space == pod.space && !budget.selector.empty() && !pod.labels.empty() &&
         matches(budget.selector, pod.labels) && !budget.disrupted.contains(pod.name);
}

// PREEMPT-BUDGETS
std::set<const Pod*> protected_among(const Cluster& cluster, const Pods& by_importance) {
  std::set<const Pod*> overdrawing;
  for (const auto& [id, budget] : cluster.all<Budget>()) {
    std::int64_t left = budget->allowed;
    for (const Pod* pod : by_importance) {
      if (!covers(*budget, *pod)) continue;
      --left;
      if (left < 0) overdrawing.insert(pod);
    }
  }
  return overdrawing;
}

struct Candidate {
  std::string node;
  Pods victims{};  // By importance.
  std::int64_t protected_victims = 0;
};

// PREEMPT-VICTIMS
std::optional<Candidate> candidate(const Question& question, const Host& host) {
  Pods staying;
  Pods taken_off;
  for (const Pod* pod : host.pods) (pod->priority < question.pod.priority ? taken_off : staying).push_back(pod);
  if (taken_off.empty() || first_refusal(question, host.node, staying)) return std::nullopt;

  std::ranges::sort(taken_off, {}, importance);
  const std::set<const Pod*> guarded = protected_among(question.cluster, taken_off);
  std::ranges::stable_partition(taken_off, [&](const Pod* pod) { return guarded.contains(pod); });

  Candidate found{host.node.name};
  for (const Pod* pod : taken_off) {
    staying.push_back(pod);
    if (!first_refusal(question, host.node, staying)) continue;
    staying.pop_back();
    found.victims.push_back(pod);
    if (guarded.contains(pod)) ++found.protected_victims;
  }
  std::ranges::sort(found.victims, {}, importance);
  return found;
}

// The first four steps of PREEMPT-NODE. Less is better.
auto harm(const Candidate& candidate) {
  std::int64_t sum = 0;
  for (const Pod* victim : candidate.victims) sum += victim->priority + (std::int64_t{1} << 31);
  return std::tuple(candidate.protected_victims, candidate.victims.front()->priority, sum, candidate.victims.size());
}

bool is_better(const Candidate& one, const Candidate& other) {
  if (harm(one) != harm(other)) return harm(one) < harm(other);
  return start_time(one.victims.front()) > start_time(other.victims.front());
}

}  // namespace

bool waits_for_victims(const Question& question) {
  const auto is_leaving = [&](const Pod* other) { return other->leaving && other->priority < question.pod.priority; };
  return std::ranges::any_of(question.hosts, [&](const Host& host) {
    return host.node.name == question.pod.nominated && is_resolvable(question, host) &&
           std::ranges::any_of(host.pods, is_leaving);
  });
}

std::optional<Preemption> choose_victims(const Question& question) {
  std::optional<Candidate> best;
  for (const Host& host : question.hosts) {  // By name.
    if (!is_resolvable(question, host)) continue;
    const std::optional<Candidate> next = candidate(question, host);
    if (next && (!best || is_better(*next, *best))) best = next;
  }
  if (!best) return std::nullopt;
  Preemption chosen{best->node, {}};
  for (const Pod* victim : best->victims) chosen.victims.insert(victim->id);
  return chosen;
}

}  // namespace ecache::model
