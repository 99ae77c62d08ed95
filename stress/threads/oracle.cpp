#include "stress/threads/oracle.hpp"

namespace ecache::stress {
namespace {

std::string text_of(const model::Verdict& verdict) {
  std::string text = verdict.message;
  for (const auto& [node, score] : verdict.scores) text += node + "=" + std::to_string(score) + " ";
  return "[" + text + "]";
}

// No seed fixes how threads interleave, so a fault comes with the writes that led to it.
std::string writes_until(const History<Step>& history, Tick last) {
  std::map<Tick, std::string> lines;
  for (const Call<Step>& call : history) {
    if (!call.writes || call.tick > last) continue;
    std::string& line = lines[call.tick];
    if (const auto* forgot = std::get_if<Forgot>(&call.step)) line = "forget " + forgot->pod->name;
    if (const auto* bound = std::get_if<Committed>(&call.step)) line = "assume " + bound->pod->name + " " + bound->node;
    if (const auto* item = std::get_if<ItemPtr>(&call.step)) {
      const auto& [key, deleted, real, modelled, text] = **item;
      line = deleted ? "delete " + key : text ? *text : "confirm " + real.name + " " + real.pod()->node;
    }
  }
  std::string text;
  for (const auto& [tick, line] : lines) text += "\n" + std::to_string(tick) + " " + line;
  return text;
}

}  // namespace

std::string Oracle::check(const History<Step>& history, const Script& script) {
  script_ = &script;
  const std::string fault = replay(history, tick_, [&](const Step& step) {
    return std::visit([&](const auto& known) { return this->judge(known); }, step);
  });
  return fault.empty() ? fault : fault + writes_until(history, tick_);
}

std::string Oracle::judge(const ItemPtr& item) {
  model_.apply(item->deleted ? "DELETED" : "MODIFIED", item->modelled);
  if (const auto* pod = std::get_if<kube::PodPtr>(&item->real.value)) pods_[item->real.name] = *pod;
  return {};
}

std::string Oracle::judge(const Forgot& forgot) {
  const kube::PodPtr& held = pods_[forgot.pod->name];
  if (held && held->uid == forgot.pod->uid) model_.forget(held->name);
  return {};
}

std::string Oracle::judge(const Asked& asked) {
  const auto& [pod, verdict] = asked;
  const model::Verdict expected = model_.verdict(*script_->modelled.at(pod.get()));
  const model::Verdict actual{{verdict.scores.begin(), verdict.scores.end()},
                              verdict.refusal ? kube::message(*pod, *verdict.refusal) : ""};
  return actual == expected ? "" : pod->name + " got the verdict " + text_of(actual) + ", not " + text_of(expected);
}

std::string Oracle::judge(const Decided& decided) {
  const auto& [pod, node, refusal] = decided;
  const model::Verdict expected = model_.verdict(*script_->modelled.at(pod.get()));
  const std::string message = refusal ? kube::message(*pod, *refusal) : "";
  if (node == best_of(expected.scores) && message == expected.message) return {};
  return pod->name + " got the decision [" + node + message + "] from " + text_of(expected);
}

std::string Oracle::judge(const Committed& committed) {
  const auto& [pod, node] = committed;
  const kube::PodPtr& held = pods_[pod->name];
  return held && *held == *pod && model_.assume(pod->name, node) ? "" : pod->name + " could not be bound to " + node;
}

std::string Oracle::judge(const Rested& rested) {
  if (rested.pending != model_.pending()) return "the queue differs from the model's";
  for (const std::string& pod : rested.pending) {
    if (!model_.verdict(pod).scores.empty()) return pod + " fits, and still waits";
  }
  return {};
}

}  // namespace ecache::stress
