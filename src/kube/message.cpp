// Why a pod is pending, in kube-scheduler's words.
#include <fmt/format.h>

#include "kube/engine.hpp"
#include "rules/filters/claims.hpp"
#include "rules/filters/pinned.hpp"

namespace ecache::kube {

std::string message(const Pod& pod, const Refusal& refusal) {
  if (pod.hold) return *pod.hold;
  if (refusal.nodes == 0) return "no nodes available to schedule pods";
  std::vector<std::string> parts;
  for (const auto& [rule, text, nodes] : refusal.reasons) {
    const bool whole_pod = rule == PinnedToNone::kName || rule == UsableClaims::kName;
    parts.push_back(whole_pod ? text : fmt::format("{} {}", nodes, text));
  }
  std::ranges::sort(parts);
  return fmt::format("0/{} nodes are available: {}.", refusal.nodes, fmt::join(parts, ", "));
}

}  // namespace ecache::kube
