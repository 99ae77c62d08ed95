// Whether a judge, one call at a time, could have done what concurrent calls did (PROMISE-LINEAR).
// Each result names the tick that it claims to be true for, so there is one order to check and none to search for.
#pragma once

#include <tuple>

#include "kit/parts/words.hpp"

namespace ecache::kit {

// Each history that it is shown goes on from the last.
class Oracle {
 public:
  explicit Oracle(std::unique_ptr<Judge> judge) : judge_(std::move(judge)) {}

  // Returns the first fault, if any, in one line. Further lines have the writes that led to it, since no seed fixes how
  // real threads interleave.
  std::string check(const History& history, const Script& script = {}) {
    if (script.preface) judge_->write(*script.preface);
    std::vector<const Call*> order(history.size());
    std::ranges::transform(history, order.begin(), [](const Call& call) { return &call; });
    std::ranges::sort(order, {}, [](const Call* call) { return std::tuple(call->tick, !call->writes, call->called); });
    Moment latest = 0;
    for (const Call* call : order) {
      tick_ += call->writes ? 1 : 0;
      latest = std::max(latest, call->called);
      const std::string fault = fault_of(*call, latest);
      if (!fault.empty()) return "at tick " + std::to_string(call->tick) + ": " + fault + writes_so_far(order);
    }
    return {};
  }

 private:
  std::string fault_of(const Call& call, Moment latest) {
    if (call.tick != tick_) return "a tick is missing or repeated";
    if (call.returned < latest) return "a call returned before one that it follows was made";
    return std::visit([this](const auto& known) { return this->judge(known); }, call.step);
  }

  std::string writes_so_far(const std::vector<const Call*>& order) const {
    std::string text;
    for (const Call* call : order) {
      if (!call->writes || call->tick > tick_) continue;
      const auto* item = std::get_if<ItemPtr>(&call->step);
      text += "\n" + words(*call) + (item != nullptr && (*item)->text ? ": " + *(*item)->text : "");
    }
    return text;
  }

  std::string judge(const ItemPtr& item) {
    judge_->write(*item);
    return {};
  }

  std::string judge(const Forgot& forgot) {
    judge_->forget(*forgot.pod);
    return {};
  }

  std::string judge(const Asked& asked) {
    const auto& [pod, verdict] = asked;
    const Answer expected = judge_->verdict(*pod);
    const Answer actual = answer_of(verdict, verdict.refusal ? judge_->message(*pod, *verdict.refusal) : "");
    return actual == expected ? "" : pod->name + " got the verdict " + text_of(actual) + ", not " + text_of(expected);
  }

  std::string judge(const Decided& decided) {
    const auto& [pod, node, refusal, victims] = decided;
    const Answer expected = judge_->verdict(*pod);
    // Of equal scores it finds the first, and they are in the order of names.
    const auto best = std::ranges::max_element(expected.scores, {}, [](const auto& score) { return score.second; });
    const std::string right_node = best != expected.scores.end() ? best->first : expected.nominated;
    const std::string right_message = right_node.empty() ? expected.message : "";
    const std::string message = refusal ? judge_->message(*pod, *refusal) : "";
    if (node == right_node && victims == expected.victims && message == right_message) return {};
    return pod->name + " got the decision [" + node + text_of(victims) + message + "] from " + text_of(expected);
  }

  std::string judge(const Committed& committed) {
    const auto& [pod, node, victims, outbid, decided] = committed;
    if (!victims.empty() && outbid != judge_->outbid(*pod, node)) return pod->name + " outbid the wrong pods";
    // A judge evicts only pods that are still on the node, so no victim can be taken twice.
    if (judge_->commit(*pod, node, victims)) return {};
    return pod->name + " could not be bound to " + node + text_of(victims);
  }

  static std::string judge(const Conflicted& /*conflicted*/) { return {}; }

  std::string judge(const Listed& listed) {
    const std::vector<PodPtr> pending = judge_->pending();
    if (listed.pending != names_of(pending)) return "the queue differs from the judge's " + list_of(names_of(pending));
    if (!listed.at_rest) return {};
    for (const PodPtr& pod : pending) {
      const Answer answer = judge_->verdict(*pod);
      if (!answer.scores.empty()) return pod->name + " fits, and still waits";
      if (!answer.nominated.empty()) return pod->name + " can preempt, and still waits";
    }
    return {};
  }

  std::string judge(const Looked& looked) {
    const Names nodes = judge_->nodes();
    return looked.nodes == nodes ? "" : "a snapshot differs from the judge's " + list_of(nodes);
  }

  std::string judge(const Alike& alike) {
    const bool same = judge_->verdict(*alike.one).scores == judge_->verdict(*alike.other).scores;
    return same ? "" : "pods of one class have different verdicts";
  }

  std::unique_ptr<Judge> judge_;
  Tick tick_ = 0;
};

}  // namespace ecache::kit
