// The share of a verdict, and of an attempt, that one thread spends holding each lock. It runs on `fleet`, by a writer.
#include <array>
#include <condition_variable>
#include <mutex>
#include <stdexcept>

#include "core/scheduler.hpp"
#include "rules/profile.hpp"
#include "stress/bench/fill.hpp"
#include "stress/bench/harness.hpp"
#include "stress/bench/writer.hpp"

namespace ecache::bench {
namespace {

using Clock = std::chrono::steady_clock;

// In the order in which a write, a verdict and an attempt first take them. That is how a mutex learns its name.
constexpr std::array kLocks{"writers", "cache", "queue"};
std::size_t locks_named = 0;

struct Holds {
  std::size_t count = 0;
  std::array<std::chrono::duration<double>, kLocks.size()> time{};
};
thread_local Holds holds;

// The time that a lock is held includes that of any lock taken inside it, and excludes the wait for it.
class TimedMutex {
 public:
  void lock() {
    mutex_.lock();
    if (!index_) index_ = locks_named++;
    since_ = Clock::now();
  }
  void unlock() {
    holds.time.at(*index_) += Clock::now() - since_;
    ++holds.count;
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  std::optional<std::size_t> index_;
  Clock::time_point since_;
};

struct TimedSync : StdSync {
  using mutex = TimedMutex;
  using condition_variable = std::condition_variable_any;
};
using Timed = Scheduler<kube::Profile, TimedSync>;

void expect_named(std::size_t locks) {
  if (locks_named != locks) throw std::runtime_error("the scheduler's locks are not the three that this expects");
}

double seconds_to_read_clock() {
  constexpr int kReads = 100'000;
  const auto read = [] {
    for (int i = 0; i < kReads; ++i) Clock::now();
  };
  return seconds_of(read) / kReads;
}

// Each lock's share includes the clock's own cost. "clock" is the share of all its reads, and so bounds that error.
Run shares(const Workload& workload, const Events& traffic, const auto& decide) {
  Timed scheduler;
  locks_named = 0;
  fill(scheduler, workload.cluster);
  expect_named(1);
  scheduler.verdict(*workload.pending.at(0).pod());
  expect_named(2);
  scheduler.step();
  expect_named(3);

  const auto apply = [&](const kube::Object& event) { apply_to(scheduler, event); };
  Run run = beside_writer(traffic, kTrafficRate, apply, [&] {
    holds = {};
    return Run{seconds_of([&] { decide(scheduler); }), workload.pending.size()};
  });
  for (std::size_t i = 0; i < kLocks.size(); ++i) run.counters[kLocks[i]] = holds.time[i].count() / run.seconds;
  run.counters["locks"] = holds.count;
  run.counters["clock"] = 2 * holds.count * seconds_to_read_clock() / run.seconds;
  return run;
}

}  // namespace

void add_benchmarks(const std::vector<std::string>& /*workloads*/, std::size_t /*prefix*/) {
  const Lazy<Workload> fleet = from_files({"fleet.json"});
  const Lazy<Events> traffic = events_in("fleet-traffic.jsonl");
  const auto ask = [=](Timed& scheduler) {
    for (const kube::Object& pod : fleet().pending) scheduler.verdict(*pod.pod());
  };
  const auto place = [=](Timed& scheduler) {
    fill(scheduler, fleet().pending);
    scheduler.work(Until::kIdle, [](const auto& /*result*/) {});
  };
  add("locks/verdict", [=] { return shares(fleet(), traffic(), ask); }, 3);
  add("locks/attempt", [=] { return shares(fleet(), traffic(), place); }, 3);
}

}  // namespace ecache::bench
