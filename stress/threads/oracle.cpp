#include "stress/threads/oracle.hpp"

#include <ranges>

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

std::string list_of(const auto& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " ") + name;
  return "[" + text + "]";
}

model::Verdict as_modelled(const Asked& asked) {
  const auto& [pod, verdict] = asked;
  model::Verdict modelled{{verdict.scores.begin(), verdict.scores.end()},
                          verdict.refusal ? kube::message(*pod, *verdict.refusal) : ""};
  if (!verdict.nominated.empty())
    modelled.preempts = {verdict.nominated, {verdict.victims.begin(), verdict.victims.end()}};
  return modelled;
}

std::string words(const ItemPtr& item) {
  std::string text = (item->deleted ? "delete " : "put ") + item->key;
  const kube::Pod* pod = item->real.pod();
  if (pod != nullptr && !pod->node.empty()) text += " on " + pod->node;
  if (pod != nullptr && !pod->nominated.empty()) text += " nominated to " + pod->nominated;
  return text;
}
std::string words(const Forgot& step) { return "forget " + step.pod->name; }
std::string words(const Asked& step) { return "verdict for " + step.pod->name + " " + text_of(as_modelled(step)); }
std::string words(const Decided& step) {
  return step.refusal ? "refuse " + step.pod->name : "choose " + step.node + " for " + step.pod->name;
}
std::string words(const Committed& step) {
  return "commit " + step.pod->name + " to " + step.node + text_of(step.victims);
}
std::string words(const Rested& step) { return "at rest, with the pending pods " + list_of(step.pending); }
std::string words(const Listed& step) { return "see the pending pods " + list_of(step.pending); }
std::string words(const Looked& step) { return "see the nodes " + list_of(step.nodes); }
std::string words(const Alike& step) { return "see one class for " + step.one->name + " and " + step.other->name; }

// No seed fixes how real threads interleave, so a fault comes with the writes that led to it.
std::string writes_until(const History<Step>& history, Tick last) {
  std::map<Tick, std::string> lines;
  for (const Call<Step>& call : history) {
    if (!call.writes || call.tick > last) continue;
    const auto* item = std::get_if<ItemPtr>(&call.step);
    lines[call.tick] = describe(call.step) + (item != nullptr && (*item)->text ? " " + *(*item)->text : "");
  }
  std::string text;
  for (const auto& [tick, line] : lines) text += "\n" + std::to_string(tick) + " " + line;
  return text;
}

}  // namespace

std::string describe(const Step& step) {
  return std::visit([](const auto& known) { return words(known); }, step);
}

std::string Oracle::check(const History<Step>& history, const Script& script) {
  script_ = &script;
  model_.apply("MODIFIED", script.configuration);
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
  const kube::PodPtr& pod = asked.pod;
  const model::Verdict expected = model_.verdict(*script_->modelled.at(pod.get()));
  const model::Verdict actual = as_modelled(asked);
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
  if (std::string fault = judge(Listed{rested.pending}); !fault.empty()) return fault;
  for (const std::string& pod : rested.pending) {
    const model::Verdict verdict = model_.verdict(pod);
    if (!verdict.scores.empty()) return pod + " fits, and still waits";
    if (verdict.preempts) return pod + " can preempt, and still waits";
  }
  return {};
}

std::string Oracle::judge(const Listed& listed) {
  return listed.pending == model_.pending() ? "" : "the queue differs from the model's " + list_of(model_.pending());
}

std::string Oracle::judge(const Looked& looked) {
  const auto names = std::views::keys(model_.cluster().all<model::Node>());
  return std::ranges::equal(looked.nodes, names) ? "" : "a snapshot differs from the model's " + list_of(names);
}

std::string Oracle::judge(const Alike& alike) {
  const auto scores = [&](const kube::PodPtr& pod) { return model_.verdict(*script_->modelled.at(pod.get())).scores; };
  return scores(alike.one) == scores(alike.other) ? "" : "pods of one class have different verdicts";
}

}  // namespace ecache::stress
