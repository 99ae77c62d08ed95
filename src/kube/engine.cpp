#include "kube/engine.hpp"

#include <unordered_map>

#include "core/scheduler.hpp"
#include "kube/apply.hpp"
#include "rules/profile.hpp"

namespace ecache::kube {

struct Engine::Core : Scheduler<Profile> {
  using Scheduler::Scheduler;
};

Engine::Engine(const Options& options) : core_(std::make_unique<Core>(options)) {}
Engine::~Engine() = default;

Tick Engine::apply(const Object& object) { return apply_to(*core_, object); }

std::vector<std::size_t> Engine::classes(const std::vector<PodPtr>& pods) {
  const auto hash = [](const core::Keys<Profile>& keys) { return keys.hash(); };
  std::unordered_map<core::Keys<Profile>, std::size_t, decltype(hash)> known;
  std::vector<std::size_t> numbers;
  numbers.reserve(pods.size());
  for (const PodPtr& pod : pods) numbers.push_back(known.try_emplace(core_->keys(*pod), known.size()).first->second);
  return numbers;
}

Amounts all_amounts(const Compute& compute, std::int64_t pods, Amounts other) {
  entry(other, symbol("cpu")) = compute.cpu;
  entry(other, symbol("memory")) = compute.memory;
  entry(other, symbol("pods")) = pods;
  return other;
}

std::map<std::string, NodeLoad> Engine::loads() {
  return core_->inspect([](const core::State& state) {
    std::map<std::string, NodeLoad> loads;
    for (Slot node = 0; node < state.slots; ++node) {
      const Allocatable capacity = state.get<Capacity>(node);
      const Requested usage = state.get<Usage>(node);
      loads[state.get<Name>(node)] = {all_amounts(capacity.compute, capacity.pods, *state.get<OtherCapacity>(node)),
                                      all_amounts(usage.compute, usage.pods, state.get<OtherUsage>(node)),
                                      state.get<Taints>(node)};
    }
    return loads;
  });
}

Tick Engine::forget(const std::string& pod, const std::string& uid) { return core_->forget(pod, uid); }
Verdict Engine::verdict(const Pod& pod, Detail detail) { return core_->verdict(pod, detail); }
std::optional<Engine::Result> Engine::step() { return core_->step(); }
void Engine::work(Until until, const std::function<void(const Result&)>& report) { core_->work(until, report); }
void Engine::stop() { core_->stop(); }
std::vector<Pending<Pod>> Engine::pending() { return core_->pending(); }
Stats Engine::stats() { return core_->stats(); }

}  // namespace ecache::kube
