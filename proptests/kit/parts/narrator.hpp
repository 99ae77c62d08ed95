// Prints a run as it happens: who took which lock, and what each call came to.
#pragma once

#include <array>
#include <cstdio>
#include <map>
#include <string>

#include "kit/parts/fibers.hpp"
#include "kit/parts/plan.hpp"
#include "kit/parts/words.hpp"

namespace ecache::kit {

inline std::string name_of(std::size_t actor) {
  return actor < kWriters ? "writer " + std::to_string(actor + 1) : "caller " + std::to_string(actor + 1 - kWriters);
}

// By Act::Kind, and then the two other calls that kSend may be.
inline constexpr std::array kCalls = {"apply()", "chores",      "verdict()",      "verdict(kRules)",
                                      "keys()",  "inspect()",   "pending()",      "stats()",
                                      "step()",  "work(kIdle)", "work(kStopped)", "work(kStopped), with a slow report",
                                      "stop()",  "put()",       "remove()"};

inline std::string_view call_of(const Act& act) {
  if (act.kind != Act::Kind::kSend || act.item->kind != Item::Kind::kPod) return kCalls[static_cast<int>(act.kind)];
  return act.item->pod ? "put()" : "remove()";
}

class Narrator {
 public:
  Narrator(const Plan& plan, const Fibers& fibers) : fibers_(fibers) {
    for (const Act& act : plan.acts) {
      list(act.item);
      list(act.other);
    }
    const Options& options = plan.options;
    std::printf("Options: cache=%d budget=%zu history=%zu hash_mask=%zx preempt=%s\nStrategy: %s\n",
                options.cache ? 1 : 0, options.budget, options.history, options.hash_mask,
                std::array{"never", "evict", "nominate"}[static_cast<int>(options.preempt)], fibers.strategy().c_str());
  }

  // A line that is no fiber's.
  void say(const std::string& line) {
    print((locking_ != kNone ? "\n" : "") + line + "\n");
    locking_ = kNone;
  }

  // What the running fiber does.
  void tell(const std::string& deed) { say(speaker() + deed); }

  void tell(const Call& call) {
    const auto* item = std::get_if<ItemPtr>(&call.step);
    const auto listed = numbers_.find(item != nullptr ? (*item)->text.get() : nullptr);
    const std::string object = listed == numbers_.end() ? "" : " [" + std::to_string(listed->second) + "]";
    tell(words(call) + object);
  }

  // The locks that one fiber takes in a row share a line. Those of the main code race with nothing.
  void tell(const FiberEvent& event) {
    using enum FiberEvent::Kind;
    constexpr int kWritersLock = 0, kCachesLock = 1, kQueuesLock = 2;  // As the Scheduler constructs them.
    if (event.fiber == kNone || event.mutex > kQueuesLock) return;
    if (event.kind == kWait) tell(event.mutex == kWritersLock ? "sleeps" : "waits for a lease");
    if (event.woken != kNone) tell("wakes " + fibers_.name(event.woken));
    if (event.kind == kSignalAll && event.mutex == kWritersLock) tell("wakes all sleepers");
    if (event.kind != kLock) return;
    if (locking_ != event.fiber) print((locking_ != kNone ? "\n" : "") + speaker() + "  locks");
    print(event.mutex == kWritersLock ? " writers" : event.mutex == kCachesLock ? " cache" : " queue");
    locking_ = event.fiber;
  }

 private:
  static void print(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  std::string speaker() const {
    std::string name = fibers_.name(fibers_.running());
    name.resize(10, ' ');
    return name;
  }

  // An item's text may be long, so it comes once, before the story.
  void list(const ItemPtr& item) {
    if (!item || !item->text || !numbers_.emplace(item->text.get(), numbers_.size() + 1).second) return;
    say("[" + std::to_string(numbers_.size()) + "] " + *item->text);
  }

  const Fibers& fibers_;
  std::map<const std::string*, std::size_t> numbers_;
  int locking_ = kNone;  // The fiber whose line of locks has not ended.
};

}  // namespace ecache::kit
