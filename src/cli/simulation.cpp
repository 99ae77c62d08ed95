#include "cli/simulation.hpp"

#include <fmt/core.h>

#include <mutex>
#include <thread>
#include <unordered_set>

#include "kube/text.hpp"

namespace ecache::cli {
namespace {

void say(const std::string& note) { fmt::print(stderr, "ecache: {}\n", kube::printable(note)); }

}  // namespace

Simulation::Simulation(const std::vector<std::string>& files, const Options& options)
    : input_(kube::load(files)), engine_(options) {
  for (const std::string& note : input_.notes) say(note);
  for (const kube::Object& object : input_.objects) {
    if (!object.pending()) engine_.apply(object);
  }
  std::erase_if(input_.objects, [](const kube::Object& object) { return !object.pending(); });
  for (kube::Rollout& rollout : input_.rollouts) {
    due_.push_back(&rollout);
    for (const kube::PodPtr& pod : rollout.pending()) rollout_of_[pod] = &rollout;
  }
}

std::vector<kube::PodPtr> Simulation::pods() const {
  std::vector<kube::PodPtr> pods;
  pods.reserve(input_.objects.size());
  for (const kube::Object& object : input_.objects) pods.push_back(std::get<kube::PodPtr>(object.value));
  for (const kube::Rollout& rollout : input_.rollouts) std::ranges::copy(rollout.to_come(), std::back_inserter(pods));
  return pods;
}

std::vector<Simulation::Placement> Simulation::run(int workers, const std::function<bool(const Placement&)>& watch) {
  placements_.reserve(input_.objects.size());
  for (const kube::Object& pod : input_.objects) engine_.apply(pod);
  while (schedule(workers, watch)) {
    if (due_.empty()) break;
    std::unordered_set<kube::Rollout*> stepped;
    for (kube::Rollout* rollout : std::exchange(due_, {})) {
      if (stepped.insert(rollout).second) step(*rollout);
    }
  }
  std::erase_if(placements_, [&](const Placement& placement) {
    const auto deleted = deleted_.find(placement.pod->name);
    return deleted != deleted_.end() && deleted->second > placement.tick;
  });
  if (workers > 1) std::ranges::sort(placements_, {}, &Placement::tick);
  return std::move(placements_);
}

void Simulation::note_stuck_rollouts() const {
  for (const kube::Rollout& rollout : input_.rollouts) {
    const std::size_t left = rollout.to_come().size();
    if (left > 0)
      say(fmt::format("{} is stuck, with {} still to create", rollout.name(), counted(left, "pod", "pods")));
  }
}

// Places all that fits. Returns whether to go on.
bool Simulation::schedule(int workers, const std::function<bool(const Placement&)>& watch) {
  std::mutex mutex;
  bool go_on = true;
  const auto report = [&](const kube::Engine::Result& result) {
    if (!result.placed()) return;
    const std::lock_guard lock(mutex);
    placements_.push_back({result.committed, result.pod, result.node});
    if (!watch(placements_.back())) {
      go_on = false;
      return engine_.stop();
    }
    const auto self_placed = input_.self_placed.find(result.pod->name);
    if (self_placed != input_.self_placed.end()) engine_.apply({result.pod->name, self_placed->second});
    if (const auto waiting = rollout_of_.extract(result.pod)) {
      waiting.mapped()->placed(result.pod, result.node);
      due_.push_back(waiting.mapped());
    }
  };
  const auto work = [&] { engine_.work(Until::kIdle, report); };
  std::vector<std::jthread> others;
  for (int i = 1; i < workers; ++i) others.emplace_back(work);
  work();
  others.clear();
  return go_on;
}

void Simulation::step(kube::Rollout& rollout) {
  const std::vector<kube::Object> changes = rollout.step();
  for (const kube::Object& change : changes) {
    const Tick tick = engine_.apply(change);
    if (change.pending()) {
      rollout_of_[std::get<kube::PodPtr>(change.value)] = &rollout;
    } else {
      deleted_[change.name] = tick;
    }
  }
  if (!changes.empty()) due_.push_back(&rollout);
}

}  // namespace ecache::cli
