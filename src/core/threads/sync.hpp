// The one policy through which the core synchronises. Relacy supplies another, and so runs the code that ships.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

// With -Wthread-safety, Clang checks that what a lock guards is used only while that lock is held.
#ifdef __clang__
#define ECACHE_LOCKING(attribute) __attribute__((attribute))
#else
#define ECACHE_LOCKING(attribute)
#endif
#define ECACHE_GUARDED_BY(mutex) ECACHE_LOCKING(guarded_by(mutex))
#define ECACHE_REQUIRES(mutex) ECACHE_LOCKING(requires_capability(mutex))

namespace ecache {

struct StdSync {
  using mutex = std::mutex;
  using condition_variable = std::condition_variable;

  // Plain data that threads share. Each use says whether it reads or writes, so that a checker can see a race.
  template <class T>
  class var {
   public:
    explicit var(T value = T{}) : value_(std::move(value)) {}
    const T& read() const { return value_; }
    T& write() { return value_; }

   private:
    T value_;
  };
};

namespace core {

// A mutex, with one condition to wait on. A signal is counted, so that a waiter can tell whether it has missed one.
template <class Sync>
class ECACHE_LOCKING(capability("mutex")) Mutex {
 public:
  // A lock is held for a few microseconds, and a sleep costs tens, so it spins for about that long first.
  void lock() ECACHE_LOCKING(acquire_capability()) ECACHE_LOCKING(no_thread_safety_analysis) {
    int spins_left = std::is_same_v<Sync, StdSync> ? 20'000 : 0;  // A checker's threads take turns, and gain nothing.
    while (spins_left > 0 && seems_held_.load(std::memory_order_relaxed)) --spins_left;
    mutex_.lock();
    seems_held_.store(true, std::memory_order_relaxed);
  }
  void unlock() ECACHE_LOCKING(release_capability()) ECACHE_LOCKING(no_thread_safety_analysis) {
    seems_held_.store(false, std::memory_order_relaxed);
    mutex_.unlock();
  }

  std::uint64_t signals() const ECACHE_REQUIRES(this) { return signals_.read(); }
  void signal_one() ECACHE_REQUIRES(this) {
    ++signals_.write();
    condition_.notify_one();
  }
  void signal() ECACHE_REQUIRES(this) {
    ++signals_.write();
    condition_.notify_all();
  }

  // Gives up the lock until there have been more signals than `seen`. Both sides have the lock, so no signal can fall
  // between the test and the sleep (ORD-SLEEP).
  void wait(std::uint64_t seen) ECACHE_REQUIRES(this) {
    std::unique_lock<typename Sync::mutex> held(mutex_, std::adopt_lock);
    seems_held_.store(false, std::memory_order_relaxed);
    while (signals() == seen) condition_.wait(held);
    held.release();
  }

 private:
  std::atomic<bool> seems_held_ = false;  // Only a hint, for the spin. It orders nothing.
  typename Sync::mutex mutex_;
  typename Sync::condition_variable condition_;
  typename Sync::template var<std::uint64_t> signals_;
};

// Holds a mutex to the end of the scope.
template <class Sync>
class ECACHE_LOCKING(scoped_lockable) Lock {
 public:
  explicit Lock(Mutex<Sync>& mutex) ECACHE_LOCKING(acquire_capability(mutex)) : mutex_(mutex) { mutex.lock(); }
  Lock(const Lock&) = delete;
  ~Lock() ECACHE_LOCKING(release_capability()) { mutex_.unlock(); }

 private:
  Mutex<Sync>& mutex_;
};

}  // namespace core
}  // namespace ecache
