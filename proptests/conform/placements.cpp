#include "proptests/conform/placements.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ecache::conform {

std::string first_that_fits(const model::Model& model) {
  for (const std::string& pod : model.pending()) {
    if (!model.verdict(pod).scores.empty()) return pod;
  }
  return "";
}

std::optional<Breach> check_fit(const model::Model& model, const model::Binding& binding) {
  if (!model.is_pending(binding.pod)) {
    return Breach{"COMMIT-POD", fmt::format("{} is placed, but is not pending", binding.pod)};
  }
  const model::Explanation why = model.explain(binding.pod);
  if (why.parts.contains(binding.node)) return std::nullopt;
  std::string cause = "there is no such node";
  if (!why.held_by.empty()) cause = fmt::format("{} holds the pod", why.held_by);
  if (why.refused_by.contains(binding.node)) cause = fmt::format("{} refuses it", why.refused_by.at(binding.node));
  return Breach{"PROMISE-COMMIT", fmt::format("{} is placed on {}, but {}", binding.pod, binding.node, cause)};
}

std::optional<Breach> follow_placements(model::Model& model, const std::vector<model::Binding>& placed,
                                        Freedom freedom) {
  std::vector<model::Model> snapshots;  // That a worker could have decided on, the latest first.
  for (const model::Binding& binding : placed) {
    if (auto breach = check_fit(model, binding)) return breach;

    const std::string first = freedom.any_order ? binding.pod : first_that_fits(model);
    if (first != binding.pod) {
      return Breach{"QUEUE-ORDER", fmt::format("{} is placed while {} comes before it, and fits", binding.pod, first)};
    }

    if (!freedom.any_order) snapshots.clear();
    snapshots.insert(snapshots.begin(), model);
    const auto was_best = [&](const model::Model& then) {
      return best_node(then.verdict(binding.pod)) == binding.node;
    };
    if (!freedom.fit_only && std::ranges::none_of(snapshots, was_best)) {
      return Breach{"PROMISE-COMMIT", fmt::format("{} is placed on {}, but its best node is {}", binding.pod,
                                                  binding.node, best_node(model.verdict(binding.pod)))};
    }
    model.assume(binding.pod, binding.node);
  }
  const std::string left = first_that_fits(model);
  if (left.empty()) return std::nullopt;
  return Breach{"PROMISE-WAKE",
                fmt::format("{} is left pending, but fits on {}", left, best_node(model.verdict(left)))};
}

}  // namespace ecache::conform
