// Judges what an engine did by the sequential model.
#pragma once

#include <map>
#include <set>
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
// The same, but attempts may be under way.
struct Listed {
  std::vector<std::string> pending;
};
// A snapshot had these nodes.
struct Looked {
  std::set<std::string> nodes;
};
// These two had equal keys.
struct Alike {
  kube::PodPtr one, other;
};
using Step = std::variant<ItemPtr, Forgot, Asked, Decided, Committed, Rested, Listed, Looked, Alike>;

// In a few words.
std::string describe(const Step& step);

// A value. Each history that it is shown goes on from the last.
class Oracle {
 public:
  explicit Oracle(Preempt preempt = Preempt::kNever) : preempt_(preempt), model_(preempt != Preempt::kNever) {}

  // Returns the first fault, if any, in one line. Further lines have the writes that led to it.
  std::string check(const History<Step>& history, const Script& script);

 private:
  std::string judge(const ItemPtr& item);
  std::string judge(const Forgot& forgot);
  std::string judge(const Asked& asked);
  std::string judge(const Decided& decided);
  std::string judge(const Committed& committed);
  std::string judge(const Rested& rested);
  std::string judge(const Listed& listed);
  std::string judge(const Looked& looked);
  std::string judge(const Alike& alike);

  const Script* script_ = nullptr;
  Preempt preempt_;
  model::Model model_;
  std::map<std::string, kube::PodPtr> pods_;  // As last put.
  Tick tick_ = 0;
};

}  // namespace ecache::stress
