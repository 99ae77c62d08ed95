#include "stress/bench/harness.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>
#include <thread>

#include "kube/files/watch.hpp"
#include "kube/manifests/load.hpp"

namespace ecache::bench {

Lazy<Workload> from_files(const std::vector<std::string>& files, std::size_t pods) {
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

Lazy<Events> events_in(const std::string& file) {
  return lazy([=] {
    Events events;
    kube::read_events(file, [&](const kube::Event& event) { events.push_back(event.object); });
    return events;
  });
}

void add(const std::string& name, const std::function<Run()>& once, int repetitions) {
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

std::vector<unsigned> thread_counts() {
  std::vector<unsigned> counts{2};
  const unsigned cores = std::thread::hardware_concurrency();
  while (counts.back() < cores) counts.push_back(std::min(2 * counts.back(), cores));
  return counts;
}

}  // namespace ecache::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 3) throw std::runtime_error("the arguments are: [--benchmark_...] FOLDER PREFIX [WORKLOAD...]");
  std::filesystem::current_path(argv[1]);
  ecache::bench::add_benchmarks({argv + 3, argv + argc}, std::stoul(argv[2]));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 2;
}
