// A sequential model of a scheduler. It is told of a run's writes in the order of their ticks, on one thread, and says
// what each answer should have been. Each pod that it is given is of the type that the script made.
#pragma once

#include <string>
#include <vector>

#include "kit/parts/script.hpp"

namespace ecache::kit {

// A verdict, with its refusal as text.
struct Answer {
  std::vector<std::pair<std::string, std::int64_t>> scores{};  // The feasible nodes, by name.
  std::string message{};                                       // If there are none.
  std::string nominated{};                                     // Where it can preempt,
  Names victims{};                                             // and whom.

  bool operator==(const Answer&) const = default;
};

inline std::string text_of(const Refusal& refusal) {
  std::string text = "none of " + std::to_string(refusal.nodes) + " nodes";
  for (const Refusal::Reason& reason : refusal.reasons) text += ", " + std::to_string(reason.nodes) + " " + reason.text;
  return text;
}

inline Answer answer_of(const Verdict& verdict, const std::string& message) {
  return {{verdict.scores.begin(), verdict.scores.end()},
          message,
          verdict.nominated,
          {verdict.victims.begin(), verdict.victims.end()}};
}

class Judge {
 public:
  virtual ~Judge() = default;

  virtual void write(const Item& item) = 0;
  virtual void forget(const PodBase& pod) = 0;
  // Does what a commit does: it assumes the pod, or evicts or nominates as the options say. False unless the pod is
  // pending just as it is given, each victim is on the node and may be evicted, and the pod fits there without them.
  virtual bool commit(const PodBase& pod, const std::string& node, const Names& victims) = 0;

  virtual Answer verdict(const PodBase& pod) = 0;
  // The engine's refusal, in the words of Answer::message.
  virtual std::string message(const PodBase& /*pod*/, const Refusal& refusal) { return text_of(refusal); }
  // The node's nominees that lose their room if the pod preempts there.
  virtual Names outbid(const PodBase& pod, const std::string& node) = 0;
  virtual std::vector<PodPtr> pending() = 0;  // In the order of the queue.
  virtual Names nodes() = 0;
};

}  // namespace ecache::kit
