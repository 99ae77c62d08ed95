// Names every benchmark. report.py writes the files, runs this program and makes a table of its results.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>
#include <thread>

#include "kube/manifests/load.hpp"
#include "stress/bench/caches.hpp"
#include "stress/bench/ours.hpp"

namespace ecache::bench {
namespace {

constexpr int kRepetitions = 5;

// A function that makes its value when first called, so that a benchmark that is filtered out costs nothing.
template <class T>
using Lazy = std::function<const T&()>;

template <class Make, class T = std::invoke_result_t<Make>>
Lazy<T> lazy(const Make& make) {
  return [make, value = std::make_shared<std::optional<T>>()]() -> const T& {
    if (!*value) *value = make();
    return **value;
  };
}

// The files' cluster, and at most so many of their pending pods.
Lazy<Workload> from_files(const std::vector<std::string>& files, std::size_t pods = SIZE_MAX) {
  return lazy([=] {
    Workload workload;
    kube::Input input = kube::load(files);
    for (kube::Object& object : input.objects) {
      (object.pending() ? workload.pending : workload.cluster).push_back(std::move(object));
    }
    workload.pending.resize(std::min(pods, workload.pending.size()));
    return workload;
  });
}

void add(const std::string& name, const std::function<Run()>& once, int repetitions = kRepetitions) {
  const auto measure = [once](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        const Run run = once();
        state.SetIterationTime(run.seconds);
        state.counters.insert(run.counters.begin(), run.counters.end());
        state.counters["items"] = run.items;
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), measure)
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(repetitions)
      ->Unit(benchmark::kMillisecond);
}

void add_on_and_off(const std::string& name, const Lazy<Workload>& workload) {
  add(name + "/on", [=] { return schedule(workload()); });
  // With the cache off, each pod looks up its volumes once for every node. That takes seconds, so it runs once.
  const bool has_volumes = name.ends_with("stateful") || name.ends_with("bound") || name.ends_with("local");
  add(name + "/off", [=] { return schedule(workload(), {.cache = false}); }, has_volumes ? 1 : kRepetitions);
}

// 2, 4, 8 and so on, up to the cores present.
std::vector<unsigned> thread_counts() {
  std::vector<unsigned> counts{2};
  const unsigned cores = std::thread::hardware_concurrency();
  while (counts.back() < cores) counts.push_back(std::min(2 * counts.back(), cores));
  return counts;
}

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
  const Lazy<Workload> whole = from_files({name + ".json"}), prefix = from_files({name + ".json"}, pods);
  add_on_and_off("whole/" + name, whole);
  add("prefix/" + name + "/on", [=] { return schedule(prefix()); });
  add("prefix/" + name + "/locks", [=] { return count_locks(prefix()); }, 1);
  add_baselines("prefix/" + name, prefix, {});
  for (const unsigned threads : thread_counts()) {
    add(fmt::format("workers/{}/{}", name, threads), [=] { return schedule(whole(), {}, threads); });
    if (name == "basic") add_baselines(fmt::format("threads/{}", threads), prefix, {.threads = threads});
  }
  if (name == "basic" || name == "anti-affinity" || name == "spread") {
    add_on_and_off("crowded/" + name, from_files({name + ".json", "running.json"}));
    add("churn/" + name, [=] { return schedule_with_churn(whole()); });
  }
  if (name == "affinity" || name == "anti-affinity") {
    const Lazy<Workload> small = from_files({"small-" + name + ".json"});
    add("small/" + name + "/on", [=] { return schedule(small()); });
    add_baselines("small/" + name, small, {});
    add_baselines("walking/" + name, small, {.tallies = false});
    if (name == "anti-affinity") add("never-deleting", [=] { return never_deleting(small()); }, 1);
  }
}

void add_events() {
  const Lazy<Workload> unique = from_files({"unique.json"}), hopeless = from_files({"nodes.json", "hopeless.json"});
  const auto add_engine = [&](const std::string& name, const auto& make) {
    add("event/" + name, [=, engine = lazy(make)] { return apply_events(*engine(), unique()); });
  };
  add_engine("none", [=] { return with_cached_classes({unique().cluster, {}}); });
  add_engine("cached", [=] { return with_cached_classes(unique()); });
  add_engine("parked", [=] { return with_parked_classes(hopeless()); });
}

void add_parking() {
  const std::map<std::string, Lazy<Workload>> parts{
      {"parked", from_files({"nodes.json", "parked.json"})},
      {"fitting", from_files({"nodes.json", "fitting.json"})},
      {"together", from_files({"nodes.json", "parked.json", "fitting.json"})}};
  for (const auto& part : parts) add("parking/" + part.first, [=] { return schedule(part.second()); });
}

void add_reading(const std::string& file) {
  add("read/" + file, [=] { return read_objects(file); });
}

}  // namespace
}  // namespace ecache::bench

int main(int argc, char** argv) try {
  using namespace ecache::bench;
  benchmark::Initialize(&argc, argv);
  if (argc < 4) throw std::runtime_error("usage: ecache-bench [--benchmark_...] FOLDER PREFIX WORKLOAD...");
  std::filesystem::current_path(argv[1]);
  for (const std::string& name : std::vector<std::string>(argv + 3, argv + argc)) {
    add_workload(name, std::stoul(argv[2]));
    add_reading(name + ".json");
  }
  for (const char* file : {"fat.json", "mixed.yaml", "fat.yaml"}) add_reading(file);
  add_events();
  add_parking();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 2;
}
