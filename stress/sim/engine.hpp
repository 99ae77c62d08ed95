// The shipping core with Kubernetes' profile, on fibers. It is to the simulation what kube::Engine is to the commands,
// and like that one it is compiled apart, since that takes a minute.
#pragma once

#include <set>

#include "kube/engine.hpp"

namespace ecache::sim {

class Engine {
 public:
  using Result = kube::Engine::Result;

  explicit Engine(const Options& options);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Tick apply(const kube::Object& object);
  Tick forget(const std::string& pod, const std::string& uid);

  Verdict verdict(const kube::Pod& pod, Detail detail);
  bool same_class(const kube::Pod& one, const kube::Pod& other);
  Tick tick();
  // The nodes of one snapshot, which it reads slowly: others may run before each node.
  std::pair<Tick, std::set<std::string>> nodes();

  std::optional<Result> step();
  void work(Until until, const std::function<void(const Result&)>& report);
  void stop();

  std::vector<Pending<kube::Pod>> pending();
  Stats stats();

 private:
  struct Core;
  std::unique_ptr<Core> core_;
};

}  // namespace ecache::sim
