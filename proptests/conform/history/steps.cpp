#include "proptests/conform/history/steps.hpp"

#include <fmt/core.h>

#include "proptests/conform/judge.hpp"
#include "proptests/model/replay.hpp"

namespace ecache::conform::history {
namespace {

std::string wrong_answer(const Ask& ask, const model::Model& state, bool fit_only) {
  const model::Verdict right = state.verdict(*ask.pod);
  const bool agrees = fit_only ? same_nodes(right, ask.answer) : right == ask.answer;
  return agrees ? "" : "the answer is " + model::answer_line(ask.pod->id, right);
}

std::string invalid(const model::Binding& binding, const model::Model& state) {
  const std::optional<Breach> breach = check_fit(state, binding);
  return breach ? breach->what : "";
}

std::string wrong_choice(const model::Binding& binding, const model::Model& state, bool fit_only) {
  if (std::string fault = invalid(binding, state); !fault.empty() || fit_only) return fault;
  const std::string best = model::best_node(state.verdict(binding.pod));
  return best == binding.node ? "" : "the best node is " + best;
}

std::string left_waiting(const Idle& idle, const model::Model& state) {
  const std::string pod = idle.pod.empty() ? first_that_fits(state) : idle.pod;
  if (!state.is_pending(pod)) return "";
  const std::string node = model::best_node(state.verdict(pod));
  return node.empty() ? "" : fmt::format("{} is pending, and fits on {}", pod, node);
}

}  // namespace

std::string History::objection(const Step& step, const model::Model& state) const {
  if (const auto* ask = std::get_if<Ask>(&step.action)) return wrong_answer(*ask, state, fit_only);
  if (const auto* choice = std::get_if<Choose>(&step.action)) return wrong_choice(*choice, state, fit_only);
  if (const auto* commit = std::get_if<Commit>(&step.action)) return invalid(*commit, state);
  if (const auto* idle = std::get_if<Idle>(&step.action)) return left_waiting(*idle, state);
  return "";
}

void perform(const Step& step, model::Model& state) {
  if (const auto* event = std::get_if<Apply>(&step.action)) {
    state.apply(event->deleted ? "DELETED" : "MODIFIED", event->object);
  } else if (const auto* commit = std::get_if<Commit>(&step.action)) {
    state.assume(commit->pod, commit->node);
  } else if (const auto* forget = std::get_if<Forget>(&step.action)) {
    model::forget(state, {{"pod", forget->pod}, {"uid", forget->uid}});
  }
}

}  // namespace ecache::conform::history
