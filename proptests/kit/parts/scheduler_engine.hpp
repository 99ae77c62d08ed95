// An engine with every call, for any profile and any Sync policy.
#pragma once

#include "core/scheduler.hpp"
#include "kit/parts/engine.hpp"

namespace ecache::kit {

template <class Profile, class Sync, auto Write>
class SchedulerEngine final : public EngineOf<Scheduler<Profile, Sync>, typename Profile::Pod, Write> {
 public:
  explicit SchedulerEngine(const Options& options) : SchedulerEngine::EngineOf(options) {
    core::all_facets<Profile>();  // Facets are numbered at first use, which must not depend on earlier runs.
  }

  bool same_class(const PodBase& one, const PodBase& other) override {
    const auto keys = this->core_.keys(this->typed(one));
    return keys == this->core_.keys(this->typed(other));
  }

  Tick inspect(const std::function<void(const std::string&)>& visit) override {
    return this->core_.inspect([&](const core::State& state) {
      const Tick tick = state.tick;
      for (Slot node = 0; visit && node < state.slots; ++node) {
        if (state.present(node)) visit(state.get<Name>(node));
      }
      return tick;
    });
  }
};

}  // namespace ecache::kit
