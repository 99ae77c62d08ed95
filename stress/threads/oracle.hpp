// Judges what an engine did by the sequential model.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "kube/engine.hpp"
#include "stress/history.hpp"
#include "stress/threads/script.hpp"

namespace ecache::stress {

struct Forgot {
  kube::PodPtr pod;
};
struct Asked {
  kube::PodPtr pod;
  Verdict verdict;
};
// The two halves of an attempt.
struct Decided {
  kube::PodPtr pod;
  std::string node;
  std::shared_ptr<const Refusal> refusal;
  model::Names victims;
};
struct Committed {
  kube::PodPtr pod;
  std::string node;
  model::Names victims, outbid;
};
// Nothing is under way, and these pods wait, in this order.
struct Rested {
  std::vector<std::string> pending;
};
using Step = std::variant<ItemPtr, Forgot, Asked, Decided, Committed, Rested>;

// A value. Each history that it is shown goes on from the last.
class Oracle {
 public:
  explicit Oracle(Preempt preempt = Preempt::kNever) : preempt_(preempt), model_(preempt != Preempt::kNever) {}

  // Returns the first fault, if any.
  std::string check(const History<Step>& history, const Script& script);

 private:
  std::string judge(const ItemPtr& item);
  std::string judge(const Forgot& forgot);
  std::string judge(const Asked& asked);
  std::string judge(const Decided& decided);
  std::string judge(const Committed& committed);
  std::string judge(const Rested& rested);

  const Script* script_ = nullptr;
  Preempt preempt_;
  model::Model model_;
  std::map<std::string, kube::PodPtr> pods_;  // As last put.
  Tick tick_ = 0;
};

}  // namespace ecache::stress
