// The core with Kubernetes' profile, compiled once. Any thread may call anything: see core/scheduler.hpp.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/api.hpp"
#include "kube/object.hpp"

namespace ecache::kube {

// What lies behind a node's refusals for resources and taints. Amounts include CPU, memory and pods.
struct NodeLoad {
  Amounts allocatable, requested;
  Many<Taint> taints;
};

Amounts all_amounts(const Compute& compute, std::int64_t pods, Amounts other);

class Engine {
 public:
  using Result = Outcome<Pod, std::vector<Choice>>;

  explicit Engine(const Options& options = {});
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Adds, changes or deletes the object, as one write.
  Tick apply(const Object& object);
  Tick forget(const std::string& pod, const std::string& uid);

  Verdict verdict(const Pod& pod, Detail detail = Detail::kScores);
  std::map<std::string, NodeLoad> loads();  // By node.
  // Numbers the pods' classes from 0, as things stand.
  std::vector<std::size_t> classes(const std::vector<PodPtr>& pods);

  std::optional<Result> step();
  void work(Until until, const std::function<void(const Result&)>& report);
  void stop();

  std::vector<Pending<Pod>> pending();
  Stats stats();

 private:
  struct Core;
  std::unique_ptr<Core> core_;
};

// As kube-scheduler words it (RULE-MESSAGE).
std::string message(const Pod& pod, const Refusal& refusal);

}  // namespace ecache::kube
