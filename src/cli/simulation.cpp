#include "cli/simulation.hpp"

#include <fmt/core.h>

#include <mutex>
#include <thread>

#include "kube/text.hpp"

namespace ecache::cli {
namespace {

void say(const std::string& note) { fmt::print(stderr, "ecache: {}\n", kube::printable(note)); }

}  // namespace

kube::Input read_input(const Arguments& arguments) {
  kube::Input input = kube::load(arguments.files, kube::read_configuration(arguments.config));
  if (arguments.preempt && !input.budget_fault.empty()) throw kube::InputError(input.budget_fault);
  for (const std::string& note : input.notes) say(note);
  if (!input.budget_fault.empty()) say("--preempt would refuse " + input.budget_fault);
  return input;
}

Simulation::Simulation(const kube::Input& input, const Options& options)
    : input_(input), engine_(options), rollouts_(input.rollouts) {
  for (const kube::Object& object : input.objects) {
    if (object.pending()) {
      pending_.push_back(std::get<kube::PodPtr>(object.value));
    } else {
      engine_.apply(object);
    }
  }
  for (kube::Rollout& rollout : rollouts_) {
    due_.push_back(&rollout);
    for (const kube::PodPtr& pod : rollout.pending()) rollout_of_[pod] = &rollout;
  }
}

std::vector<kube::PodPtr> Simulation::pods() const {
  std::vector<kube::PodPtr> pods = pending_;
  for (const kube::Rollout& rollout : rollouts_) std::ranges::copy(rollout.to_come(), std::back_inserter(pods));
  return pods;
}

kube::PodPtr Simulation::original(const kube::PodPtr& pod) const {
  const auto found = originals_.find(pod);
  return found == originals_.end() ? pod : found->second;
}

std::vector<Simulation::Placement> Simulation::run(int workers, const std::function<bool(const Placement&)>& watch) {
  placements_.reserve(pending_.size());
  for (const kube::Object& object : input_.objects) {
    if (object.pending()) engine_.apply(object);
  }
  while (schedule(workers, watch)) {
    if (due_.empty() && outbid_.empty()) break;
    drop_nominations();
    std::unordered_set<kube::Rollout*> stepped;
    for (kube::Rollout* rollout : std::exchange(due_, {})) {
      if (stepped.insert(rollout).second) step(*rollout);
    }
  }
  std::erase_if(placements_, [&](const Placement& placement) {
    const auto deleted = deleted_.find(placement.pod->name);
    if (deleted == deleted_.end() || deleted->second < placement.tick) return false;
    return placement.victims.empty() && !evicted_.contains(placement.pod->name);  // An eviction is always shown.
  });
  if (workers > 1) std::ranges::sort(placements_, {}, &Placement::tick);
  return std::move(placements_);
}

void Simulation::note_stuck_rollouts() const {
  for (const kube::Rollout& rollout : rollouts_) {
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
    if (!result.placed() && result.outbid.empty()) return;
    const std::lock_guard lock(mutex);
    if (result.placed()) {
      placements_.push_back({result.committed, original(result.pod), result.node, result.victims});
      go_on = go_on && watch(placements_.back());
      if (!go_on) return engine_.stop();
      follow(placements_.back());
    }
    std::ranges::copy(result.outbid, std::back_inserter(outbid_));
    // With several workers this waits until all are idle, or it could bring back a pod that another has just evicted.
    if (workers == 1) drop_nominations();
  };
  const auto work = [&] { engine_.work(Until::kIdle, report); };
  std::vector<std::jthread> others;
  for (int i = 1; i < workers; ++i) others.emplace_back(work);
  work();
  others.clear();
  return go_on;
}

// A victim's controller is not told, so it makes no other pod in its place.
void Simulation::follow(const Placement& placement) {
  const kube::PodPtr& pod = placement.pod;
  for (const kube::PodPtr& victim : placement.victims) evicted_.insert(victim->name);
  const auto self_placed = input_.self_placed.find(pod->name);
  if (self_placed != input_.self_placed.end()) engine_.apply({pod->name, self_placed->second});
  if (const auto waiting = rollout_of_.extract(pod)) {
    waiting.mapped()->placed(pod, placement.node);
    due_.push_back(waiting.mapped());
  }
}

void Simulation::drop_nominations() {
  for (const kube::PodPtr& pod : std::exchange(outbid_, {})) {
    if (evicted_.contains(pod->name)) continue;
    const auto copy = std::make_shared<kube::Pod>(*pod);
    copy->nominated.clear();
    originals_[copy] = pod;
    engine_.apply({pod->name, copy});
  }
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
