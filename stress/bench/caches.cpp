// The benchmarks of the 2018 caches, each beside the engine on the same pods.
#include "stress/bench/caches.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "stress/bench/harness.hpp"
#include "stress/bench/ours.hpp"

namespace ecache::bench {
namespace {

Run checked(Run run, const Workload& workload) {
  if (run.bindings != schedule(workload).bindings) throw std::runtime_error("its bindings differ from the engine's");
  return run;
}

// A baseline takes seconds, so it runs once.
void add_baselines(const std::string& name, const Lazy<Workload>& workload, Shape shape) {
  const Lazy<Deletions> deletions = lazy([=] {
    Rehearsal rehearsal;
    baseline(workload(), rehearsal);
    return rehearsal.deletions;
  });
  const auto add_filter = [&](const std::string& policy, const auto& make) {
    const auto once = [=] { return checked(baseline(workload(), *make(), shape), workload()); };
    add(name + "/" + policy, once, 1);
  };
  add_filter("none", [] { return std::make_unique<Filter>(); });
  add_filter("one-lock", [=] { return std::make_unique<Cache2018<kOneLock>>(deletions()); });
  add_filter("node-locks", [=] { return std::make_unique<Cache2018<kNodeLocks>>(deletions()); });
  add_filter("free-outer", [=] { return std::make_unique<Cache2018<kFreeOuter>>(deletions()); });
  add_filter("generations", [=] { return std::make_unique<Cache2018<kGenerations>>(deletions()); });
}

// Shows that checked() can fail.
Run never_deleting(const Workload& workload) {
  const Deletions none(workload.pending.size());
  Cache2018<kOneLock> cache(none);
  Run run = baseline(workload, cache);
  if (run.bindings == schedule(workload).bindings) throw std::runtime_error("a stale cache went unnoticed");
  return run;
}

void add_workload(const std::string& name, std::size_t pods) {
  const Lazy<Workload> prefix = from_files({name + ".json"}, pods);
  add("prefix/" + name + "/on", [=] { return schedule(prefix()); });
  add_baselines("prefix/" + name, prefix, {});
  if (name == "basic") {
    for (const unsigned threads : thread_counts()) {
      add_baselines(fmt::format("threads/{}", threads), prefix, {.threads = threads});
    }
  }
  if (name == "affinity" || name == "anti-affinity") {
    const Lazy<Workload> small = from_files({"small-" + name + ".json"});
    add("small/" + name + "/on", [=] { return schedule(small()); });
    add_baselines("small/" + name, small, {});
    add_baselines("walking/" + name, small, {.tallies = false});
    if (name == "anti-affinity") add("never-deleting", [=] { return never_deleting(small()); }, 1);
  }
}

}  // namespace

void add_benchmarks(const std::vector<std::string>& workloads, std::size_t prefix) {
  for (const std::string& name : workloads) add_workload(name, prefix);
}

}  // namespace ecache::bench
