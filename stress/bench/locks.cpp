#include "stress/bench/locks.hpp"

#include "core/scheduler.hpp"
#include "rules/profile.hpp"
#include "stress/bench/fill.hpp"

namespace ecache::bench {

Run count_locks(const Workload& workload) {
  Scheduler<kube::Profile, CountingSync> scheduler;
  fill(scheduler, workload.cluster);
  locks_taken = 0;
  const double seconds = seconds_of([&] {
    fill(scheduler, workload.pending);
    scheduler.work(Until::kIdle, [](const auto& /*result*/) {});
  });
  return {seconds, workload.pending.size(), {{"locks", locks_taken}}};
}

}  // namespace ecache::bench
