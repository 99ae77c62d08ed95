// How several workers wait for work, and for each other (ORD-SLEEP). With one worker, all of this comes down to:
// sleep until a writer signals.
//
// The queue's lock guards it. A worker sleeps only if there has been no signal since it last brought the queue up to
// date, so no signal can be missed. It remains to signal whenever a sleeper may have something to do.
#pragma once

#include "core/api.hpp"
#include "core/threads/sync.hpp"

namespace ecache::core {

template <class Sync>
class Crew {
 public:
  explicit Crew(Mutex<Sync>& writers) : writers_(writers) {}

  // The caller has made work for others, or has left some.
  void wake_sleepers() {
    if (asleep_.read() == 0) return;
    const Lock<Sync> lock(writers_);
    writers_.signal();
  }

  // Waits for a signal after the count `seen`, with the queue's lock given up. Returns whether to look again.
  bool wait(Until until, bool others_attempt, std::uint64_t seen, Mutex<Sync>& queue) ECACHE_REQUIRES(queue) {
    // Another's attempt may yet make work, so only when none is under way is everyone idle.
    const bool done = !others_attempt && until == Until::kIdle;
    if (!others_attempt && idle_awaited_) wake_sleepers();
    idle_awaited_ = others_attempt && (idle_awaited_ || until == Until::kIdle);
    if (done) return false;

    ++asleep_.write();
    queue.unlock();
    writers_.lock();
    writers_.wait(seen);
    writers_.unlock();
    queue.lock();
    --asleep_.write();
    return true;
  }

 private:
  Mutex<Sync>& writers_;
  typename Sync::template var<int> asleep_{0};  // A var of its own, as wait() changes it after a new hold of the lock.
  bool idle_awaited_ = false;  // Some worker sleeps only until the attempts that are under way have ended.
};

}  // namespace ecache::core
