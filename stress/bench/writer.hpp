// A thread that writes at a steady rate, while something else is timed.
#pragma once

#include <thread>

#include "stress/bench/run.hpp"

namespace ecache::bench {

// Events a second, for a busy cluster of 5,000 nodes: it replaces all its 100,000 pods in under four minutes.
inline constexpr int kTrafficRate = 1000;

// Returns the result of `timed`, with the rate that the writer reached. The events start again when they run out.
Run beside_writer(const Events& events, int a_second, const auto& apply, const auto& timed) {
  const std::chrono::nanoseconds interval(1'000'000'000 / a_second);
  std::size_t applied = 0;
  std::jthread writer([&](const std::stop_token& stop) {
    for (auto due = std::chrono::steady_clock::now(); !stop.stop_requested(); due += interval) {
      std::this_thread::sleep_until(due);
      apply(events[applied++ % events.size()]);
    }
  });
  Run run = timed();
  writer.request_stop();
  writer.join();
  run.counters["events_a_second"] = applied / run.seconds;
  return run;
}

}  // namespace ecache::bench
