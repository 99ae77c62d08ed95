// What `schedule` and `explain` both run: the scheduler and the controllers in turn, until neither has more to do.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cli/commands.hpp"
#include "kube/manifests/load.hpp"

namespace ecache::cli {

// Says on standard error what it read. Throws InputError.
kube::Input read_input(const Arguments& arguments);

class Simulation {
 public:
  struct Placement {
    Tick tick;
    kube::PodPtr pod;
    std::string node;
    std::vector<kube::PodPtr> victims;  // By name.
  };

  // Gives the engine all but the pending pods. The input must outlive it.
  Simulation(const kube::Input& input, const Options& options);

  kube::Engine& engine() { return engine_; }
  // Every pod that is pending now, or that a controller may yet create.
  std::vector<kube::PodPtr> pods() const;
  // A pod that loses its nomination is replaced by a copy without it. This gives the one that pods() has.
  kube::PodPtr original(const kube::PodPtr& pod) const;

  // Returns the pods that it placed, in the order of binding, but for those that a controller has deleted again.
  // `watch` is called as each is placed, on one thread at a time. If it returns false, the run ends there.
  std::vector<Placement> run(int workers, const std::function<bool(const Placement&)>& watch);
  void note_stuck_rollouts() const;

 private:
  bool schedule(int workers, const std::function<bool(const Placement&)>& watch);
  void follow(const Placement& placement);
  void drop_nominations();
  void step(kube::Rollout& rollout);

  const kube::Input& input_;
  kube::Engine engine_;
  std::list<kube::Rollout> rollouts_;
  std::vector<kube::PodPtr> pending_;  // At the start.
  std::vector<Placement> placements_;
  std::unordered_map<kube::PodPtr, kube::Rollout*> rollout_of_;  // For a pod that it waits for.
  std::vector<kube::Rollout*> due_;                              // They may have a step to take.
  std::unordered_map<std::string, Tick> deleted_;                // When a controller last deleted a pod of each name.
  std::unordered_set<std::string> evicted_;
  std::vector<kube::PodPtr> outbid_;  // They have yet to lose their nominations.
  std::unordered_map<kube::PodPtr, kube::PodPtr> originals_;
};

}  // namespace ecache::cli
