// A Sync policy that writes down each hold of a lock, and lets fibers take turns only between holds.
//
// A hold has a shape. A letter and a bracket is a lock: W the writers', C the cache's and Q the queue's. `1` is a
// signal to one sleeper, `*` a signal to all, and `~` a wait, which ends the hold. So a lease is "C(W())".
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "core/threads/sync.hpp"
#include "kit/parts/fibers.hpp"
#include "stress/trace/profile.hpp"

namespace ecache::trace {

// One at a time. Make it after the fibers, and before the scheduler.
class Holds {
 public:
  Holds() { the_ = this; }
  Holds(const Holds&) = delete;
  static Holds& the() { return *the_; }

  // At the end of each hold, with what the rules did under no lock since the thread's last.
  std::function<void(const std::string& shape, const Evaluations& before)> on_end = [](const auto&...) {};

  // No other fiber runs during `body`. It may take many locks, but must not wait.
  void alone(const auto& body) {
    take_turn();
    body();
    end_turn();
  }

 private:
  friend struct Sync;

  void take_turn() {
    if (turns_ == 0 || holder_ != kit::Fibers::the().running()) turn_.lock();
    holder_ = kit::Fibers::the().running();
    ++turns_;
  }
  void end_turn() {
    if (--turns_ > 0) return;
    turn_.unlock();
    kit::Fibers::the().yield();  // So that others may come between a lease and the reading of its tables.
  }

  void open(char lock) {
    const Evaluations own = std::exchange(evaluations, {});  // Before another fiber can add to them.
    take_turn();
    if (depth_++ == 0) before_ = own;
    shape_ += {lock, '('};
  }
  void close() {
    shape_ += ')';
    evaluations = {};
    if (--depth_ == 0) on_end(std::exchange(shape_, ""), before_);
  }

  static inline Holds* the_ = nullptr;
  kit::FiberSync::mutex turn_;  // It stands for all three locks.
  int holder_ = kit::kNone, turns_ = 0, depth_ = 0, mutexes_ = 0;
  std::string shape_;
  Evaluations before_;
};

struct Sync {
  template <class T>
  using var = StdSync::var<T>;

  struct mutex {
    void lock() const { Holds::the().open(letter); }
    static void unlock() {
      Holds::the().close();
      Holds::the().end_turn();
    }

    const char letter = std::string("WCQ").at(Holds::the().mutexes_++);  // As the scheduler constructs them.
  };

  struct condition_variable {
    void wait(std::unique_lock<mutex>& lock) const {
      Holds& holds = Holds::the();
      holds.shape_ += '~';
      holds.close();
      holds.turns_ = 0;
      std::unique_lock turn(holds.turn_, std::adopt_lock);
      fibers.wait(turn);
      turn.release();
      holds.holder_ = kit::Fibers::the().running();
      holds.turns_ = 1;
      lock.mutex()->lock();
      --holds.turns_;
    }
    void notify_one() const {
      Holds::the().shape_ += '1';
      fibers.notify_one();
    }
    void notify_all() const {
      Holds::the().shape_ += '*';
      fibers.notify_all();
    }

    kit::FiberSync::condition_variable fibers;
  };
};

}  // namespace ecache::trace
