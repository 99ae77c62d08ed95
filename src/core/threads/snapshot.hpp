// One state, which stays as it is however long it is held and whatever writers do meanwhile.
// In a language with a collector and persistent containers, this is a plain reference.
#pragma once

#include <memory>

#include "core/state.hpp"
#include "core/threads/sync.hpp"

namespace ecache::core {

template <class Sync>
class Snapshot {
 public:
  using Shared = std::shared_ptr<typename Sync::template var<State>>;

  // The caller holds the writers' lock.
  Snapshot(Shared state, Mutex<Sync>& writers) : state_(std::move(state)), writers_(&writers) {}
  Snapshot(Snapshot&&) noexcept = default;

  // The lock orders our reads before the edit that a writer makes in place once it is the only owner (ORD-PIN).
  ~Snapshot() {
    if (!state_) return;
    const Lock<Sync> lock(*writers_);
    state_.reset();
  }

  const State& operator*() const { return state_->read(); }
  const State* operator->() const { return &**this; }

  // The state to edit, under the writers' lock: a copy, if a snapshot holds the present one.
  static State& edit(Shared& state) {
    if (state.use_count() > 1) state = std::make_shared<typename Shared::element_type>(state->read());
    return state->write();
  }

 private:
  Shared state_;
  Mutex<Sync>* writers_;
};

}  // namespace ecache::core
