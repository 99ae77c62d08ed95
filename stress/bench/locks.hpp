// Counts lock acquisitions. Each thread counts its own, so that counting adds no contention.
#pragma once

#include <condition_variable>
#include <mutex>

#include "core/threads/sync.hpp"
#include "stress/bench/run.hpp"

namespace ecache::bench {

inline thread_local std::size_t locks_taken = 0;

template <class Mutex>
struct Counted : Mutex {
  void lock() {
    ++locks_taken;
    Mutex::lock();
  }
  void lock_shared() {
    ++locks_taken;
    Mutex::lock_shared();
  }
};

struct CountingSync : StdSync {
  using mutex = Counted<std::mutex>;
  using condition_variable = std::condition_variable_any;
};

// The core's, with one worker, from putting the pods until idle.
Run count_locks(const Workload& workload);

}  // namespace ecache::bench
