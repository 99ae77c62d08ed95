#include "stress/threads/oracle.hpp"

namespace ecache::stress {
namespace {

std::string text_of(const model::Names& victims) {
  std::string text;
  for (const std::string& victim : victims) text += " -" + victim;
  return text;
}

std::string text_of(const model::Verdict& verdict) {
  std::string text = verdict.message;
  for (const auto& [node, score] : verdict.scores) text += node + "=" + std::to_string(score) + " ";
  if (verdict.preempts) text += " " + verdict.preempts->node + text_of(verdict.preempts->victims);
  return "[" + text + "]";
}

// No seed fixes how threads interleave, so a fault comes with the writes that led to it.
std::string writes_until(const History<Step>& history, Tick last) {
  std::map<Tick, std::string> lines;
  for (const Call<Step>& call : history) {
    if (!call.writes || call.tick > last) continue;
    std::string& line = lines[call.tick];
    if (const auto* forgot = std::get_if<Forgot>(&call.step)) line = "forget " + forgot->pod->name;
    if (const auto* bound = std::get_if<Committed>(&call.step)) {
      line = "commit " + bound->pod->name + " " + bound->node + text_of(bound->victims);
    }
    if (const auto* item = std::get_if<ItemPtr>(&call.step)) {
      const auto& [key, deleted, real, modelled, text] = **item;
      if (deleted) {
        line = "delete " + key;
      } else {
        line = text ? *text : "put " + real.name + " on=" + real.pod()->node + " nominated=" + real.pod()->nominated;
      }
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
  model::Verdict actual{{verdict.scores.begin(), verdict.scores.end()},
                        verdict.refusal ? kube::message(*pod, *verdict.refusal) : ""};
  if (!verdict.nominated.empty())
    actual.preempts = {verdict.nominated, {verdict.victims.begin(), verdict.victims.end()}};
  return actual == expected ? "" : pod->name + " got the verdict " + text_of(actual) + ", not " + text_of(expected);
}

std::string Oracle::judge(const Decided& decided) {
  const auto& [pod, node, refusal, victims] = decided;
  const model::Verdict expected = model_.verdict(*script_->modelled.at(pod.get()));
  const std::string message = refusal ? kube::message(*pod, *refusal) : "";
  const model::Preemption right = expected.preempts.value_or(model::Preemption{best_of(expected.scores), {}});
  if (right == model::Preemption{node, victims} && message == (expected.preempts ? "" : expected.message)) return {};
  return pod->name + " got the decision [" + node + text_of(victims) + message + "] from " + text_of(expected);
}

std::string Oracle::judge(const Committed& committed) {
  const auto& [pod, node, victims, outbid] = committed;
  const kube::PodPtr& held = pods_[pod->name];
  std::string fault = pod->name + " could not be bound to " + node + text_of(victims);
  if (!held || *held != *pod) return fault;
  if (victims.empty()) return model_.assume(pod->name, node) ? "" : fault;
  if (outbid != model_.outbid(*script_->modelled.at(pod.get()), node)) return pod->name + " outbid the wrong pods";
  // The model evicts only pods that are still on the node, so no victim can be taken twice.
  const model::Preemption choice{node, victims};
  const bool valid = preempt_ == Preempt::kEvict ? model_.evict(pod->name, choice) : model_.nominate(pod->name, choice);
  return valid ? "" : fault;
}

std::string Oracle::judge(const Rested& rested) {
  if (rested.pending != model_.pending()) return "the queue differs from the model's";
  for (const std::string& pod : rested.pending) {
    const model::Verdict verdict = model_.verdict(pod);
    if (!verdict.scores.empty()) return pod + " fits, and still waits";
    if (verdict.preempts) return pod + " can preempt, and still waits";
  }
  return {};
}

}  // namespace ecache::stress
