// Threads that take turns on one real thread, in an order that a seed fixes. A fiber is a function with a stack of its
// own, which runs until it gives up its turn. `Scheduler<Profile, FiberSync>` gives it up before each lock.
//
//   Fibers fibers(seed);                       // First, so that it outlives every mutex.
//   Scheduler<Profile, FiberSync> scheduler;
//   fibers.spawn("worker", [&] { scheduler.work(Until::kIdle, report); });
//   fibers.spawn("writer", [&] { scheduler.put(pod); });
//   fibers.run();
//   if (!fibers.deadlock().empty()) ...
//
// It knows nothing of any profile. It cannot see a data race, unless a switch at a `var` turns it into a wrong result.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "kit/parts/dice.hpp"

namespace ecache::kit {

inline constexpr int kNone = -1;

// What an observer is told. A wait is kWait, which gives up the mutex, and later kLock.
struct FiberEvent {
  enum class Kind : std::uint8_t { kLock, kUnlock, kWait, kSignalOne, kSignalAll } kind;
  int fiber;          // In the order of spawn(), from 0. kNone is the code that calls run().
  int mutex;          // In the order of construction, from 0. For a signal, the fiber's innermost, if it holds any.
  int woken = kNone;  // By kSignalOne.
};

// One at a time on each real thread.
class Fibers {
 public:
  // `locks` is about how many a run takes, so that PCT can spread its changes of priority over them.
  explicit Fibers(std::uint64_t seed, std::size_t locks = 100) : dice_(seed) {
    at_vars_ = dice_.one_in(3);
    switch_odds_ = std::array<std::size_t, 6>{1, 4, 16, kPct, kPct, kPct}[dice_.below(6)];
    const std::size_t steps = at_vars_ ? kVarsPerLock * locks : locks;
    for (std::size_t left = dice_.below(5); left > 0; --left) demotions_.push_back(dice_.below(steps));
    the_ = this;
  }
  ~Fibers() { the_ = nullptr; }
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;

  static Fibers& the() { return *the_; }

  // Called just after a lock or a signal, and just before an unlock or a wait. It must not lock.
  std::function<void(const FiberEvent&)> observer;

  // Returns the fiber's number. It starts in run().
  int spawn(std::string name, std::function<void()> body) {
    Fiber& fiber = *fibers_.emplace_back(std::make_unique<Fiber>());
    fiber.number = static_cast<int>(fibers_.size()) - 1;
    fiber.name = std::move(name);
    fiber.body = std::move(body);
    fiber.priority = static_cast<std::int64_t>(dice_() >> 1U);
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = stack(fiber.number);
    fiber.context.uc_stack.ss_size = sizeof(Stack);
    makecontext(&fiber.context, start, 0);
    return fiber.number;
  }

  // Returns as soon as no fiber can run. The caller may then lock, signal and spawn, and run again.
  void run() { pass_turn(); }

  // After run(): who has not ended, and why. Empty if all have. Such a fiber is never unwound, and so leaks.
  std::string deadlock() const {
    std::string text;
    for (const auto& fiber : fibers_) {
      if (fiber->ended) continue;
      text += (text.empty() ? "" : ", ") + fiber->name;
      text += fiber->sleeps_on != nullptr ? " waits for a signal" : " waits for a lock";
    }
    return text;
  }

  int running() const { return running_->number; }
  const std::string& name(int fiber) const { return fiber == kNone ? caller_.name : fibers_[fiber]->name; }
  bool ended(int fiber) const { return fibers_[fiber]->ended; }
  std::uint64_t digest() const { return digest_; }  // Of who had each turn.
  std::string strategy() const {
    const std::string walk = "a random walk that chooses anew at one step in " + std::to_string(switch_odds_);
    const std::string pct = "PCT of depth " + std::to_string(demotions_.size() + 1);
    return (switch_odds_ == kPct ? pct : walk) + (at_vars_ ? ", switching at locks and vars" : ", switching at locks");
  }

  // A point at which another fiber may go on instead.
  void yield() {
    if (running_ == &caller_) return;
    if (std::ranges::count(demotions_, steps_) > 0) running_->priority = --lowest_priority_;
    if (++steps_ > kMostSteps) fail("is in a run that never ends");
    pass_turn();
  }

 private:
  friend struct FiberSync;
  using Stack = std::array<char, std::size_t{256} << 10U>;
  static constexpr std::size_t kPct = 0, kVarsPerLock = 4, kMostSteps = 1'000'000;

  struct Fiber {
    int number = kNone;
    std::string name = "main";
    std::function<void()> body;
    ucontext_t context{};
    std::int64_t priority = 0;
    std::vector<int> held;            // Mutexes, innermost last.
    int wants = kNone;                // A mutex.
    const void* sleeps_on = nullptr;  // A condition.
    bool ended = false;
  };

  // Stacks are used again by the next run, since to map one costs more than a short run does.
  static char* stack(std::size_t number) {
    static thread_local std::vector<std::unique_ptr<Stack>> stacks;
    if (number == stacks.size()) stacks.push_back(std::make_unique_for_overwrite<Stack>());
    return stacks[number]->data();
  }

  static void start() {
    the_->running_->body();
    the_->running_->ended = true;
    the_->pass_turn();
  }

  [[noreturn]] void fail(const char* what) const {
    std::fprintf(stderr, "%s %s\n", running_->name.c_str(), what);
    std::abort();
  }

  bool can_run(const Fiber& fiber) const {
    const bool locked_out = fiber.wants != kNone && is_held_[fiber.wants] != 0;
    return &fiber != &caller_ && !fiber.ended && !locked_out && fiber.sleeps_on == nullptr;
  }

  // A random walk picks any fiber. PCT (Burckhardt and others, 2010) picks the one of highest priority, and demotes
  // it at a few random steps. That holds a fiber back for long, which a walk almost never does.
  Fiber* choose() {
    if (switch_odds_ != kPct && can_run(*running_) && !dice_.one_in(switch_odds_)) return running_;
    Fiber* chosen = &caller_;
    std::size_t candidates = 0;
    for (const auto& fiber : fibers_) {
      if (!can_run(*fiber)) continue;
      const bool first = ++candidates == 1;
      if (first || (switch_odds_ == kPct ? fiber->priority > chosen->priority : dice_.one_in(candidates))) {
        chosen = fiber.get();
      }
    }
    return chosen;
  }

  void pass_turn() {
    Fiber* const from = std::exchange(running_, choose());
    digest_ = digest_ * 31 + static_cast<std::uint64_t>(running_->number);
    if (running_ != from) swapcontext(&from->context, &running_->context);
  }

  void tell(FiberEvent::Kind kind, int mutex, int woken = kNone) const {
    if (observer) observer({kind, running_->number, mutex, woken});
  }

  int new_mutex() {
    is_held_.push_back(0);
    return static_cast<int>(is_held_.size()) - 1;
  }

  void lock(int mutex) {
    running_->wants = mutex;
    yield();
    running_->wants = kNone;
    if (is_held_[mutex] != 0) fail("wants a lock that a blocked fiber holds");
    is_held_[mutex] = 1;
    running_->held.push_back(mutex);
    tell(FiberEvent::Kind::kLock, mutex);
  }

  void unlock(int mutex, FiberEvent::Kind kind) {
    tell(kind, mutex);
    if (std::erase(running_->held, mutex) == 0) fail("gives up a lock that it does not hold");
    is_held_[mutex] = 0;
  }

  void wait(const void* condition, int mutex) {
    if (running_ == &caller_) fail("waits for a signal, outside any fiber");
    unlock(mutex, FiberEvent::Kind::kWait);
    running_->sleeps_on = condition;
    lock(mutex);
  }

  void signal(const void* condition, FiberEvent::Kind kind) {
    Fiber* one = nullptr;
    std::size_t sleepers = 0;
    for (const auto& fiber : fibers_) {
      if (fiber->sleeps_on != condition) continue;
      if (kind == FiberEvent::Kind::kSignalAll) fiber->sleeps_on = nullptr;
      if (kind == FiberEvent::Kind::kSignalOne && dice_.one_in(++sleepers)) one = fiber.get();
    }
    if (one != nullptr) one->sleeps_on = nullptr;
    tell(kind, running_->held.empty() ? kNone : running_->held.back(), one != nullptr ? one->number : kNone);
  }

  void touch() {
    if (at_vars_) yield();
  }

  static inline thread_local Fibers* the_ = nullptr;
  Dice dice_;
  bool at_vars_;
  std::size_t switch_odds_;
  std::vector<std::size_t> demotions_;  // The steps at which they happen.
  std::int64_t lowest_priority_ = 0;
  std::size_t steps_ = 0;
  std::uint64_t digest_ = 0;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  Fiber caller_;
  Fiber* running_ = &caller_;
  std::vector<std::uint8_t> is_held_;  // By mutex.
};

// The policy that runs the core on fibers.
struct FiberSync {
  struct mutex {
    void lock() const { Fibers::the().lock(number); }
    void unlock() const { Fibers::the().unlock(number, FiberEvent::Kind::kUnlock); }

    const int number = Fibers::the().new_mutex();
  };

  struct condition_variable {
    void wait(std::unique_lock<mutex>& lock) const { Fibers::the().wait(this, lock.mutex()->number); }
    void notify_one() const { Fibers::the().signal(this, FiberEvent::Kind::kSignalOne); }
    void notify_all() const { Fibers::the().signal(this, FiberEvent::Kind::kSignalAll); }
  };

  template <class T>
  class var {
   public:
    explicit var(T value = T{}) : value_(std::move(value)) {}
    const T& read() const {
      Fibers::the().touch();
      return value_;
    }
    T& write() {
      Fibers::the().touch();
      return value_;
    }

   private:
    T value_;
  };
};

}  // namespace ecache::kit
