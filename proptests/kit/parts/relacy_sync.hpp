// The policy that runs the core under Relacy. Include it after GoogleTest, and before the core.
#pragma once

#include <mutex>
#include <optional>
#include <source_location>
#include <utility>
#include <variant>

// Not <relacy/relacy.hpp>, which redefines new, assert, errno and more.
// clang-format off
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/backoff.hpp>
#include <relacy/atomic_fence.hpp>
#include <relacy/atomic.hpp>
#include <relacy/var.hpp>
#include <relacy/test_suite.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/stdlib/event.hpp>
// clang-format on

namespace ecache::kit {

// Relacy's operators are inline, so the compiler might emit new without delete. Taking their addresses forces both.
[[gnu::used]] inline void* (*const kNew)(std::size_t) = &::operator new;
[[gnu::used]] inline void (*const kDelete)(void*) noexcept = &::operator delete;

// While one lives, new and delete go straight to malloc. Relacy would otherwise branch at every delete, on whether the
// address is reused, and no search would finish. AddressSanitizer looks for leaks instead.
class PlainHeap {
 public:
  PlainHeap() { ++(rl::ctx().*Context::kBypass); }
  ~PlainHeap() { --(rl::ctx().*Context::kBypass); }
  PlainHeap(const PlainHeap&) = delete;
  PlainHeap& operator=(const PlainHeap&) = delete;

 private:
  struct Context : rl::context {
    static constexpr auto kBypass = &Context::disable_alloc_;
  };
};

// Threads switch only where they lock or wait. That loses no behaviour of a program without data races, and Relacy
// finds races from the order that the locks give, wherever the switches fall.
struct RelacySync {
  using Where = std::source_location;
  static rl::debug_info at(Where where) { return {where.function_name(), where.file_name(), where.line()}; }

  // rl::var takes only scalars, so one stands in for the value. The check is made at the call, not at each later use.
  template <class T>
  class var {
   public:
    explicit var(T value = T{}) : value_(std::move(value)) {}
    ~var() { write(); }

    const T& read(Where where = Where::current()) const {
      shadow_(at(where)).load();
      return value_;
    }
    T& write(Where where = Where::current()) {
      shadow_(at(where)).store(0);
      return value_;
    }

   private:
    rl::var<int> shadow_{0};
    T value_;
  };

  struct mutex {
    void lock(Where where = Where::current()) { native.lock(at(where)); }
    void unlock(Where where = Where::current()) {
      const rl::preemption_disabler no_switch(rl::ctx());
      native.unlock(at(where));
    }

    rl::mutex native;
  };

  struct condition_variable {
    void notify_one(Where where = Where::current()) {
      const rl::preemption_disabler no_switch(rl::ctx());
      native.notify_one(at(where));
    }
    void notify_all(Where where = Where::current()) {
      const rl::preemption_disabler no_switch(rl::ctx());
      native.notify_all(at(where));
    }
    void wait(std::unique_lock<mutex>& lock, Where where = Where::current()) {
      native.wait(lock.mutex()->native, at(where));
    }

    rl::condition_variable native;
  };
};

}  // namespace ecache::kit

// The copy-on-write containers take no policy, so they get theirs by name. Its destructor counts as a write.
#define ECACHE_OWN_PROBE
namespace ecache::core {
class Probe {  // If this is a redefinition, kit/relacy.hpp was not included before the core.
  using Where = std::source_location;

 public:
  // A script is made before Relacy starts, and tries each event on a state.
  Probe() {
    if (rl::is_ctx()) var_.emplace();
  }
  void read(Where where = Where::current()) const {
    if (var_) var_->read(where);
  }
  void write(Where where = Where::current()) {
    if (var_) var_->write(where);
  }

 private:
  std::optional<kit::RelacySync::var<std::monostate>> var_;
};
}  // namespace ecache::core
