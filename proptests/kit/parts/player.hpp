// Plays the steps of a story on one scheduler, and checks what can be checked without a second one.
#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "core/scheduler.hpp"
#include "kit/parts/fault.hpp"
#include "kit/parts/narrowing.hpp"

namespace ecache::kit {

inline std::string describe(const Verdict& verdict) {
  std::ostringstream out;
  for (const auto& [node, score] : verdict.scores) out << node << " scores " << score << "; ";
  for (const Refusal::Reason& reason : verdict.refusal.value_or(Refusal{}).reasons) {
    out << reason.nodes << ' ' << reason.text << "; ";
  }
  for (const std::string& victim : verdict.victims) out << "evicts " << victim << " from " << verdict.nominated << "; ";
  for (const auto& [node, detail] : verdict.details) {
    for (const std::string& reason : detail.reasons) out << node << ": " << reason << "; ";
    for (const auto& [rule, points] : detail.points) out << node << ": " << rule << ' ' << points << "; ";
  }
  return out.str();
}

inline bool is_blank(const std::string& text) { return text.find_first_not_of(" \t\r\n") == std::string::npos; }

// Each node must have a reason, and each reason some words.
inline void require_reasons(const std::string& pod, const Refusal& refusal) {
  std::size_t explained = 0;
  for (const auto& [rule, text, nodes] : refusal.reasons) {
    if (is_blank(text)) throw Fault("No reason: " + std::string(rule) + " refuses " + pod + " with an empty text.");
    explained += nodes;
  }
  if (explained < refusal.nodes) throw Fault("No reason: " + pod + " is refused, and some nodes do not say why.");
}

inline void require_reasons(const std::string& pod, const Verdict& verdict) {
  if (verdict.refusal) require_reasons(pod, *verdict.refusal);
  if (!verdict.refusal && verdict.scores.empty()) throw Fault("No reason: " + pod + " has no node, and no refusal.");
  const auto blank = [](const auto& node) { return std::ranges::any_of(node.second.reasons, is_blank); };
  const auto node = std::ranges::find_if(verdict.details, blank);
  if (node != verdict.details.end())
    throw Fault("No reason: " + node->first + " refuses " + pod + " with an empty text.");
}

// The calls that return a string return all that the scheduler answered.
template <class Profile>
class Player {
  using Pod = typename Profile::Pod;

 public:
  explicit Player(const Options& options) : scheduler(options), notes_refusals_(options.cache) {}

  std::string ask(const Pod& pod) { return describe(verdict(pod)); }

  // Works until idle. No pod that is left may fit, or find victims (PROMISE-WAKE).
  std::string schedule() {
    if (const auto ended = scheduler.inspect([&](const core::State& now) { return narrowings_.broken(now); })) {
      throw Fault("Lost wake-up: " + *ended +
                  ", and no change that it waits for has come. Look at its Grew, Shrank and topics, and at the "
                  "direction and topics of the write.");
    }
    std::string answers = work();
    parked_.clear();
    for (const auto& [pod, refusal] : scheduler.pending()) {
      const Verdict now = verdict(*pod);
      if (!now.refusal || !now.victims.empty()) throw lost_wake_up(*pod, refusal.get(), now);
      answers += pod->name + " waits: " + describe(now);
      // To wait for the cluster's first node tests no rule.
      if (now.refusal->nodes > 0 || std::is_same_v<typename Profile::Filters, List<>>) parked_.insert(pod);
    }
    return answers;
  }

  // Places copies of the pod until one is refused. That one is parked at the very limit of some rule, where random pods
  // seldom get. The copy before it is then removed, which must wake it, and another is left for later steps to wake.
  std::string fill_with(Pod pod) {
    constexpr int kMostCopies = 12;
    const std::string name = pod.name;
    pod.node.clear();
    const auto put_copy = [&] {
      pod.name = name + "-copy-" + std::to_string(++copies_);
      scheduler.put(std::make_shared<const Pod>(pod));
    };
    std::string answers, last_placed;
    put_copy();
    for (int i = 1; i < kMostCopies && !scheduler.verdict(pod).refusal; ++i) {
      answers += work();
      last_placed = pod.name;
      put_copy();
    }
    answers += schedule();
    if (last_placed.empty()) return answers;
    scheduler.remove(last_placed);
    answers += schedule();
    put_copy();
    return answers;
  }

  // The pods that count on some node, by name.
  std::vector<PodBase> placed() {
    std::vector<PodBase> pods;
    scheduler.inspect([&](const core::State& state) {
      for (Slot node = 0; node < state.slots; ++node) {
        for (const auto& pod : state.get<core::Placed>(node)) pods.push_back(*pod);
      }
    });
    std::ranges::sort(pods, {}, &PodBase::name);
    return pods;
  }

  void remove_every_pod() {
    for (const auto& waiting : scheduler.pending()) scheduler.remove(waiting.pod->name);
    for (const PodBase& pod : placed()) scheduler.remove(pod.name);
    copies_ = 0;
  }

  Scheduler<Profile> scheduler;
  std::size_t woken = 0;  // Pods that were parked, and later placed.

 private:
  Verdict verdict(const Pod& pod) {
    Verdict verdict = scheduler.verdict(pod, Detail::kRules);
    require_reasons(pod.name, verdict);
    if (notes_refusals_) scheduler.inspect([&](const core::State& now) { narrowings_.note(pod, now); });
    return verdict;
  }

  std::string work() {
    std::string answers;
    while (const auto outcome = scheduler.step()) {
      if (outcome->refusal) {
        require_reasons(outcome->pod->name, *outcome->refusal);
        continue;
      }
      if (!outcome->placed()) throw Fault("Inexact: the commit refused what the cache chose, so a rule is impure.");
      answers += outcome->pod->name + " on " + outcome->node + "; ";
      for (const auto& victim : outcome->victims) answers += "evicting " + victim->name + "; ";
      woken += parked_.erase(outcome->pod);
    }
    return answers;
  }

  static Fault lost_wake_up(const Pod& pod, const Refusal* refusal, const Verdict& now) {
    std::string text = "Lost wake-up: " + pod.name + " is parked, but " + (now.refusal ? "could preempt." : "fits.");
    for (const Refusal::Reason& reason : (refusal != nullptr ? *refusal : kEmpty<Refusal>).reasons) {
      text += "\n" + std::string(reason.rule) + " had refused it: " + reason.text;
    }
    return Fault{text};
  }

  bool notes_refusals_;  // Of two players with one story, one is enough.
  Narrowings<Profile> narrowings_;
  std::set<std::shared_ptr<const Pod>> parked_;
  int copies_ = 0;
};

}  // namespace ecache::kit
