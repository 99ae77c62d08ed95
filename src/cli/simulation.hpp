// What `schedule` and `explain` both run: the scheduler and the controllers in turn, until neither has more to do.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/commands.hpp"
#include "kube/manifests/load.hpp"

namespace ecache::cli {

class Simulation {
 public:
  struct Placement {
    Tick tick;
    kube::PodPtr pod;
    std::string node;
  };

  // Gives the engine all but the pending pods, and says on standard error what it read.
  Simulation(const std::vector<std::string>& files, const Options& options);

  kube::Engine& engine() { return engine_; }
  // Every pod that is pending now, or that a controller may yet create.
  std::vector<kube::PodPtr> pods() const;

  // Returns the pods that it placed and that are still there, in the order of binding. `watch` is called as each is
  // placed, on one thread at a time. If it returns false, the run ends there.
  std::vector<Placement> run(int workers, const std::function<bool(const Placement&)>& watch);
  void note_stuck_rollouts() const;

 private:
  bool schedule(int workers, const std::function<bool(const Placement&)>& watch);
  void step(kube::Rollout& rollout);

  kube::Input input_;
  kube::Engine engine_;
  std::vector<Placement> placements_;
  std::unordered_map<kube::PodPtr, kube::Rollout*> rollout_of_;  // For a pod that it waits for.
  std::vector<kube::Rollout*> due_;                              // They may have a step to take.
  std::unordered_map<std::string, Tick> deleted_;                // When a controller last deleted a pod of each name.
};

}  // namespace ecache::cli
