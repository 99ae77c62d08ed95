#include "stress/sim/engine.hpp"

#include "core/scheduler.hpp"
#include "kube/apply.hpp"
#include "rules/profile.hpp"
#include "stress/sim/fibers.hpp"

namespace ecache::sim {

struct Engine::Core : Scheduler<kube::Profile, FiberSync> {
  using Scheduler::Scheduler;
};

Engine::Engine(const Options& options) {
  core::all_facets<kube::Profile>();  // Facets are numbered at first use, which must not depend on earlier runs.
  core_ = std::make_unique<Core>(options);
}

Engine::~Engine() = default;

Tick Engine::apply(const kube::Object& object) { return apply_to(*core_, object); }

bool Engine::same_class(const kube::Pod& one, const kube::Pod& other) {
  const auto keys = core_->keys(one);
  return keys == core_->keys(other);
}

Tick Engine::tick() {
  return core_->inspect([](const core::State& state) { return state.tick; });
}

std::pair<Tick, std::set<std::string>> Engine::nodes() {
  return core_->inspect([](const core::State& state) {
    const Tick tick = state.tick;
    std::set<std::string> names;
    for (Slot node = 0; node < state.slots; ++node) {
      Fibers::the().yield();
      if (state.present(node)) names.insert(state.get<Name>(node));
    }
    return std::pair(tick, names);
  });
}

Tick Engine::forget(const std::string& pod, const std::string& uid) { return core_->forget(pod, uid); }
Verdict Engine::verdict(const kube::Pod& pod, Detail detail) { return core_->verdict(pod, detail); }
std::optional<Engine::Result> Engine::step() { return core_->step(); }
void Engine::work(Until until, const std::function<void(const Result&)>& report) { core_->work(until, report); }
void Engine::stop() { core_->stop(); }
std::vector<Pending<kube::Pod>> Engine::pending() { return core_->pending(); }
Stats Engine::stats() { return core_->stats(); }

}  // namespace ecache::sim
